import { extract, type ExtractRequest, type FolderOutput } from "../../jobs/extract/extract.ts";
import { namedInput } from "../../jobs/extract/inputs.ts";
import type { WrittenInput } from "../../jobs/extract/write-input.ts";
import type { Shape } from "../../jobs/record-consumer.ts";
import { fieldNames, RECORD_TYPES } from "../../records/schema.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { writeAll } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import { tellOfUnmatched } from "../closing-notes.ts";
import type { Context } from "../context.ts";
import { EXIT } from "../exit-codes.ts";
import { Report } from "../printer.ts";
import { openRecordOutput, PrintedRecords } from "../record-output.ts";
import { resolveSelection, type SelectionFlags } from "../selection.ts";
import { absolutePath } from "../settings.ts";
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

const SUMMARY_FIELDS = {
  input: "text",
  type: "text",
  read: "int64",
  skipped_lines: "int64",
  records: "int64",
  bytes: "int64",
  path: "text",
} as const;

function refuseConflicts({ inputs, slice, extras, flags }: ExtractArguments): void {
  if (flags.pseudonymize !== undefined && extras.includes("raw")) {
    throw new UsageError("--pseudonymize cannot be used with --with raw");
  }
  if (flags.threads && inputs.includes("-")) {
    throw new UsageError("--threads reads its input twice, which a pipe does not allow");
  }
  if (slice && flags.threads) throw new UsageError("--slice cannot be used with --threads, as discussions span months");
  const path = slice && inputs.find((text) => !namedInput(text).isMonths);
  if (path) throw new UsageError(`--slice divides months, not files or folders such as ${path}`);
}

/** Undefined for Parquet. */
function textFormat({ settings: { output, formatChosen } }: Context, extras: string[]): FolderOutput["text"] {
  const { limit, ...settings } = output;
  if (limit) throw new UsageError("--limit would leave --out a partial dataset; use --sample");
  if (!formatChosen && (output.fields.length || output.template !== undefined)) {
    throw new UsageError("--fields and --template with --out need -o csv, tsv or jsonl; Parquet has the whole schema");
  }
  if (!formatChosen) return undefined;
  const printerOf = (shape: Shape, write: (bytes: Uint8Array) => Promise<void>): PrintedRecords =>
    new PrintedRecords([shape], output, { color: false, write: (bytes) => write(bytes).then(() => true) });
  // Making a printer checks the field names, so a wrong one fails now and not after a download.
  printerOf({ type: "comments", fields: fieldNames("comments", extras) }, async () => {});
  const hasOwnExtension = /^(jsonl?|[ct]sv)$/.test(output.format) && output.template === undefined;
  return {
    settings,
    extension: hasOwnExtension ? output.format : "txt",
    open: async (shape, file) => {
      const printer = printerOf(shape, (bytes) => writeAll(file, bytes));
      await printer.begin();
      return printer;
    },
  };
}

/** The output flags describe the files, so the summary does without them. */
function summaryReport({ settings: { output }, stdout }: Context): Report<keyof typeof SUMMARY_FIELDS> {
  const format = stdout.width ? "table" : "jsonl";
  return new Report(SUMMARY_FIELDS, { ...output, format, fields: [], template: undefined, header: true }, stdout);
}

export async function run(context: Context, args: ExtractArguments): Promise<number> {
  const { inputs, out, slice, pull, force, extras, stallMs, flags } = args;
  refuseConflicts(args);
  const sliced = withinSlice({ months: inputs, types: flags.kind ?? RECORD_TYPES, slice });
  if (!sliced) return EXIT.done;
  const request: ExtractRequest = {
    inputs: sliced.months!.map((text) => slice ? { text, isMonths: true } : namedInput(text)),
    types: flags.kind,
    selection: await resolveSelection(flags),
    wholeThreads: flags.threads ?? false,
    extras,
    pulls: pull,
    stallMs,
    output: out === undefined
      ? (shapes) => openRecordOutput(context, shapes, flags.threads)
      : { directory: absolutePath(out), text: textFormat(context, extras), force },
  };

  const report = summaryReport(context);
  const targets = new Targets<WrittenInput | undefined>((written) => {
    if (!written) return;
    const { place, type, read, skipped, kept, bytes, path } = written;
    return report.print([{ input: place, type, read, skipped_lines: skipped, records: kept, bytes, path }]);
  });
  const summary = await report.closeAfter(extract(context.workspace(), request, targets.onOutcome));
  if (summary.manifestPath) log.info`the selection, the inputs and the counts are in ${summary.manifestPath}`;
  // With an input that failed, a name may be missing for that reason alone.
  if (targets.exitCode !== EXIT.done) return targets.exitCode;
  tellOfUnmatched(summary.unmatched);
  if (summary.records === 0) throw new NoDataError("no record matches");
  return EXIT.done;
}
