import type { ClearedUnit } from "../../jobs/forget/clear-store.ts";
import { forget } from "../../jobs/forget/forget.ts";
import { fullname } from "../../records/ids.ts";
import { isNobody } from "../../records/names.ts";
import type { Removals } from "../../records/removals.ts";
import { RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import { readRemovalList } from "../../store/removal-list.ts";
import type { Context } from "../context.ts";
import { idList, nameList } from "../lists.ts";
import { Targets } from "../targets.ts";

export interface ForgetArguments {
  author?: string[];
  id?: string[];
  list?: boolean;
}

async function showList(context: Context): Promise<void> {
  await using report = context.report({ kind: "text", value: "text" });
  const removals = readRemovalList(context.settings.directories)?.removals;
  if (!removals) throw new NoDataError("the removal list is empty");
  await report.print([
    ...removals.authors.map((value) => ({ kind: "author", value })),
    ...RECORD_TYPES.flatMap((type) => removals.ids[type].map((id) => ({ kind: "id", value: fullname(type, id) }))),
  ]);
}

function parseRemovals({ author, id }: ForgetArguments): Removals {
  const ids = id ? [...idList(id, "--id")] : [];
  const bare = ids.find(({ type }) => !type)?.id;
  if (bare) {
    const spellings = RECORD_TYPES.map((type) => fullname(type, bare)).join(" or ");
    throw new UsageError(`--id: ${bare} may be a comment or a submission; write ${spellings}`);
  }
  const authors = author ? nameList(author, "--author", "user") : [];
  const nobody = authors.find(isNobody);
  if (nobody) {
    throw new UsageError(`--author: ${nobody} stands for many people; --drop-deleted leaves those out of a query`);
  }
  const ofType = (wanted: RecordType): string[] => ids.filter(({ type }) => type === wanted).map(({ id }) => id);
  return { authors, ids: { comments: ofType("comments"), submissions: ofType("submissions") } };
}

export async function run(context: Context, args: ForgetArguments): Promise<number | void> {
  if (Boolean(args.list) === Boolean(args.author ?? args.id)) {
    throw new UsageError("give --author or --id to add to the list, or --list to see it");
  }
  if (args.list) return showList(context);
  const added = parseRemovals(args);
  const report = context.report({ name: "text", type: "text", removed: "int64" });
  let total = 0;
  const targets = new Targets<ClearedUnit>(async ({ unit, removed }) => {
    total += removed;
    if (unit && removed) await report.print([{ name: unit.name, type: unit.type, removed }]);
  });
  await report.closeAfter(forget(context.workspace(), added, targets.onOutcome));
  log.info`removed ${total} rows from the store; the next "publish --commit" replaces the months that it has published`;
  log.warn`this does not reach raw dumps, earlier exports such as --out folders, or the Hub's history`;
  return targets.exitCode;
}
