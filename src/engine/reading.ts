// A question that one plan cannot answer is a chain of steps. Each reads from the one before, through a sink of its own.

import { pMapIterable } from "p-map";
import type { Batch } from "../records/batch.ts";
import type { RecordType } from "../records/schema.ts";
import { Engine, EVERYTHING } from "./engine.ts";
import type { PartialResult, Sink } from "./plan.ts";
import type { Selection } from "./select/selection.ts";

/** What a source holds. */
export interface Shape {
  type: RecordType;
  fields: string[];
}

export interface Consumer {
  readonly sink: Sink;
  /** False after a limit, or when a pipe has closed. */
  readonly wantsMore: boolean;
  /** The results of a sink that gives rows come one at a time, and in order. Any others may overlap. */
  take(result: PartialResult): Promise<void> | void;
}

/** One pass over some records. */
export type Pass = (consumer: Consumer) => Promise<void>;

/** The store, a folder or some dumps, which can be read several times. */
export interface Records {
  readonly engine: Engine;
  readonly shapes: Shape[];
  /** The fields of context that need not be looked up, since a dataset was written with them. */
  readonly storedContext: string[];
  /** Whether reading one field costs far less than reading all. */
  readonly isColumnar: boolean;
  /** What the records that give context are narrowed to. */
  readonly contextScope?: Selection;
  read(types: readonly RecordType[], selection: Selection, consumer: Consumer): Promise<void>;
}

/** For a consumer that wants all there is. */
export function consumerOf(sink: Sink, take: Consumer["take"]): Consumer {
  return { sink, wantsMore: true, take };
}

export async function feed(consumer: Consumer, results: AsyncIterable<PartialResult>): Promise<void> {
  for await (const result of results) {
    await consumer.take(result);
    if (!consumer.wantsMore) return;
  }
}

/** The batches must have what `projectionFor` gives for the sink. */
export function readBatches({ pool }: Engine, batches: AsyncIterable<Batch>, sink: Sink): AsyncIterable<PartialResult> {
  const read = (batch: Batch): Promise<PartialResult> => pool.select("readBatch", EVERYTHING, { batch, sink });
  return pMapIterable(batches, read, { concurrency: pool.size + 1 });
}
