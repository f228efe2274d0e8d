// Where a job's selected records go, such as a terminal or a file of text.

import type { PartialResult, Sink } from "../engine/plan.ts";
import type { RecordType } from "../records/schema.ts";

/** What a source holds. */
export interface Shape {
  type: RecordType;
  fields: string[];
}

export interface RecordConsumer extends AsyncDisposable {
  readonly sink: Sink;
  /** False after a limit, or when a pipe has closed. */
  readonly wantsMore: boolean;
  take(result: PartialResult): Promise<void>;
}

/** A job calls it once it knows what its sources hold, and disposes of the consumer after the last record. */
export type OpenConsumer = (shapes: Shape[]) => Promise<RecordConsumer>;

export async function feed(consumer: RecordConsumer, results: AsyncIterable<PartialResult>): Promise<void> {
  for await (const result of results) {
    await consumer.take(result);
    if (!consumer.wantsMore) return;
  }
}
