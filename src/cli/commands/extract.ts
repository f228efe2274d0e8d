import { extract, type ExtractRequest } from "../../jobs/extract/extract.ts";
import { namedInput } from "../../jobs/extract/inputs.ts";
import type { WrittenInput } from "../../jobs/extract/write-input.ts";
import { CONTEXT_FIELDS, RECORD_TYPES } from "../../records/schema.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { isDatasetAddress } from "../../sources/hub/address.ts";
import { tellOfCommas, tellOfMissingContext, tellOfUnmatched } from "../closing-notes.ts";
import type { Context } from "../context.ts";
import { EXIT } from "../exit-codes.ts";
import { folderOutput, tellOfManifest, WrittenReport } from "../folder-output.ts";
import { refuseSharedStdin } from "../list-flags.ts";
import { openRecordOutput } from "../record-output.ts";
import { refuseRawUnderPseudonyms, resolveQuestion, type SelectionFlags } from "../selection.ts";
import { withinSlice } from "../slicing.ts";
import { Targets } from "../targets.ts";
import type { Slice } from "../values.ts";

export interface ExtractArguments {
  inputs: string[];
  out?: string;
  slice?: Slice;
  pull: boolean;
  force: boolean;
  extras: string[];
  stallMs: number;
  flags: SelectionFlags;
}

function refuseConflicts({ inputs, slice, extras, flags }: ExtractArguments): void {
  refuseRawUnderPseudonyms(flags, extras);
  refuseSharedStdin(flags, inputs);
  if (inputs.some(isDatasetAddress)) {
    throw new UsageError("extract reads dumps; a dataset is read by arctic query, which has --out too");
  }
  if (flags.threads && inputs.includes("-")) {
    throw new UsageError("--threads reads its input twice, which a pipe does not allow");
  }
  if (slice && flags.threads) throw new UsageError("--slice cannot be used with --threads, as discussions span months");
  const needsAllInputs = flags.sort || flags.take !== undefined || extras.some((name) => CONTEXT_FIELDS.includes(name));
  if (slice && needsAllInputs) {
    throw new UsageError("--slice cannot be used with --sort, --take or context, which span months");
  }
  const path = slice && inputs.find((text) => !namedInput(text).isMonths);
  if (path) throw new UsageError(`--slice divides months, not files or folders such as ${path}`);
}

export async function run(context: Context, args: ExtractArguments): Promise<number> {
  const { inputs, out, slice, pull, force, extras, stallMs, flags } = args;
  refuseConflicts(args);
  const sliced = withinSlice({ months: inputs, types: flags.kind ?? RECORD_TYPES, slice });
  if (!sliced) return EXIT.done;
  const question = await resolveQuestion(flags);
  const request: ExtractRequest = {
    ...question,
    scope: {
      kind: "dumps",
      inputs: sliced.months!.map((text) => slice ? { text, isMonths: true } : namedInput(text)),
      pulls: pull,
      stallMs,
    },
    types: flags.kind,
    extras,
    output: out === undefined
      ? (shapes) => openRecordOutput(context, shapes, question, extras)
      : folderOutput(context, out, force, flags),
  };
  return await runExtraction(context, request, flags);
}

/** For a dataset on the Hub too, which is read month by month as dumps are. */
export async function runExtraction(context: Context, request: ExtractRequest, flags: SelectionFlags): Promise<number> {
  const report = new WrittenReport(context);
  const targets = new Targets<WrittenInput | undefined>((written) => written && report.add(written));
  const summary = await report.closeAfter(extract(context.workspace(), request, targets.onOutcome));
  tellOfManifest(summary.manifestPath);
  if (summary.missing) tellOfMissingContext(summary.missing);
  // With an input that failed, a name may be missing for that reason alone.
  if (targets.exitCode !== EXIT.done) return targets.exitCode;
  tellOfUnmatched(summary.unmatched);
  if (summary.records > 0) return EXIT.done;
  tellOfCommas(flags);
  throw new NoDataError("no record matches");
}
