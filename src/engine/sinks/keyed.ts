// The sinks that sort: each task's rows get their keys, and sort/sorter.ts puts them in order.

import { ABSENT, type Column, integerColumn, nullColumn, numbersOf } from "../../records/batch.ts";
import type { Rows } from "../../records/column-source.ts";
import { isUntyped } from "../../records/derived-fields.ts";
import { NAME_FIELDS } from "../../records/schema.ts";
import { heapBytes, kernel } from "../../runtime/kernel.ts";
import { shapeOfField } from "../groups/group-table.ts";
import type { Collected, Projection } from "../plan.ts";
import { KeptRecords } from "../select/kept-records.ts";
import {
  bestNumbers,
  keyRows,
  type Keys,
  makeKeys,
  rowsWithin,
  type SortColumn,
  type SortKey,
} from "../sort/keyed-rows.ts";
import { columnNamesOf } from "./projection.ts";

export interface Leaders {
  key: SortKey;
  count: number;
  /** The worst value that can still be among them, as far as is known, or NaN. Every thread sees it change. */
  bound: Float64Array<SharedArrayBuffer>;
}

export interface Keying {
  /** The columns of every row, whatever its source has. */
  columns: string[];
  /** The keys whose groups come one after the other. */
  groups: string[];
  /** The order within a group. Ties go by type and id. */
  sort: SortKey[];
  /** With it, the order within a group is a random one. */
  seed?: number;
  /** The most rows of a group that are wanted, or 0 for all. */
  take: number;
  /** Given where all the rows are one group, and its order begins with a number. */
  leaders?: Leaders;
}

/** Those of the task's values that may be among the best. */
export function leadersOf(
  kept: KeptRecords,
  { key, count, bound }: Leaders,
): { numbers: Float64Array; values: Float64Array<ArrayBuffer> } {
  const numbers = numbersOf(kept.column(key.field), kept.rows);
  return { numbers, values: bestNumbers(numbers, count, key.isFalling, bound[0]) };
}

/** A lot depends on the id alone, and not on the lot that `--sample` draws with the same seed. */
function lotsOf({ offsets, data }: Column, rows: number, seed: number): Column {
  const lots = integerColumn("", new Uint32Array(rows * 2));
  kernel.drawLots(~BigInt(seed), offsets, data, rows, lots.data);
  return lots;
}

function keysOf(kept: KeptRecords, { groups, sort, seed }: Keying): Keys {
  const columnOfKey = ({ field, isFalling }: SortKey): SortColumn => ({
    column: kept.column(field),
    isFalling,
    isUntyped: isUntyped(field),
  });
  const ids = kept.column("id");
  const within = seed === undefined ? sort.map(columnOfKey) : [{ column: lotsOf(ids, kept.rows, seed) }];
  const ofGroups = groups.map((field) => ({ ...columnOfKey({ field }), ignoresCase: NAME_FIELDS.includes(field) }));
  return makeKeys(ofGroups, [...within, { column: kept.column("type") }, { column: ids }], kept.rows);
}

function absentColumn(name: string, rows: number): Column {
  const column = nullColumn(name, shapeOfField(name).type, rows);
  heapBytes(column.valid, rows).fill(ABSENT);
  return column;
}

export function collectKeyed(all: KeptRecords, sink: Keying & Projection): Collected {
  let kept = all;
  let leaders;
  if (sink.leaders) {
    const { key, count, bound } = sink.leaders;
    const { numbers, values } = leadersOf(all, sink.leaders);
    const worst = values[count - 1] ?? bound[0];
    if (!Number.isNaN(worst)) kept = all.only(rowsWithin(numbers, worst, key.isFalling));
    leaders = values;
  }
  if (kept.rows === 0) return {};
  const held = columnNamesOf(sink);
  const columnsOf = (chosen?: Rows): Column[] => {
    const taken = chosen ? kept.only(chosen) : kept;
    return sink.columns.map((name) => held.includes(name) ? taken.column(name) : absentColumn(name, taken.rows));
  };
  return { keyed: keyRows(keysOf(kept, sink), sink.take, columnsOf), leaders };
}
