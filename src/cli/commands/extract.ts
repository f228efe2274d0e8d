import { resolve } from "node:path";
import { tallied } from "../../jobs/extract/extract-input.ts";
import { describeSelection, Extraction } from "../../jobs/extract/extraction.ts";
import { findInputs, type Input, monthInputs, namesMonths } from "../../jobs/extract/inputs.ts";
import { RECORD_TYPES } from "../../records/schema.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import { widened } from "../../engine/select/threads.ts";
import type { Context } from "../context.ts";
import { startConversions } from "../conversions.ts";
import { startDownloads } from "../downloads.ts";
import { EXIT } from "../exit-codes.ts";
import { findThreads } from "../extracting/find-threads.ts";
import { eachInput, type Job, offerOf } from "../extracting/job.ts";
import { textFormat, writeOut } from "../extracting/write-out.ts";
import { openRecordOutput } from "../record-output.ts";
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
  const records = await (extraction ? writeOut(job, readable, extraction, text) : print(job, readable, isThreaded));
  if (records === 0 && job.targets.exitCode === EXIT.done) throw new NoDataError("no record matches");
  return job.targets.exitCode;
}
