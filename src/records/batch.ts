// Rows as columns of bytes, so that no stage makes an object or a string for each value.
//
// A column is three addresses. `valid` has a byte for each row, 0 for a null. Text has `rows + 1` 32-bit `offsets`
// into its UTF-8 `data`. Any other type has `offsets` 0, and an 8-byte slot for each row in `data`.

import { Buffer, isAscii } from "node:buffer";
import { release, takeBuffer } from "../runtime/buffers.ts";
import { copyIn, heap, heapBytes, heapWords, kernel, withScratch } from "../runtime/kernel.ts";
import { rowRange } from "./column-source.ts";
import type { ValueType } from "./schema.ts";

/** `json` is text that already spells a JSON value. Only printing meets it. */
export type ColumnType = ValueType | "json";

export interface Column {
  name: string;
  type: ColumnType;
  valid: number;
  offsets: number;
  data: number;
}

/** Columns in this thread's kernel heap. */
export interface Table {
  rows: number;
  columns: Column[];
}

/** Columns in a buffer of their own, which can move between threads. */
export interface Batch extends Table {
  buffer: ArrayBuffer;
}

/** A timestamp is its milliseconds. An integer is a bigint only where a number would round it. */
export type Value = string | number | bigint | boolean | null;

export const SLOT_BYTES = 8;
const SHORT_TEXT_BYTES = 32;

/**
 * What `valid` has for a field that the record does not have, where records of both types have been sorted together.
 * JSON leaves such a field out, and anything else takes it for a null.
 */
export const ABSENT = 2;

export function hasValues({ valid }: Column, rows: number): boolean {
  return heapBytes(valid, rows).includes(1);
}

export function columnNamed({ columns }: Table, name: string): Column | undefined {
  return columns.find((column) => column.name === name);
}

const aligned = (bytes: number): number => Math.ceil(bytes / SLOT_BYTES) * SLOT_BYTES;

export function holdsText(type: ColumnType): boolean {
  return type === "text" || type === "json";
}

/** An unfilled column. Text gets its `data` once its size is known. */
export function allocateColumn(name: string, type: ColumnType, rows: number, textBytes = 0): Column {
  const valid = kernel.allocate(rows);
  const offsets = holdsText(type) ? kernel.allocate((rows + 1) * 4) : 0;
  return { name, type, valid, offsets, data: kernel.allocate(offsets ? textBytes : rows * SLOT_BYTES) };
}

/** The same column, without its rows before `row`. Nothing is copied. */
export function columnFrom(column: Column, row: number): Column {
  const { valid, offsets, data } = column;
  if (offsets) return { ...column, valid: valid + row, offsets: offsets + row * 4 };
  return { ...column, valid: valid + row, data: data + row * SLOT_BYTES };
}

/** Where the row's value starts in the column's data. */
export function dataOffset(buffer: ArrayBuffer, column: Column, row: number): number {
  return column.offsets ? new Uint32Array(buffer, column.offsets + row * 4, 1)[0] : row * SLOT_BYTES;
}

/** The size of the values in the rows `from` up to `to`. */
export function dataBytes({ buffer, columns }: Pick<Batch, "buffer" | "columns">, from: number, to: number): number {
  return columns.reduce((sum, column) => sum + dataOffset(buffer, column, to) - dataOffset(buffer, column, from), 0);
}

/** Copies rows to the row `at` of a column whose earlier rows are filled. */
function copyRows(
  source: ArrayBuffer,
  column: Column,
  from: number,
  to: number,
  target: ArrayBuffer,
  out: Column,
  at: number,
): void {
  const start = dataOffset(source, column, from);
  const outStart = at ? dataOffset(target, out, at) : 0;
  const bytes = new Uint8Array(target);
  bytes.set(new Uint8Array(source, column.valid + from, to - from), out.valid + at);
  bytes.set(new Uint8Array(source, column.data + start, dataOffset(source, column, to) - start), out.data + outStart);
  if (!column.offsets) return;
  const offsets = new Uint32Array(target, out.offsets + at * 4, to - from + 1);
  offsets.set(new Uint32Array(source, column.offsets + from * 4, offsets.length));
  if (outStart !== start) shift(offsets, outStart - start);
}

