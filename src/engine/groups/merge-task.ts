// A worker's part in adding up partial counts. Each task has whole partitions, and so all the counts of its groups.

import {
  allocateColumn,
  type Batch,
  type Column,
  columnOf,
  nullColumn,
  numbersOf,
  readValues,
  takeRows,
  toBatch,
  type Value,
} from "../../records/batch.ts";
import { rowRange } from "../../records/column-source.ts";
import { isUntyped } from "../../records/derived-fields.ts";
import type { ColumnShape, Packed, Partitioned } from "../../records/packed-rows.ts";
import { periodStart } from "../../records/time-keys.ts";
import { copyIn, heap, heapBytes, withScratch } from "../../runtime/kernel.ts";
import { type KeyedRows, keyTable, type SortColumn, type SortKey } from "../sort/keyed-rows.ts";
import {
  countGroups,
  DISTINCT_TAG,
  type GroupEntries,
  GroupTable,
  takeCounted,
  TOTAL_TAG,
  unpackEntries,
} from "./group-table.ts";

export interface MergeTask {
  packed: Packed;
  keys: string[];
}

export interface SeriesRequest {
  /** Those of the keys that tell one series from another. */
  keys: string[];
  max: number;
}

/** The columns of a count beside its keys. */
export const TERM = "term";
export const RECORDS = "records";
export const TOTAL = "total";
export const PER_MILLION = "per_million";
export const DISTINCT = "distinct";

export interface Tabulation {
  /** Each has its name in the result, and is a key, `TERM` or one of the counts. */
  columns: (ColumnShape & { key?: string })[];
  sort: SortKey[];
  limit: number;
  terms: string[];
  /** Whether the totals have been counted. */
  hasTotals: boolean;
}

function merge({ packed, keys }: MergeTask): GroupTable {
  return GroupTable.of(unpackEntries(packed, keys));
}

function recordEntries(table: GroupTable): GroupEntries {
  const entries = table.entries();
  const tags = numbersOf(entries.tags, entries.rows);
  const ofRecords = rowRange(0, entries.rows).filter((row) => tags[row] < TOTAL_TAG);
  return ofRecords.length === entries.rows ? entries : takeCounted(entries, ofRecords);
}

/** It gives one more than `max` series at most. */
function seriesIn(table: GroupTable, { keys, max }: SeriesRequest): Value[][] {
  const { rows, columns } = recordEntries(table);
  const series = GroupTable.of({ rows, columns: columns.filter(({ name }) => keys.includes(name)) }).entries();
  const count = Math.min(series.rows, max + 1);
  const values = series.columns.map((column) => readValues(column, count));
  return Array.from({ length: count }, (_, row) => values.map((ofKey) => ofKey[row]));
}

export function mergeGroups(task: MergeTask & { series?: SeriesRequest }): { merged: Partitioned; series: Value[][] } {
  return withScratch(() => {
    const table = merge(task);
    return { merged: table.pack(), series: task.series ? seriesIn(table, task.series) : [] };
  });
}

/** The last of the keys is the field whose values are counted. */
export function countDistinct(task: MergeTask): Partitioned {
  return withScratch(() => {
    const { rows, columns, tags } = merge(task).entries();
    return countGroups({ rows, columns: columns.slice(0, -1), tags, tag: DISTINCT_TAG });
  });
}

/** For counts by day and by subreddit: the day's first second as `created_utc`, the subreddit, and `RECORDS`. */
export function listDays(task: MergeTask): Batch {
  return withScratch(() => {
    const { rows, columns: [days, subreddits], weights } = merge(task).entries();
    const starts = new Map<Value, Value>([[null, null]]);
    const times = readValues(days, rows).map((day) => starts.getOrInsertComputed(day, () => periodStart(String(day))));
    return toBatch({
      rows,
      columns: [columnOf("created_utc", "int64", times), subreddits, { ...weights, name: RECORDS }],
    });
  });
}

function ratesOf(records: Column, totals: Column, rows: number): Column {
  const dividends = numbersOf(records, rows);
  const rates = numbersOf(totals, rows).map((total, row) => dividends[row] * 1e6 / total);
  const column = allocateColumn(PER_MILLION, "double", rows);
  heapBytes(column.valid, rows).set(rates.map((rate) => Number(Number.isFinite(rate))));
  new Float64Array(heap(), column.data, rows).set(rates.map((rate) => Number.isFinite(rate) ? rate : 0));
  return column;
}

/** The rows of the result, ready to be sorted. */
export function tabulate({ tabulation, ...task }: MergeTask & { tabulation: Tabulation }): KeyedRows {
  const { columns: shapes, sort, limit, terms, hasTotals } = tabulation;
  return withScratch(() => {
    const table = merge(task);
    const { rows, columns: keys, tags, weights } = recordEntries(table);
    let totals: Column | undefined;
    const totalColumn = (): Column =>
      totals ??= hasTotals
        ? table.find(TOTAL, { rows, columns: keys, tag: TOTAL_TAG })
        : nullColumn(TOTAL, "int64", rows);
    const makers: Record<string, () => Column> = {
      [TERM]: () => takeRows(columnOf(TERM, "text", terms), copyIn(Uint32Array.from(numbersOf(tags, rows))), rows),
      [RECORDS]: () => weights,
      [TOTAL]: totalColumn,
      [PER_MILLION]: () => ratesOf(weights, totalColumn(), rows),
      [DISTINCT]: () => table.find(DISTINCT, { rows, columns: keys, tags, tag: DISTINCT_TAG }),
    };
    const columns = shapes.map(({ name, key }) => ({
      ...key === undefined ? makers[name]() : keys[task.keys.indexOf(key)],
      name,
    }));
    const sorting = sort.map(({ field, isFalling }): SortColumn => {
      const place = shapes.findIndex(({ name }) => name === field);
      const { key } = shapes[place];
      return { column: columns[place], isFalling, isUntyped: key !== undefined && isUntyped(key) };
    });
    return keyTable({ rows, columns }, sorting, limit);
  });
}
