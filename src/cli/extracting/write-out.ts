import { resolve } from "node:path";
import pLimit from "p-limit";
import { extractInput, type TextFormat } from "../../jobs/extract/extract-input.ts";
import { digestOf, Extraction, EXTRACTION_FILE } from "../../jobs/extract/extraction.ts";
import { type Input } from "../../jobs/extract/inputs.ts";
import { type RecordType } from "../../records/schema.ts";
import type { OutputOptions } from "../../formats/text/layout.ts";
import { UsageError } from "../../runtime/errors.ts";
import { writeAll } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import { Report } from "../printer.ts";
import { PrintedRecords } from "../record-output.ts";
import { eachInput, type Job, offerOf } from "./job.ts";

export function textFormat(
  { context: { settings: { output, formatChosen } }, conversions }: Job,
): TextFormat | undefined {
  if (output.limit) throw new UsageError("--limit would leave --out a partial dataset; use --sample");
  if (!formatChosen && (output.fields.length || output.template !== undefined)) {
    throw new UsageError("--fields and --template with --out need -o csv, tsv or jsonl; Parquet has the whole schema");
  }
  if (!formatChosen) return undefined;
  const printer = (type: RecordType, write: (bytes: Uint8Array) => Promise<void>): PrintedRecords =>
    new PrintedRecords([offerOf(conversions, type)], output, {
      color: false,
      write: (bytes) => write(bytes).then(() => true),
    });
  // A wrong field is to fail now, not after a download.
  printer("comments", async () => {});
  return {
    extension: /^(jsonl?|[ct]sv)$/.test(output.format) && output.template === undefined ? output.format : "txt",
    print: async (type, read, file) => {
      await using records = printer(type, (bytes) => writeAll(file, bytes));
      await records.begin();
      for await (const selected of read(records.wanted(offerOf(conversions, type)))) await records.take(selected);
    },
  };
}

/** Returns how many records the folder holds from these inputs. */
export async function writeOut(job: Job, inputs: Input[], extraction: Extraction, text?: TextFormat): Promise<number> {
  const { context: { settings: { output }, stdout }, conversions } = job;
  const { pool: { selection: { threads }, budget }, settings: { removals } } = conversions;
  // The output flags describe the files, so the summary does without them.
  const plain: OutputOptions = {
    ...output,
    format: stdout.width ? "table" : "jsonl",
    fields: [],
    template: undefined,
    header: true,
  };
  const fields = {
    input: "text",
    type: "text",
    read: "int64",
    skipped_lines: "int64",
    records: "int64",
    bytes: "int64",
    path: "text",
  } as const;
  await using report = new Report(fields, plain, stdout);
  const extracting = {
    extraction,
    conversions,
    text,
    under: { removals, threads: threads && digestOf(threads) },
    converting: pLimit(budget.maxProcess),
  };
  const claims = new Map<string, string>();
  let records = 0;
  await eachInput(job, inputs, async (input) => {
    const place = `${input.type} ${input.stem}`.toLowerCase();
    const rival = claims.get(place) ?? input.label;
    if (rival !== input.label) throw new Error(`would replace the output of ${rival}; rename one of them`);
    claims.set(place, input.label);
    const { type, read, skipped, kept, bytes, output } = await extractInput(extracting, input);
    await input.discard();
    records += kept;
    if (skipped) log.warn`${input.label}: skipped ${skipped} lines that are not records`;
    await report.print([{
      input: input.stem,
      type,
      read,
      skipped_lines: skipped,
      records: kept,
      bytes,
      path: resolve(extraction.directory, output),
    }]);
  });
  log.info`the selection, the inputs and the counts are in ${resolve(extraction.directory, EXTRACTION_FILE)}`;
  return records;
}
