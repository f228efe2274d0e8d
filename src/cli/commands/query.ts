import type { OpenConsumer } from "../../jobs/output.ts";
import { query, type QueryRequest } from "../../jobs/query/query.ts";
import { RECORD_TYPES } from "../../records/schema.ts";
import { NoDataError } from "../../runtime/errors.ts";
import { isDatasetAddress, parseDatasetAddress } from "../../sources/hub/address.ts";
import { tellOfCommas, tellOfMissingContext, tellOfScope } from "../closing-notes.ts";
import { Context } from "../context.ts";
import { folderOutput, tellOfManifest, WrittenReport } from "../folder-output.ts";
import { refuseSharedStdin } from "../list-flags.ts";
import { openRecordOutput } from "../record-output.ts";
import { resolveScope } from "../scope.ts";
import { refuseRawUnderPseudonyms, resolveQuestion, type SelectionFlags } from "../selection.ts";

export interface QueryArguments {
  scope?: string;
  user: boolean;
  extras: string[];
  out?: string;
  force: boolean;
  flags: SelectionFlags;
}

export async function run(
  context: Context,
  { scope: text, user, extras, out, force, flags }: QueryArguments,
): Promise<number | void> {
  refuseRawUnderPseudonyms(flags, [...context.settings.output.fields, ...extras]);
  refuseSharedStdin(flags, []);
  const question = await resolveQuestion(flags);
  const open: OpenConsumer = (shapes) => openRecordOutput(context, shapes, question, extras);
  const output = out === undefined ? open : folderOutput(context, out, force, flags);
  if (text !== undefined && isDatasetAddress(text)) {
    const { runExtraction } = await import("./extract.ts");
    const scope = { kind: "dataset", address: parseDatasetAddress(text) } as const;
    return await runExtraction(context, { ...question, scope, extras, types: flags.kind, output }, flags);
  }
  const { scope, selection, remedy } = await resolveScope(text, user, question.selection);
  const request: QueryRequest = { ...question, scope, selection, extras, types: flags.kind ?? RECORD_TYPES, output };
  const report = new WrittenReport(context);
  const summary = await report.closeAfter(query(context.workspace(), request, report.add));
  tellOfManifest(summary.manifestPath);
  tellOfScope(summary, flags, remedy);
  tellOfMissingContext(summary.missing);
  if (summary.records > 0) return;
  tellOfCommas(flags);
  throw new NoDataError("no record matches");
}