function shift(offsets: Uint32Array, by: number): void {
  for (let row = 0; row < offsets.length; row++) offsets[row] += by;
}

/** The first row after `from` at which the values since `from` fill `room` bytes, or `to`. */
export function rowsThatFill(batch: Pick<Batch, "buffer" | "columns">, from: number, to: number, room: number): number {
  let low = dataBytes(batch, from, to) < room ? to : from + 1;
  while (low < to) {
    const middle = (low + to) >> 1;
    if (dataBytes(batch, from, middle) < room) low = middle + 1;
    else to = middle;
  }
  return to;
}

export function sliceBatch(batch: Batch, from: number, to: number): Batch {
  const rows = to - from;
  // Address 0 stays unused, since it marks a column without offsets.
  let size = SLOT_BYTES;
  const reserve = (bytes: number): number => {
    const address = size;
    size += aligned(bytes);
    return address;
  };
  const columns = batch.columns.map((column) => ({
    ...column,
    valid: reserve(rows),
    offsets: column.offsets && reserve((rows + 1) * 4),
    data: reserve(dataBytes({ buffer: batch.buffer, columns: [column] }, from, to)),
  }));
  const buffer = takeBuffer(size);
  batch.columns.forEach((column, index) => copyRows(batch.buffer, column, from, to, buffer, columns[index], 0));
  return { buffer, rows, columns };
}

export function toBatch(table: Table): Batch {
  return sliceBatch({ ...table, buffer: heap() }, 0, table.rows);
}

export function toTable({ buffer, rows, columns }: Batch): Table {
  const base = copyIn(new Uint8Array(buffer));
  return {
    rows,
    columns: columns.map((column) => ({
      ...column,
      valid: base + column.valid,
      offsets: column.offsets && base + column.offsets,
      data: base + column.data,
    })),
  };
}

const bufferOf = (table: Table | Batch): ArrayBuffer => "buffer" in table ? table.buffer : heap();

/** Joins one column of several batches or tables in the heap. */
export function joinColumn(parts: (Table | Batch)[], index: number, rows: number): Column {
  const { name, type } = parts[0].columns[index];
  const bytes = parts.reduce((sum, part) => sum + dataOffset(bufferOf(part), part.columns[index], part.rows), 0);
  const joined = allocateColumn(name, type, rows, bytes);
  let at = 0;
  for (const part of parts) {
    copyRows(bufferOf(part), part.columns[index], 0, part.rows, heap(), joined, at);
    at += part.rows;
  }
  return joined;
}

/** A new column of the `count` rows listed at the address `chosen`. */
export function takeRows(column: Column, chosen: number, count: number): Column {
  const taken = allocateColumn(column.name, column.type, count);
  taken.data = kernel.takeRows(column.valid, column.offsets, column.data, chosen, count, taken.valid, taken.offsets);
  return taken;
}

/** The rows may be in any order. */
export function takeTable({ columns }: Table, rows: Uint32Array): Table {
  const chosen = copyIn(rows);
  return { rows: rows.length, columns: columns.map((column) => takeRows(column, chosen, rows.length)) };
}

