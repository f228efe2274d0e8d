// Rows with a key in front, whose bytes compare as the rows should. See kernel/sort.ts.

import { asHelper } from "../../records/batch-records.ts";
import {
  type Column,
  columnOf,
  holdsText,
  integerColumn,
  numbersOf,
  readValues,
  type Table,
  takeTable,
} from "../../records/batch.ts";
import type { Rows } from "../../records/column-source.ts";
import { type ColumnShape, describeColumns, type Packed, packRows } from "../../records/packed-rows.ts";
import { heap, heapWords, kernel } from "../../runtime/kernel.ts";
import { isNumber } from "../select/condition-syntax.ts";

export interface SortKey {
  field: string;
  isFalling?: boolean;
}

export interface SortColumn {
  column: Column;
  isFalling?: boolean;
  ignoresCase?: boolean;
  /** Its numbers come first, by their values, and then its other texts. */
  isUntyped?: boolean;
}

export interface KeyedRows {
  packed: Packed;
  /** Some of the keys, a character for each byte. They tell where to cut the order into equal ranges. */
  samples: string[];
}

export interface Keys {
  rows: number;
  keys: Column;
  /** How much of each key tells the row's group. */
  groupLengths: Column;
}

export const KEY: ColumnShape = { name: asHelper("key"), type: "text" };
export const GROUP_LENGTH: ColumnShape = { name: asHelper("group"), type: "int64" };

const [FALLING, DOUBLE, ANY_CASE] = [1, 2, 4];
const BYTES_A_SAMPLE = 256 * 1024;
const MAX_SAMPLE_BYTES = 256;

function withNumbersFirst(sorting: SortColumn, rows: number): SortColumn[] {
  if (!sorting.isUntyped) return [sorting];
  const numbers = readValues(sorting.column, rows).map((text) => isNumber(String(text)) ? Number(text) : null);
  return [{ ...sorting, column: columnOf("", "double", numbers) }, sorting];
}

export function makeKeys(groups: SortColumn[], within: SortColumn[], rows: number): Keys {
  const [leading, rest] = [groups, within].map((list) => list.flatMap((sorting) => withNumbersFirst(sorting, rows)));
  const all = [...leading, ...rest];
  const flagsOf = ({ type }: Column, place: number): number =>
    (all[place].isFalling ? FALLING : 0) | (type === "double" ? DOUBLE : 0) | (all[place].ignoresCase ? ANY_CASE : 0);
  const groupLengths = integerColumn(GROUP_LENGTH.name, new Uint32Array(rows * 2));
  const offsets = kernel.allocate((rows + 1) * 4);
  const described = describeColumns(all.map(({ column }) => column), flagsOf);
  const data = kernel.makeSortKeys(described, all.length, leading.length, rows, offsets, groupLengths.data);
  return { rows, keys: { ...KEY, valid: groupLengths.valid, offsets, data }, groupLengths };
}

/** The rows in order. With a `take`, only so many of each group. */
export function sortedRows(
  { rows, keys: { offsets, data }, groupLengths }: Keys,
  take: number,
): Uint32Array<ArrayBuffer> {
  const order = kernel.allocate(rows * 4);
  kernel.sortByKeys(offsets, data, rows, order);
  const kept = take && take < rows
    ? kernel.keepFirstOfGroups(offsets, data, groupLengths.data, order, rows, take)
    : rows;
  return heapWords(order, kept).slice();
}

/** The start of a row's key, a character for each byte. */
export function keyText({ offsets, data }: Column, row: number, maxBytes: number): string {
  const [start, end] = heapWords(offsets + row * 4, 2);
  return Buffer.from(heap(), data + start, Math.min(end - start, maxBytes)).toString("latin1");
}

/** The table's first column has the keys. */
export function packKeyed(table: Table): KeyedRows {
  const packed = packRows(table);
  const count = Math.min(table.rows, Math.ceil(packed.bytes.length / BYTES_A_SAMPLE));
  const sampleOf = (_: unknown, place: number): string =>
    keyText(table.columns[0], Math.floor((place + 0.5) * table.rows / count), MAX_SAMPLE_BYTES);
  return { packed, samples: Array.from({ length: count }, sampleOf) };
}

/** `columnsOf` is asked only for the rows that are among the first `take` of their groups, where those are not all. */
export function keyRows(made: Keys, take: number, columnsOf: (chosen?: Rows) => Column[]): KeyedRows {
  const { rows, keys, groupLengths } = made;
  const chosen = take && take < rows ? sortedRows(made, take).sort() : undefined;
  if (!chosen || chosen.length === rows) return packKeyed({ rows, columns: [keys, groupLengths, ...columnsOf()] });
  const leading = takeTable({ rows, columns: [keys, groupLengths] }, chosen);
  return packKeyed({ rows: chosen.length, columns: [...leading.columns, ...columnsOf(chosen)] });
}

/** The `count` best of the numbers, the best first. A number that is worse than `bound` is not looked at. */
export function bestNumbers(
  numbers: Float64Array,
  count: number,
  isFalling = false,
  bound = NaN,
): Float64Array<ArrayBuffer> {
  const sign = isFalling ? -1 : 1;
  let worst = Number.isNaN(bound) ? Infinity : sign * bound;
  const best = new Float64Array(Math.min(numbers.length, 2 * count) + 1);
  let held = 0;
  for (let row = 0; row < numbers.length; row++) {
    if (!(sign * numbers[row] < worst)) continue;
    best[held++] = sign * numbers[row];
    if (held < best.length) continue;
    worst = best.sort()[count - 1];
    held = count;
  }
  return best.subarray(0, held).sort().slice(0, count).map((number) => sign * number);
}

/** The rows whose numbers are no worse than `bound`. */
export function rowsWithin(numbers: Float64Array, bound: number, isFalling = false): Rows {
  const rows = new Uint32Array(numbers.length);
  let count = 0;
  for (let row = 0; row < numbers.length; row++) {
    if (isFalling ? numbers[row] >= bound : numbers[row] <= bound) rows[count++] = row;
  }
  return rows.subarray(0, count);
}

export function keyTable(table: Table, sorting: SortColumn[], limit: number): KeyedRows {
  const [first] = sorting;
  if (limit && limit < table.rows && !holdsText(first.column.type)) {
    const numbers = numbersOf(first.column, table.rows);
    const bound = bestNumbers(numbers, limit, first.isFalling)[limit - 1];
    const contenders = bound === undefined ? undefined : rowsWithin(numbers, bound, first.isFalling);
    if (contenders) {
      const { columns } = takeTable({ ...table, columns: sorting.map(({ column }) => column) }, contenders);
      sorting = sorting.map((each, place) => ({ ...each, column: columns[place] }));
      table = takeTable(table, contenders);
    }
  }
  return keyRows(
    makeKeys([], sorting, table.rows),
    limit,
    (chosen) => (chosen ? takeTable(table, chosen) : table).columns,
  );
}
