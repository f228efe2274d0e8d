import { resolve } from "node:path";
import { measureBudget } from "../../engine/budget.ts";
import { Pool } from "../../engine/pool.ts";
import { readParts } from "../../jobs/query/read-parts.ts";
import { folderParts, parquetFiles, type Part, storeParts } from "../../jobs/query/scope.ts";
import { looksLikeMonths, monthOf, resolveMonths } from "../../records/months.ts";
import { parseEntity } from "../../records/names.ts";
import { RECORD_TYPES } from "../../records/schema.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { ifExists } from "../../runtime/files.ts";
import type { Selection } from "../../engine/select/selection.ts";
import { FoundThreads, widened } from "../../engine/select/threads.ts";
import { readRemovalList } from "../../store/removal-list.ts";
import type { Context } from "../context.ts";
import { openRecordOutput } from "../record-output.ts";
import { resolveSelection, type SelectionFlags } from "../selection.ts";

export interface QueryArguments {
  scope?: string;
  user: boolean;
  flags: SelectionFlags;
}

interface Scope {
  /** The selection, narrowed to the subreddit or user that the scope names. */
  selection: Selection;
  parts(selection: Selection): Promise<Part[]>;
  /** How to get what is missing. */
  remedy: string;
}

async function resolveScope(
  { settings: { directories } }: Context,
  { scope, user }: QueryArguments,
  selection: Selection,
): Promise<Scope> {
  const parts: Scope["parts"] = (selection) => storeParts(directories, selection);
  if (scope === undefined) {
    return { selection, parts, remedy: "fill the store with arctic process, pull --process, sub or user" };
  }
  if (!user && looksLikeMonths(scope)) {
    const months = resolveMonths({ months: [scope] }, { first: "2005-06", last: monthOf(Date.now() / 1000)! });
    return {
      selection,
      parts: (selection) => storeParts(directories, selection, months),
      remedy: `try: arctic pull ${scope} --process`,
    };
  }
  const entity = parseEntity(scope, user ? "user" : "subreddit");
  const mayBePath = !user && !(entity && scope.includes("/") && /^\/?(r|u|user)\/|reddit\.com/i.test(scope));
  const files = mayBePath ? await ifExists(parquetFiles(resolve(scope))) : undefined;
  if (files?.length) {
    return {
      selection,
      parts: () => Promise.resolve(folderParts(files)),
      remedy: "the folder has no shards of that type",
    };
  }
  if (files && !entity) throw new NoDataError(`${scope} holds no Parquet file`);
  if (!entity) throw new UsageError(`"${scope}" is not a subreddit, a user, months or a folder that exists`);
  const key = entity.kind === "user" ? "authors" : "subreddits";
  const names = (selection[key] ?? [entity.name]).filter((name) => name === entity.name);
  return {
    selection: { ...selection, [key]: names },
    parts,
    remedy: `try: arctic ${entity.kind === "user" ? "user" : "sub"} ${entity.name}`,
  };
}

export async function run(context: Context, args: QueryArguments): Promise<void> {
  const { output: { limit }, workers, directories } = context.settings;
  const { kind: types = RECORD_TYPES, threads: isThreaded } = args.flags;
  using pool = new Pool(measureBudget(workers), {});
  pool.warmUp(limit ? 1 : 2);
  const scope = await resolveScope(context, args, await resolveSelection(args.flags));
  pool.selection = { ...scope.selection, removals: readRemovalList(directories)?.removals };
  let parts = (await scope.parts(scope.selection)).filter(({ type }) => types.includes(type));
  if (isThreaded) {
    const found = new FoundThreads();
    for (const type of types) {
      const ofType = parts.filter((part) => part.type === type);
      for await (const { batch } of readParts(pool, ofType, () => FoundThreads.wanted(type))) {
        found.addMatches(type, batch);
      }
    }
    pool.selection = widened(pool.selection, found.list());
    parts = await scope.parts({ subreddits: scope.selection.subreddits });
  }
  if (pool.selection.pseudonymKey) {
    if (context.settings.output.fields.includes("raw")) {
      throw new UsageError("--pseudonymize cannot be used with the field raw");
    }
    parts = parts.map((part) => ({ ...part, fields: part.fields.filter((name) => name !== "raw") }));
  }

  await using output = await openRecordOutput(context, parts, isThreaded);
  for await (const selected of readParts(pool, parts, (part) => output.wanted(part))) {
    await output.take(selected);
    if (!output.wantsMore) break;
  }
  if (output.rows === 0) {
    throw new NoDataError(parts.length ? "no record matches" : `nothing of that is held; ${scope.remedy}`);
  }
}