/** For small results and rare paths: it makes a JavaScript value of every cell. */
export function readValues(column: Column, rows: number): Value[] {
  const valid = heapBytes(column.valid, rows);
  const values = new Array<Value>(rows).fill(null);
  if (column.offsets) {
    const offsets = heapWords(column.offsets, rows + 1);
    const [first] = offsets;
    const text = Buffer.from(heap(), column.data + first, offsets[rows] - first);
    // Decoding takes as long for a short value as for a long one, so names are decoded together and then cut apart.
    const whole = text.length < rows * SHORT_TEXT_BYTES && isAscii(text) ? text.toString("latin1") : undefined;
    for (let row = 0; row < rows; row++) {
      if (valid[row] !== 1) continue;
      const start = offsets[row] - first;
      const end = offsets[row + 1] - first;
      values[row] = whole?.slice(start, end) ?? text.toString("utf8", start, end);
    }
    return values;
  }
  const SlotArray = column.type === "double" ? Float64Array : BigInt64Array;
  const slots = new SlotArray(heap(), column.data, rows);
  for (let row = 0; row < rows; row++) {
    if (valid[row] !== 1) continue;
    const number = Number(slots[row]);
    if (column.type === "boolean") values[row] = number !== 0;
    else values[row] = Number.isSafeInteger(number) ? number : slots[row];
  }
  return values;
}

export type Bound = NonNullable<Value>;

/** For a column with at least one value. Text is ordered by its bytes. */
export function minMaxOf(column: Column, rows: number): [min: Bound, max: Bound] {
  if (column.type === "double") {
    const values = readValues(column, rows).filter((value) => typeof value === "number");
    return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  }
  const foundRows = kernel.allocate(2 * 4);
  kernel.findMinMax(column.valid, column.offsets, column.data, rows, foundRows);
  return readValues(takeRows(column, foundRows, 2), 2) as [Bound, Bound];
}

export function columnOf(name: string, type: ColumnType, values: readonly Value[]): Column {
  const rows = values.length;
  const texts = holdsText(type) ? values.map((value) => String(value ?? "")) : [];
  const maxBytes = texts.reduce((sum, text) => sum + text.length * 3, 0);
  const column = allocateColumn(name, type, rows, maxBytes);
  const valid = heapBytes(column.valid, rows);
  for (let row = 0; row < rows; row++) valid[row] = Number(values[row] !== null);
  if (column.offsets) {
    const offsets = heapWords(column.offsets, rows + 1);
    const data = Buffer.from(heap(), column.data, maxBytes);
    const length = maxBytes / 3;
    // Short values are encoded together, as `readValues` decodes them.
    const areAscii = length < rows * SHORT_TEXT_BYTES && data.write(texts.join("")) === length;
    offsets[0] = 0;
    texts.forEach((text, row) => {
      const written = areAscii || !text ? text.length : data.write(text, offsets[row]);
      offsets[row + 1] = offsets[row] + written;
    });
  } else if (type === "double") {
    new Float64Array(heap(), column.data, rows).set(values.map(Number));
  } else {
    new BigInt64Array(heap(), column.data, rows).set(values.map((value) => BigInt(value ?? 0)));
  }
  return column;
}

/** Strings that are dropped this soon cost the collector next to nothing. */
const REWRITTEN_AT_ONCE = 1024;

/** A text column with the marked rows changed. It is the very same column where none does change. */
export function rewriteMarked(
  column: Column,
  rows: number,
  marks: number,
  rewrite: (text: string, row: number) => string | null,
): Column {
  const listed = kernel.allocate(rows * 4);
  const count = kernel.listMarked(marks, rows, 1, 0, listed);
  if (count === 0) return column;
  const marked = heapWords(listed, count).slice();
  const old = takeRows(column, listed, count);
  // The new texts stand after all the old ones, and each row takes one or the other.
  const parts: Table[] = [{ rows, columns: [column] }];
  const chosen = rowRange(0, rows);
  let total = rows;
  for (let from = 0; from < count; from += REWRITTEN_AT_ONCE) {
    const texts = readValues(columnFrom(old, from), Math.min(REWRITTEN_AT_ONCE, count - from)) as (string | null)[];
    const rewritten = texts.map((text, place) => text === null ? null : rewrite(text, marked[from + place]));
    if (rewritten.every((text, place) => text === texts[place])) continue;
    parts.push({ rows: texts.length, columns: [columnOf(column.name, "text", rewritten)] });
    for (let place = 0; place < texts.length; place++) chosen[marked[from + place]] = total++;
  }
  if (total === rows) return column;
  return takeRows(joinColumn(parts, 0, total), copyIn(chosen), rows);
}

