// Rows with their values side by side, so that any run of them can be appended to any other.
//
// A value is a byte that is 0 for a null, and then its 8-byte slot, or the 32-bit length and the bytes of its text.
// `columns` describes each column in three 32-bit words: valid, offsets and data.

import { valueLength } from "./dictionary";
import { allocate, append, i64At, put, setI64, setU32, u32At } from "./memory";

const COLUMN_BYTES: usize = 12;
/** Keeps what `append` overruns out of the next partition. */
const GAP: u32 = 16;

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
    const offsets = u32At(column, 1);
    for (let row: u32 = 0; row < rows; row++) {
      const target = u32At(targets, row);
      if (target < partitions) {
        setU32(ends, target, u32At(ends, target) + valueLength(offsets, row) + (offsets ? 5 : 1));
      }
    }
  }
  let total: u32 = 0;
  for (let partition: u32 = 0; partition < partitions; partition++) {
    setU32(starts, partition, total);
    total += u32At(ends, partition) + GAP;
    setU32(ends, partition, u32At(starts, partition));
  }
  const packed = allocate(total);
  for (let row: u32 = 0; row < rows; row++) {
    const target = u32At(targets, row);
    if (target == partitions) continue;
    let out = packed + u32At(ends, target);
    for (let column = columns; column < columnsEnd; column += COLUMN_BYTES) {
      const offsets = u32At(column, 1);
      out = put(out, load<u8>(u32At(column, 0) + row));
      if (offsets) {
        const length = valueLength(offsets, row);
        store<u32>(out, length);
        out = append(out + 4, u32At(column, 2) + u32At(offsets, row), length);
      } else {
        store<i64>(out, i64At(u32At(column, 2), row));
        out += 8;
      }
    }
    setU32(ends, target, out - packed);
  }
  return packed;
}

/**
 * Fills the cells of page-decode.ts, and returns the address after the rows. Here a column's three words are its valid,
 * whether it is text, and its cells.
 */
export function unpackRows(at: usize, columns: usize, count: u32, rows: u32): usize {
  for (let row: u32 = 0; row < rows; row++) {
    for (let column = columns; column < columns + count * COLUMN_BYTES; column += COLUMN_BYTES) {
      store<u8>(u32At(column, 0) + row, load<u8>(at++));
      if (u32At(column, 1)) {
        const length = load<u32>(at);
        setI64(u32At(column, 2), row, <i64> (at + 4) | <i64> length << 32);
        at += 4 + length;
      } else {
        setI64(u32At(column, 2), row, load<i64>(at));
        at += 8;
      }
    }
  }
  return at;
}
