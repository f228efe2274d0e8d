// Rows with their values side by side, so that any run of them can be appended to any other.
//
// A value is its `valid` byte, and then its 8-byte slot, or the 32-bit length and the bytes of its text.
// `columns` describes each column in four 32-bit words: valid, offsets, data, and flags that depend on the reader.

import { valueLength } from "./dictionary";
import { allocate, append, i64At, put, setI64, setU32, u32At } from "./memory";

export const COLUMN_BYTES: usize = 16;
/** Keeps what `append` overruns out of the next partition. */
export const GAP: u32 = 16;

export function packedLength(column: usize, row: u32): u32 {
  const offsets = u32At(column, 1);
  return offsets ? 5 + valueLength(offsets, row) : 9;
}

export function packValue(out: usize, column: usize, row: u32): usize {
  const valid = load<u8>(u32At(column, 0) + row);
  const offsets = u32At(column, 1);
  out = put(out, valid);
  if (!offsets) {
    store<i64>(out, valid ? i64At(u32At(column, 2), row) : 0);
    return out + 8;
  }
  const length = valueLength(offsets, row);
  store<u32>(out, length);
  return append(out + 4, u32At(column, 2) + u32At(offsets, row), length);
}

/** Turns each partition's size in `ends` into its start, there and in `starts`, counted from the address it returns. */
export function allocatePartitions(starts: usize, ends: usize, partitions: u32): usize {
  let total: u32 = 0;
  for (let partition: u32 = 0; partition < partitions; partition++) {
    setU32(starts, partition, total);
    total += u32At(ends, partition) + GAP;
    setU32(ends, partition, u32At(starts, partition));
  }
  return allocate(total);
}

/**
 * Packs each row into the partition that `targets` names for it, or nowhere if that is `partitions`. It returns an
 * address, and from there `starts` and `ends` bound each partition. `ends` starts as zeros.
 */
export function packRows(
  columns: usize,
  count: u32,
  rows: u32,
  targets: usize,
  partitions: u32,
  starts: usize,
  ends: usize,
): usize {
  const columnsEnd = columns + count * COLUMN_BYTES;
  for (let column = columns; column < columnsEnd; column += COLUMN_BYTES) {
    for (let row: u32 = 0; row < rows; row++) {
      const target = u32At(targets, row);
      if (target < partitions) setU32(ends, target, u32At(ends, target) + packedLength(column, row));
    }
  }
  const packed = allocatePartitions(starts, ends, partitions);
  for (let row: u32 = 0; row < rows; row++) {
    const target = u32At(targets, row);
    if (target == partitions) continue;
    let out = packed + u32At(ends, target);
    for (let column = columns; column < columnsEnd; column += COLUMN_BYTES) out = packValue(out, column, row);
    setU32(ends, target, out - packed);
  }
  return packed;
}

/**
 * Fills the cells of page-decode.ts, and returns the address after the rows, or 0 if they would pass `end`. Here a
 * column's words are its valid, whether it is text, and its cells.
 */
export function unpackRows(at: usize, end: usize, columns: usize, count: u32, rows: u32): usize {
  for (let row: u32 = 0; row < rows; row++) {
    for (let column = columns; column < columns + count * COLUMN_BYTES; column += COLUMN_BYTES) {
      store<u8>(u32At(column, 0) + row, load<u8>(at++));
      const isText = u32At(column, 1);
      const bytes = isText ? <u64> load<u32>(at) + 4 : 8;
      if (<u64> at + bytes > <u64> end) return 0;
      setI64(u32At(column, 2), row, isText ? <i64> (at + 4) | <i64> load<u32>(at) << 32 : load<i64>(at));
      at += <usize> bytes;
    }
  }
  return at;
}