/** For any type but text. */
export function setValue({ type, valid, data }: Column, row: number, value: Value): void {
  const view = new DataView(heap());
  view.setUint8(valid + row, Number(value !== null));
  if (type === "double") view.setFloat64(data + row * SLOT_BYTES, Number(value), true);
  else view.setBigInt64(data + row * SLOT_BYTES, BigInt(value ?? 0), true);
}

export function nullColumn(name: string, type: ColumnType, rows: number): Column {
  const column = allocateColumn(name, type, rows);
  heapBytes(column.valid, kernel.heapTop() - column.valid).fill(0);
  return column;
}

/** Two words for each row, the low one first. */
export function integerColumn(name: string, words: Uint32Array | Int32Array): Column {
  const rows = words.length / 2;
  const column = allocateColumn(name, "int64", rows);
  heapBytes(column.valid, rows).fill(1);
  heapWords(column.data, words.length).set(words);
  return column;
}

/** For numbers that are not negative. */
export function wholeNumberColumn(name: string, numbers: ArrayLike<number>): Column {
  const words = new Uint32Array(numbers.length * 2);
  for (let row = 0; row < numbers.length; row++) {
    words[2 * row] = numbers[row];
    words[2 * row + 1] = numbers[row] / 2 ** 32;
  }
  return integerColumn(name, words);
}

/** A column that is not text as numbers, with NaN for a null. */
export function numbersOf({ type, valid, data }: Column, rows: number): Float64Array<ArrayBuffer> {
  const isPresent = heapBytes(valid, rows);
  const halves = new Int32Array(heap(), data, rows * 2);
  const doubles = new Float64Array(heap(), data, rows);
  const isDouble = type === "double";
  const numbers = new Float64Array(rows);
  for (let row = 0; row < rows; row++) {
    if (isPresent[row] !== 1) numbers[row] = NaN;
    else numbers[row] = isDouble ? doubles[row] : halves[2 * row + 1] * 2 ** 32 + (halves[2 * row] >>> 0);
  }
  return numbers;
}

export interface Dictionary {
  /** The distinct values, in order of appearance. */
  values: Column;
  size: number;
  /** The address of a 32-bit code for each non-null row. */
  codes: number;
}

/** Undefined when the column has more distinct values, or more bytes of them, than allowed. */
export function dictionaryOf(
  column: Column,
  rows: number,
  maxSize = rows,
  maxBytes = 2 ** 31 - 1,
): Dictionary | undefined {
  const codes = kernel.allocate(rows * 4);
  const firstRows = kernel.allocate(maxSize * 4);
  const size = kernel.numberValues(
    column.valid,
    column.offsets,
    column.data,
    rows,
    maxSize,
    maxBytes,
    codes,
    firstRows,
  );
  return size < 0 ? undefined : { values: takeRows(column, firstRows, size), size, codes };
}

/** One column of a batch as JavaScript values. */
export function valuesOf(batch: Batch, name: string): Value[] {
  const index = batch.columns.findIndex((column) => column.name === name);
  return withScratch(() => readValues(joinColumn([batch], index, batch.rows), batch.rows));
}

/** A batch as JavaScript objects. */
export function rowsOf(batch: Batch): Record<string, Value>[] {
  const columns = batch.columns.map(({ name }) => ({ name, values: valuesOf(batch, name) }));
  return Array.from(
    { length: batch.rows },
    (_, row) => Object.fromEntries(columns.map(({ name, values }) => [name, values[row]])),
  );
}

export function filterBatch(batch: Batch, keeps: (row: number) => boolean): Batch {
  const kept = rowRange(0, batch.rows).filter(keeps);
  if (kept.length === batch.rows) return batch;
  return withScratch(() => {
    const table = toTable(batch);
    release(batch.buffer);
    return toBatch(takeTable(table, kept));
  });
}
