import type { Selection } from "../../engine/select/selection.ts";
import { count, type CountRequest, type OpenCounts } from "../../jobs/count/count.ts";
import { parseDumpName, STDIN } from "../../records/dump-names.ts";
import { looksLikeMonths } from "../../records/months.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { statIfExists } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import { isDatasetAddress, parseDatasetAddress } from "../../sources/hub/address.ts";
import { refuseChart } from "../chart-file.ts";
import { tellOfCommas, tellOfMissingContext, tellOfScope } from "../closing-notes.ts";
import { Context } from "../context.ts";
import { CountOutput } from "../count-output.ts";
import { EXIT } from "../exit-codes.ts";
import { refuseSharedStdin } from "../list-flags.ts";
import { isMarkedAsName, resolveScope } from "../scope.ts";
import { parseField, refuseRawUnderPseudonyms, resolveQuestion, type SelectionFlags } from "../selection.ts";
import { absolutePath } from "../settings.ts";
import { Targets } from "../targets.ts";

export interface CountArguments {
  scopes: string[];
  user: boolean;
  by: string[];
  distinct?: string;
  chart?: string;
  flags: SelectionFlags;
}

/** Whether a path is a dump, or a folder that has dumps and no Parquet. */
async function holdsDumps(path: string): Promise<boolean> {
  if (path === STDIN) return true;
  const info = isMarkedAsName(path) || looksLikeMonths(path) ? undefined : statIfExists(absolutePath(path));
  if (!info) return parseDumpName(path).hasDumpExtension;
  if (!info.isFile && !info.isDirectory) return true;
  const { holdsParquet } = await import("../../engine/sources/folder-parts.ts");
  if (holdsParquet(absolutePath(path))) return false;
  return info.isFile || (await import("../../store/find-dumps.ts")).findDumps([path]).paths.length > 0;
}

async function resolveScopes(
  { scopes, user }: CountArguments,
  selection: Selection,
): Promise<Pick<CountRequest, "scope" | "selection"> & { remedy: string }> {
  if (scopes.length === 1 && isDatasetAddress(scopes[0])) {
    return { scope: { kind: "dataset", address: parseDatasetAddress(scopes[0]) }, selection, remedy: "" };
  }
  const areDumps = user ? [] : await Promise.all(scopes.map(holdsDumps));
  if (areDumps.length && areDumps.every(Boolean)) {
    return {
      scope: { kind: "dumps", inputs: scopes.map((text) => ({ text, isMonths: false })), pulls: false, stallMs: 0 },
      selection,
      remedy: "",
    };
  }
  if (scopes.length > 1 && !scopes.every(looksLikeMonths)) {
    throw new UsageError(
      "count takes one scope, or any number of dumps; for several subreddits, write --subreddit a,b",
    );
  }
  return await resolveScope(scopes.length ? scopes.join() : undefined, user, selection);
}

export async function run(context: Context, args: CountArguments): Promise<number> {
  const { scopes, chart, flags } = args;
  const by = [...new Set(args.by.map((key) => parseField(key, "--by")))];
  const distinct = args.distinct && parseField(args.distinct, "--distinct");
  refuseRawUnderPseudonyms(flags, by);
  refuseSharedStdin(flags, scopes);
  if (chart !== undefined) refuseChart(chart, by);
  const question = await resolveQuestion(flags);
  const { remedy, ...scope } = await resolveScopes(args, question.selection);
  const request = { ...question, ...scope, types: flags.kind, by, distinct, limit: context.settings.output.limit };
  const targets = new Targets<undefined>();
  const open: OpenCounts = (columns) => Promise.resolve(new CountOutput(context, columns, by, chart));
  const summary = await count(context.workspace(), request, open, targets.onOutcome);

  tellOfScope(summary, flags, remedy);
  tellOfMissingContext(summary.missing);
  if (summary.whyNoTotals) log.warn`total and per_million are null, since ${summary.whyNoTotals}`;
  if (summary.mayLackMatches) {
    log.warn`the dataset was extracted by other rules on text, so only the matches that also pass those are counted`;
  }
  if (!summary.hasMatches) tellOfCommas(flags);
  if (summary.rows === 0) throw new NoDataError("no record matches");
  return EXIT.done;
}
