// A dataset that has one output for each type, whatever its records were read from.

import { GroupCounts } from "../../engine/groups/group-counts.ts";
import { limitOf, type PartialResult, type Sink } from "../../engine/plan.ts";
import { Answering } from "../../engine/question.ts";
import { readBatches, type Shape } from "../../engine/reading.ts";
import { nameMarker } from "../../engine/select/markers.ts";
import { type Held, Tally } from "../../engine/tally.ts";
import type { DumpIdentity } from "../../formats/dump/dump-file.ts";
import { BatchRecords } from "../../records/batch-records.ts";
import { type Batch, sliceBatch, toBatch, toTable } from "../../records/batch.ts";
import { rowRange } from "../../records/column-source.ts";
import { union } from "../../records/intervals.ts";
import { fieldNames, otherType, RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import { release } from "../../runtime/buffers.ts";
import { allocateZeroed, heapBytes, withScratch } from "../../runtime/kernel.ts";
import type { Holding } from "../count/holdings.ts";
import type { FolderOutput } from "../output.ts";
import { refuseStrangers } from "./claim-outputs.ts";
import { type Described, describeQuestion } from "./describe-selection.ts";
import { assertUntouched } from "./extraction.ts";
import { openExtraction, Output, type Writer } from "./output.ts";
import type { WrittenInput } from "./write-input.ts";

const PLACE = "selection";

export interface AnswerSource {
  /** What the manifest says of the source, beside the question. */
  described: Described;
  /** It changes whenever the records may have. Without one, the answer is always written again. */
  version?(): string | undefined;
  /** Called with the sink, before anything is read. */
  prepare?(sink: Sink): Promise<void>;
  /** The rest is asked afterwards. */
  holdings(): Holding[];
  /** What its Parquet holds. A dump is read whole, and need not be counted. */
  heldOf(type: RecordType): Promise<Held>;
  dumpsOf?(type: RecordType): DumpIdentity[];
  /** Undefined where there are none to store. */
  totalsOf(type: RecordType): Promise<GroupCounts | undefined>;
}

export interface WrittenAnswer {
  records: number;
  manifestPath: string;
}

/** The batch's rows of one type, in the given columns. All of its own are helpers, and `type` is among them. */
function rowsOfType(batch: Batch, type: RecordType, fields: string[]): Batch | undefined {
  return withScratch(() => {
    const records = new BatchRecords(toTable(batch));
    const marks = allocateZeroed(batch.rows);
    nameMarker([type])(records.column("type"), batch.rows, marks);
    const isOfType = heapBytes(marks, batch.rows);
    if (!isOfType.includes(1)) return undefined;
    const chosen = isOfType.includes(0) ? rowRange(0, batch.rows).filter((row) => isOfType[row]) : undefined;
    return toBatch({ rows: chosen?.length ?? batch.rows, columns: fields.map((name) => records.column(name, chosen)) });
  });
}

/** One type's output, and the rows on their way to it. */
class TypeWriter {
  readonly kept = new Tally();
  readonly #channel = new TransformStream<Batch, Batch>();
  readonly #sender = this.#channel.writable.getWriter();

  constructor(readonly output: Output, readonly extras: string[], readonly fields: string[]) {}

  async send(batch: Batch): Promise<void> {
    const own = rowsOfType(batch, this.output.type, this.fields);
    if (own) await this.#sender.write(own);
  }

  /** With a failure, nothing is written. */
  end(failure?: unknown): void {
    (failure ? this.#sender.abort(failure) : this.#sender.close()).catch(() => {});
  }

  async *#read(sink: Sink): AsyncGenerator<PartialResult> {
    const batches = this.#channel.readable;
    if (this.output.text) return yield* readBatches(this.output.writer.engine, batches, sink);
    for await (const batch of batches) yield { batch, rows: batch.rows, dropped: {} };
  }

  async write(removals: string | undefined): ReturnType<Output["write"]> {
    const read = (sink: Sink): AsyncIterable<PartialResult> => this.kept.watch(this.#read(sink));
    try {
      return await this.output.write({ source: { name: PLACE }, extras: this.extras, removals, read });
    } catch (error) {
      // It frees the sender, if that is waiting.
      this.#channel.readable.cancel(error).catch(() => {});
      throw error;
    }
  }
}

function extrasOf(shapes: Shape[], type: RecordType): string[] {
  const held = shapes.filter((shape) => shape.type === type).flatMap(({ fields }) => fields);
  return [...new Set(held).difference(new Set(fieldNames(type)))];
}

async function sendAll(answering: Answering, sink: Sink, writers: TypeWriter[]): Promise<void> {
  let room = limitOf(sink) || Infinity;
  const take = async ({ batch }: PartialResult): Promise<void> => {
    if (!batch) return;
    const wanted = batch.rows > room ? sliceBatch(batch, 0, room) : batch;
    room -= wanted.rows;
    for (const writer of writers) await writer.send(wanted);
    release(batch.buffer);
  };
  try {
    await answering.read({
      sink,
      take,
      get wantsMore(): boolean {
        return room > 0;
      },
    });
    for (const writer of writers) writer.end();
  } catch (error) {
    for (const writer of writers) writer.end(error);
    throw error;
  }
}

export async function writeAnswer(
  writer: Writer,
  answering: Answering,
  source: AnswerSource,
  folder: FolderOutput,
  onWritten: (written: WrittenInput) => Promise<unknown>,
): Promise<WrittenAnswer> {
  const { text, force, limit } = folder;
  const { records: { shapes }, question } = answering;
  const types = RECORD_TYPES.filter((type) => shapes.some((shape) => shape.type === type));
  const printed = text?.fieldsOf(shapes);
  const described = {
    ...describeQuestion(question),
    types: question.types,
    limit: limit || undefined,
    ...source.described,
  };
  const allExtras = [...new Set(types.flatMap((type) => extrasOf(shapes, type)))];
  await using extraction = openExtraction(writer, described, folder, allExtras);
  const writers = types.map((type) => {
    const extras = extrasOf(shapes, type);
    const own = fieldNames(type, extras);
    const isOfOtherType = (name: string): boolean => !own.includes(name) && fieldNames(otherType(type)).includes(name);
    return new TypeWriter(
      new Output(writer, extraction, type, PLACE, text),
      extras,
      printed?.filter((name) => !isOfOtherType(name)) ?? own,
    );
  });
  const sink: Sink = {
    kind: "rows",
    limit,
    fields: [],
    helpers: [...new Set(["type", ...writers.flatMap(({ fields }) => fields)])],
  };
  await source.prepare?.(sink);
  await refuseStrangers(extraction, writers.map(({ output }) => output.relativePath), force, text !== undefined);
  await extraction.begin(force);

  using locks = new DisposableStack();
  for (const { output } of writers) locks.use(await output.folder.lock());
  const removals = writer.engine.removalDigest();
  const isDone = ({ output }: TypeWriter): boolean => {
    const record = extraction.recordOf(output.key);
    const version = source.version?.();
    return version !== undefined && record?.under.rivals === version && record.under.removals === removals &&
      output.isWhole(record);
  };
  if (!writers.every(isDone)) {
    if (text) { for (const { output } of writers) await assertUntouched(output.path, extraction.recordOf(output.key)); }
    const writing = Promise.all(writers.map((each) => each.write(removals)));
    const [written] = await Promise.all([writing, sendAll(answering, sink, writers)]);
    for (const [place, { output, kept }] of writers.entries()) {
      const isWhole = !text && !limit && !question.wholeThreads && !question.sampling;
      const totals = isWhole ? await source.totalsOf(output.type) : undefined;
      const tally = answering.tallies[output.type];
      tally.addUnread(await source.heldOf(output.type));
      tally.narrowTo(kept.kept);
      const { read, skipped, dropped } = tally;
      await output.record({
        ...written[place],
        source: { name: PLACE },
        dumps: source.dumpsOf?.(output.type),
        under: { removals, rivals: source.version?.() },
        read,
        skipped,
        dropped,
        kept: kept.kept,
        times: union(...source.holdings().filter(({ type }) => type === output.type).map(({ times }) => times)),
        totals: totals && await output.writeTotals(totals),
      }, { urgent: true });
    }
  }
  const results = writers.map(({ output }) => ({
    ...extraction.recordOf(output.key)!,
    place: PLACE,
    path: output.path,
  }));
  for (const result of results) await onWritten(result);
  return { records: results.reduce((sum, { kept }) => sum + kept, 0), manifestPath: extraction.path };
}
