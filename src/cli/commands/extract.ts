import { resolve } from "node:path";
import pLimit from "p-limit";
import type { Conversions } from "../../convert/import-dump.ts";
import { wholeRecords } from "../../convert/write-folder.ts";
import { extractInput, tallied, type TextFormat } from "../../extract/extract-input.ts";
import { describeSelection, digestOf, Extraction, EXTRACTION_FILE } from "../../extract/extraction.ts";
import { findInputs, type Input, monthInputs, namesMonths } from "../../extract/inputs.ts";
import { RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import type { OutputOptions } from "../../render/layout.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { writeAll } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import { FoundThreads, type ThreadIds, widened } from "../../select/threads.ts";
import { freeBytes } from "../../store/disk.ts";
import type { Context } from "../context.ts";
import { startConversions } from "../conversions.ts";
import { startDownloads } from "../downloads.ts";
import { EXIT } from "../exit-codes.ts";
import { runMonthJobs } from "../month-jobs.ts";
import { Report } from "../printer.ts";
import { type Offer, openRecordOutput, PrintedRecords } from "../record-output.ts";
import { resolveSelection, type SelectionFlags } from "../selection.ts";
import { monthsOfSlice } from "../slicing.ts";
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

interface Job {
  context: Context;
  conversions: Conversions;
  targets: Targets;
  inputs: Input[];
}

const offerOf = ({ settings }: Conversions, type: RecordType): Offer => ({
  type,
  fields: wholeRecords(type, settings.extras).fields,
});

function eachInput(
  { conversions, targets }: Job,
  inputs: Input[],
  work: (input: Input) => Promise<void>,
): Promise<void> {
  return runMonthJobs(
    inputs,
    conversions.pool.budget,
    (input, run) => targets.attempt(input.label, () => run(() => work(input))),
  );
}

/** The first pass of `--threads`. Returns the discussions, and the inputs that are worth a second pass. */
async function findThreads(
  job: Job,
  types: readonly RecordType[],
  extraction?: Extraction,
): Promise<{ threads: ThreadIds; inputs: Input[] }> {
  const { context: { settings: { directories, minFreeBytes } }, conversions } = job;
  const converting = pLimit(conversions.pool.budget.maxProcess);
  const searched = job.inputs.filter(({ type }) => !type || types.includes(type));
  const failed = new Set(searched);
  const all = new FoundThreads();
  await eachInput(job, searched, async (input) => {
    const search = async (): Promise<ThreadIds> => {
      const { dump } = await input.open();
      const found = new FoundThreads();
      await converting(async () => {
        for await (const { batch } of tallied(conversions, dump).read(FoundThreads.wanted(dump.type))) {
          found.addMatches(dump.type, batch);
        }
      });
      if (freeBytes(directories.raw) < minFreeBytes + 3 * (dump.identity.bytes ?? 0)) await input.discard();
      return found.list();
    };
    const basis = [input.month ?? await input.identity(), conversions.settings.removals];
    all.add(await (extraction?.remember(`${input.type}-${input.stem}`, basis, search) ?? search()));
    failed.delete(input);
  });
  return { threads: all.list(), inputs: job.inputs.filter((input) => !failed.has(input)) };
}

/** Returns how many records it printed. */
async function print(job: Job, inputs: Input[], isThreaded: boolean): Promise<number> {
  const { context, conversions } = job;
  const offers = job.inputs.flatMap(({ type }) => type ? [offerOf(conversions, type)] : []);
  await using output = await openRecordOutput(context, offers, isThreaded);
  let turn: Promise<unknown> = Promise.resolve();
  await eachInput(job, inputs, async (input) => {
    if (!output.wantsMore) return;
    // The next dump may download now, but its rows wait for those before it.
    const printing = Promise.all([input.open(), turn]).then(async ([{ dump }]) => {
      const { tally, read } = tallied(conversions, dump);
      for await (const selected of output.wantsMore ? read(output.wanted(offerOf(conversions, dump.type))) : []) {
        await output.take(selected);
        if (!output.wantsMore) break;
      }
      if (tally.skipped) {
        log.warn`${input.label}: skipped ${tally.skipped} lines that are not records; --out keeps them`;
      }
    });
    turn = Promise.allSettled([turn, printing]);
    await printing;
    await input.discard();
  });
  return output.rows;
}

function textFormat({ context: { settings: { output, formatChosen } }, conversions }: Job): TextFormat | undefined {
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
async function write(job: Job, inputs: Input[], extraction: Extraction, text?: TextFormat): Promise<number> {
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

export async function run(
  context: Context,
  { inputs: given, out, slice, pull, force, extras, stallMs, flags }: ExtractArguments,
): Promise<number> {
  const { kind: types = RECORD_TYPES, threads: isThreaded = false } = flags;
  if (flags.pseudonymize !== undefined && extras.includes("raw")) {
    throw new UsageError("--pseudonymize cannot be used with --with raw");
  }
  if (isThreaded && given.includes("-")) {
    throw new UsageError("--threads reads its input twice, which a pipe does not allow");
  }
  if (slice && isThreaded) throw new UsageError("--slice cannot be used with --threads, as discussions span months");
  for (const text of slice ? given : []) {
    if (!await namesMonths(text)) throw new UsageError(`--slice divides months, not files or folders such as ${text}`);
  }
  const sliced = monthsOfSlice({ months: given, types, slice });
  if (sliced?.length === 0) return EXIT.done;
  using conversions = startConversions(context, extras, "native");
  const { pool } = conversions;
  const selection = pool.selection = { ...await resolveSelection(flags), ...pool.selection };
  await using downloads = await startDownloads(context, { stallMs });
  const inputs = sliced ? monthInputs(sliced, types, downloads, pull) : await findInputs(
    given,
    isThreaded ? RECORD_TYPES : types,
    types.length === 1 ? types[0] : undefined,
    downloads,
    pull,
  );
  if (inputs.length === 0) throw new NoDataError(`no dump of ${types.join(" or ")} in ${given.join(", ")}`);
  const job: Job = { context, conversions, targets: new Targets(), inputs };

  const text = out === undefined ? undefined : textFormat(job);
  const { limit: _, ...printing } = context.settings.output;
  const format = { ...text ? printing : { format: "parquet", shardRows: conversions.settings.shardRows }, extras };
  const described = describeSelection(selection, isThreaded ? { threads: true, matching: types } : {});
  const extraction = out === undefined ? undefined : await Extraction.open(resolve(out), described, format, force);

  let readable = inputs;
  if (isThreaded) {
    const months = inputs.filter(({ month }) => month).length;
    if (pull) {
      log
        .warn`--threads reads these ${months} dumps twice. Each stays on disk between the passes while three times its size is free; the others are downloaded twice`;
    }
    const found = await findThreads(job, types, extraction);
    [pool.selection, readable] = [widened(selection, found.threads), found.inputs];
  }
  const records = await (extraction ? write(job, readable, extraction, text) : print(job, readable, isThreaded));
  if (records === 0 && job.targets.exitCode === EXIT.done) throw new NoDataError("no record matches");
  return job.targets.exitCode;
}
