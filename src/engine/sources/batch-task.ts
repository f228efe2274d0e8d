// A worker's part in reading rows that an earlier step has given: they may be of both types, and are in final form.

import { BatchRecords, isHelper } from "../../records/batch-records.ts";
import { type Batch, toTable } from "../../records/batch.ts";
import { release } from "../../runtime/buffers.ts";
import { withScratch } from "../../runtime/kernel.ts";
import { limitOf, type PartialResult, type Sink } from "../plan.ts";
import { Selector } from "../select/selector.ts";
import { collect } from "../sinks/collect.ts";
import { isProjecting } from "../sinks/projection.ts";

export interface BatchTask {
  batch: Batch;
  sink: Sink;
}

export function readBatch(selector: Selector, { batch, sink }: BatchTask): PartialResult {
  const held = batch.columns.map(({ name }) => name).filter((name) => !isHelper(name));
  const projected = isProjecting(sink)
    ? { ...sink, fields: sink.fields?.filter((name) => held.includes(name)) ?? held }
    : sink;
  return withScratch(() => {
    const records = new BatchRecords(toTable(batch));
    release(batch.buffer);
    const dropped = {};
    const kept = selector.select(records, undefined, { limit: limitOf(sink) }, dropped);
    return { rows: kept.rows, dropped, ...collect(projected, kept) };
  });
}
