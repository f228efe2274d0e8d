// A worker's part in reading Parquet: one slice of a file, or all of a small one.

import { unreadable } from "../../formats/parquet/footer.ts";
import { openSlice } from "../../formats/parquet/group-reader.ts";
import type { GroupSlice } from "../../formats/parquet/slices.ts";
import { rowRange, type Rows } from "../../records/column-source.ts";
import { type Partition, RecordColumns } from "../../records/record-columns.ts";
import { listRows, type RowMask } from "../../records/row-mask.ts";
import type { RecordType } from "../../records/schema.ts";
import { UsageError } from "../../runtime/errors.ts";
import { heapWords, withScratch } from "../../runtime/kernel.ts";
import { type PartialResult, REPEAT, type Sink } from "../plan.ts";
import type { Narrowing, Selector } from "../select/selector.ts";
import { collect } from "../sinks/collect.ts";
import { slicesOfShard } from "./segments.ts";

/** Some rows of a segment. */
export interface Mask {
  rows: RowMask;
  /** Whether they are the only ones to read, and not the ones to leave out. */
  keeps: boolean;
}

export interface ReadTask extends Narrowing {
  path: string;
  type: RecordType;
  /** For a file that may hold both types: that of a row which does not tell. */
  presumedType?: RecordType;
  partition?: Partition;
  /** Where the segment stands in the file. Masks and positions count from there. */
  segment: { firstRow: number; rows: number };
  /** Without it, the whole file. */
  slice?: GroupSlice;
  mask?: Mask;
  sink: Sink;
}

function rowsOfType(records: RecordColumns, presumedType: RecordType, chosen = rowRange(0, records.rows)): Rows {
  const texts = ["body", "title"].map((name) => records.column(name));
  const [bodies, titles] = texts.map(({ offsets }) => heapWords(offsets, records.rows + 1));
  return chosen.filter((row) => {
    const hasBody = bodies[row + 1] > bodies[row];
    const hasTitle = titles[row + 1] > titles[row];
    if (hasBody === hasTitle) return records.type === presumedType;
    return hasBody === (records.type === "comments");
  });
}

function selectIn(selector: Selector, records: RecordColumns, task: ReadTask, offset: number): PartialResult {
  const { mask, presumedType, sink } = task;
  const dropped: Record<string, number> = {};
  let chosen = mask && listRows(mask.rows, offset, records.rows, mask.keeps);
  if (chosen) dropped[REPEAT] = records.rows - chosen.length;
  if (presumedType) chosen = rowsOfType(records, presumedType, chosen);
  if (chosen?.length === records.rows) chosen = undefined;
  const kept = selector.select(records, chosen, task, dropped);
  const collected = collect(sink, kept);
  const { positions } = collected;
  if (positions) { for (let row = 0; row < positions.length; row++) positions[row] += offset; }
  return { rows: kept.rows, dropped, ...collected };
}

export async function readShard(selector: Selector, task: ReadTask): Promise<PartialResult[]> {
  const { path, type, partition, segment } = task;
  const slices = task.slice ? [task.slice] : slicesOfShard(path, segment.rows);
  const results = [];
  try {
    using file = Deno.openSync(path);
    for (const slice of slices) {
      const readColumns = await openSlice(file, type, slice);
      const offset = slice.firstRow - segment.firstRow;
      results.push(withScratch(() => selectIn(selector, new RecordColumns(readColumns(), partition), task, offset)));
    }
  } catch (error) {
    throw error instanceof UsageError ? error : unreadable(path, error);
  }
  return results;
}
