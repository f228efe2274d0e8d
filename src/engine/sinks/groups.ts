// The sink that counts: each task's rows become partial counts, which groups/group-counts.ts adds up.

import { type Column, wholeNumberColumn } from "../../records/batch.ts";
import { rowRange, type Rows } from "../../records/column-source.ts";
import type { Partitioned } from "../../records/packed-rows.ts";
import { allocateZeroed, heapBytes } from "../../runtime/kernel.ts";
import { type Counted, countGroups, GroupTable, takeCounted } from "../groups/group-table.ts";
import type { Collected } from "../plan.ts";
import { KeptRecords } from "../select/kept-records.ts";
import { nameMarker } from "../select/markers.ts";

export interface GroupBy {
  keys: string[];
  /** A record counts once for each term that it matches. */
  byTerm?: boolean;
  /** The field whose distinct values are counted too. */
  distinct?: string;
  tag?: number;
  /** A stored column that says how many records each row stands for. */
  weight?: string;
  /** A worker sets it for the tasks of one job, whose counts then leave together. */
  shared?: GroupTable;
}

/** Undefined while the counts can stay in the shared table. */
function countInto(shared: GroupTable | undefined, counted: Counted): Partitioned | undefined {
  if (!shared?.couldHold(counted)) return countGroups(counted);
  const earlier = shared.hasRoomFor(counted) ? undefined : shared.drain();
  shared.add(counted);
  return earlier;
}

function rowsWithSomeValue(column: Column, rows: number): Rows {
  const isPresent = heapBytes(column.valid, rows).slice();
  const isDeleted = allocateZeroed(rows);
  if (column.offsets) nameMarker(["[deleted]"])(column, rows, isDeleted);
  const marks = heapBytes(isDeleted, rows);
  return rowRange(0, rows).filter((row) => isPresent[row] === 1 && !marks[row]);
}

export function collectGroups(kept: KeptRecords, { keys, byTerm, distinct, tag, weight, shared }: GroupBy): Collected {
  const names = distinct === undefined ? keys : [...keys, distinct];
  const weights = weight === undefined
    ? undefined
    : kept.records.stored.column({ name: weight, key: weight, type: "int64" }, kept.chosen);
  let counted: Counted = { rows: kept.rows, columns: names.map((name) => kept.column(name)), tag, weights };
  if (byTerm) {
    const { rows, places } = kept.termPairs();
    counted = { ...takeCounted(counted, rows), tags: wholeNumberColumn("", places) };
  }
  const groups = countInto(shared, { ...counted, columns: counted.columns.slice(0, keys.length) });
  if (distinct === undefined) return { groups };
  return {
    groups,
    distinctValues: countGroups(takeCounted(counted, rowsWithSomeValue(counted.columns.at(-1)!, counted.rows))),
  };
}
