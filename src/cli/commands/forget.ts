import { findLeftovers } from "../../store/check/leftovers.ts";
import { applyRemovals } from "../../jobs/forget/apply-removals.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import type { Removals } from "../../engine/select/selection.ts";
import { StoreIndex } from "../../store/index-db.ts";
import { listUnits, scratchFolders, unitFolder, unitLabel } from "../../store/layout.ts";
import { lock } from "../../runtime/lock.ts";
import { addRemovals, readRemovalList, removalListPath } from "../../store/removal-list.ts";
import type { Context } from "../context.ts";
import { startConversions } from "../conversions.ts";
import { EXIT } from "../exit-codes.ts";
import { idList, nameList } from "../lists.ts";
import { idsByType } from "../selection.ts";
import { Targets } from "../targets.ts";

export interface ForgetArguments {
  author?: string[];
  id?: string[];
  list?: boolean;
}

async function showList(context: Context): Promise<void> {
  await using report = context.report({ kind: "text", value: "text" });
  const { authors, ids } = readRemovalList(context.settings.directories)?.removals ?? {};
  if (!authors || !ids) throw new NoDataError("the removal list is empty");
  await report.print([
    ...authors.map((value) => ({ kind: "author", value })),
    ...ids.comments.map((id) => ({ kind: "id", value: `t1_${id}` })),
    ...ids.submissions.map((id) => ({ kind: "id", value: `t3_${id}` })),
  ]);
}

async function parseRemovals({ author, id }: ForgetArguments): Promise<Removals> {
  const ids = id ? await idList(id, "--id") : [];
  const bare = ids.find(({ type }) => !type)?.id;
  if (bare) throw new UsageError(`--id: ${bare} may be a comment or a submission; write t1_${bare} or t3_${bare}`);
  const authors = author ? await nameList(author, "--author", "user") : [];
  const nobody = authors.find((name) => name.startsWith("["));
  if (nobody) {
    throw new UsageError(`--author: ${nobody} stands for many people; --drop-deleted leaves those out of a query`);
  }
  return { authors, ids: idsByType(ids) };
}

export async function run(context: Context, args: ForgetArguments): Promise<number | void> {
  if (Boolean(args.list) === Boolean(args.author ?? args.id)) {
    throw new UsageError("give --author or --id to add to the list, or --list to see it");
  }
  if (args.list) return showList(context);
  const { directories } = context.settings;
  const added = await parseRemovals(args);
  await using report = context.report({ name: "text", type: "text", removed: "int64" });
  using _forgetter = await lock(`${removalListPath(directories)}.lock`, "the removal list");
  // The list comes first. From here on every command applies it, however far the rewriting gets.
  const { removals } = await addRemovals(directories, added);

  using conversions = startConversions(context, [], "native");
  const targets = new Targets();
  let total = 0;
  for (const unit of await listUnits(directories)) {
    await targets.attempt(unitLabel(unit), async () => {
      const folder = unitFolder(directories, unit);
      const removed = await applyRemovals(conversions, folder, unitLabel(unit));
      if (unit.kind === "user" && removals.authors.includes(unit.name)) await folder.amend(() => undefined);
      if (removed) await report.print([{ name: unit.name, type: unit.type, removed }]);
      total += removed;
    });
  }
  for (const folder of await scratchFolders(directories)) await folder.amend(() => undefined);
  // Half-written shards of a killed run hold rows too.
  for await (const { clear } of findLeftovers(directories)) await clear();
  await StoreIndex.refresh(directories);
  log.info`removed ${total} rows from the store; the next "publish --commit" replaces the months that it has published`;
  log
    .warn`this does not reach raw dumps, API records that are not imported, files written with --out, or the Hub's history`;
  return targets.exitCode === EXIT.noData ? EXIT.done : targets.exitCode;
}
