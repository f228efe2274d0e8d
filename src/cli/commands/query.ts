import { resolve } from "node:path";
import { measureBudget } from "../../convert/budget.ts";
import { Pool } from "../../convert/pool.ts";
import { readParts } from "../../query/read-parts.ts";
import { folderParts, parquetFiles, type Part, storeParts } from "../../query/scope.ts";
import { looksLikeMonths, monthOf, resolveMonths } from "../../records/months.ts";
import { parseEntity } from "../../records/names.ts";
import { RECORD_TYPES } from "../../records/schema.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { ifExists } from "../../runtime/files.ts";
import type { Selection } from "../../select/selection.ts";
import type { Context } from "../context.ts";
import { Printer } from "../printer.ts";
import { planRecords } from "../record-layout.ts";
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
  if (files?.length) return { selection, parts: () => Promise.resolve(folderParts(files)), remedy: "" };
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
  const { output, workers } = context.settings;
  const types = args.flags.kind ?? RECORD_TYPES;
  using pool = new Pool(measureBudget(workers), {});
  pool.warmUp(output.limit ? 1 : 2);
  const scope = await resolveScope(context, args, await resolveSelection(args.flags));
  pool.selection = scope.selection;
  const parts = (await scope.parts(scope.selection)).filter(({ type }) => types.includes(type));
  const { layout, wanted } = planRecords(output, parts, context.stdout.width !== undefined);

  await using printer = new Printer(layout, output, context.stdout);
  for await (const { rows, rendered, batch } of readParts(pool, parts, wanted)) {
    if (rendered) await printer.printRendered(rendered, rows);
    else if (batch) await printer.printBatch(batch);
    if (!printer.wantsMore) break;
  }
  if (printer.rows === 0) {
    throw new NoDataError(parts.length ? "no record matches" : `nothing of that is held; ${scope.remedy}`);
  }
}
