// A worker's part in reading a remote row group: one try, with the bytes that have been fetched so far.

import { FetchedSlice } from "../../formats/parquet/fetched-slice.ts";
import { openSlice } from "../../formats/parquet/group-reader.ts";
import { unreadable } from "../../formats/parquet/read-errors.ts";
import { type FetchedRange, SparseFile } from "../../formats/parquet/sparse-file.ts";
import type { Interval } from "../../records/intervals.ts";
import { type Partition, RecordColumns } from "../../records/record-columns.ts";
import type { RecordType } from "../../records/schema.ts";
import { UsageError } from "../../runtime/errors.ts";
import { withScratch } from "../../runtime/kernel.ts";
import { limitOf, type PartialResult, type Sink } from "../plan.ts";
import { Selector } from "../select/selector.ts";
import { type Mask, type Portion, selectIn } from "../sources/read-task.ts";

export interface FetchedTask {
  name: string;
  fileBytes: number;
  /** They come back with the result. */
  ranges: FetchedRange[];
  type: RecordType;
  presumedType?: RecordType;
  partition?: Partition;
  /** The slices of one group. A mask and positions count from the start of each. */
  portions: (Portion & { mask?: Mask })[];
  sink: Sink;
}

export interface FetchedResult {
  ranges: FetchedRange[];
  /** Unless this is empty, the results are wrong, and the task must be tried again once it has been fetched. */
  missing: Interval[];
  results: PartialResult[];
}

export async function readFetched(selector: Selector, task: FetchedTask): Promise<FetchedResult> {
  const { name, type, presumedType, partition, sink } = task;
  const file = new SparseFile(task.fileBytes, task.ranges);
  const results = [];
  try {
    for (const { slice, rows, mask } of task.portions) {
      const readColumns = await openSlice(file, type, slice);
      const select = (): PartialResult => {
        const records = new RecordColumns(new FetchedSlice(file, slice, readColumns()), partition);
        return selectIn(selector, records, { mask, presumedType, sink, limit: limitOf(sink) }, 0, rows);
      };
      results.push(withScratch(select));
      if (file.missing.length) break;
    }
  } catch (error) {
    if (file.missing.length === 0) throw error instanceof UsageError ? error : unreadable(name, error);
  }
  return { ranges: task.ranges, missing: file.missing, results: file.missing.length ? [] : results };
}
