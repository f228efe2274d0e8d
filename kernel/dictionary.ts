// A column's distinct values, min and max. Text has `offsets`; where that is 0, `data` is 8-byte slots.

import { allocate, allocateZeroed, append, commonPrefix, i64At, rewind, setI64, setU32, u32At } from "./memory";

export const GOLDEN: u64 = <u64> 0x9e3779b9 << 32 | 0x7f4a7c15;

export function valueStart(offsets: usize, data: usize, row: u32): usize {
  return data + (offsets ? u32At(offsets, row) : row << 3);
}

export function valueLength(offsets: usize, row: u32): u32 {
  return offsets ? u32At(offsets, row + 1) - u32At(offsets, row) : 8;
}

/** A column that is nearly all distinct this far in, as ids are, is not worth numbering to the limit. */
const TRIAL_ROWS: u32 = 8192;

/** `count` is below 8. */
export function firstBytes(bytes: u64, count: u32): u64 {
  return bytes & ((<u64> 1 << <u64> (count << 3)) - 1);
}

/** Bits set in `ignored` make no difference. Stored indexes depend on this hash, so it must never change. */
export function hash64(at: usize, length: u32, ignored: u64): u64 {
  let state = <u64> length;
  for (; length >= 8; length -= 8, at += 8) state = rotl((state ^ (load<u64>(at) | ignored)) * GOLDEN, 29);
  return (state ^ firstBytes(load<u64>(at) | ignored, length)) * GOLDEN;
}

export function hash(at: usize, length: u32, ignored: u64): u32 {
  return <u32> (hash64(at, length, ignored) >> 32);
}

/**
 * Numbers the distinct values in order of appearance. `codes` gets the number of each non-null value, and
 * `firstRows` the row where each number first stands. Returns how many there are, or -1 past either limit.
 */
export function numberValues(
  valid: usize,
  offsets: usize,
  data: usize,
  rows: u32,
  maxDistinct: u32,
  maxBytes: u32,
  codes: usize,
  firstRows: usize,
): i32 {
  const shift = clz(maxDistinct | 1) - 1;
  const mask = <u32> -1 >> shift;
  // A slot holds a code plus one.
  const table = allocateZeroed((mask + 1) << 2);
  let distinct: u32 = 0;
  let bytes: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    if (!load<u8>(valid + row)) continue;
    const start = valueStart(offsets, data, row);
    const length = valueLength(offsets, row);
    let slot = hash(start, length, 0) >> shift;
    let found = u32At(table, slot);
    for (; found; slot = (slot + 1) & mask, found = u32At(table, slot)) {
      const other = u32At(firstRows, found - 1);
      if (valueLength(offsets, other) != length) continue;
      if (commonPrefix(start, valueStart(offsets, data, other), length) == length) break;
    }
    if (!found) {
      bytes += length;
      if (distinct == maxDistinct || bytes > maxBytes) return -1;
      if (distinct == TRIAL_ROWS && row < TRIAL_ROWS / 8 * 9 && maxDistinct < rows) return -1;
      setU32(firstRows, distinct, row);
      setU32(table, slot, found = ++distinct);
    }
    store<u32>(codes, found - 1);
    codes += 4;
  }
  rewind(table);
  return distinct;
}

function sortsBefore(offsets: usize, data: usize, a: u32, b: u32): bool {
  const first = data + u32At(offsets, a);
  const second = data + u32At(offsets, b);
  const shorter = min(valueLength(offsets, a), valueLength(offsets, b));
  const same = commonPrefix(first, second, shorter);
  return same < shorter ? load<u8>(first + same) < load<u8>(second + same) : shorter < valueLength(offsets, b);
}

export function countValid(valid: usize, rows: u32): u32 {
  let count: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) count += load<u8>(valid + row);
  return count;
}

/** The first eight bytes of text, or a slot, as an unsigned number that sorts as the value does. */
function sortKey(offsets: usize, data: usize, row: u32): u64 {
  const bytes = load<u64>(valueStart(offsets, data, row));
  if (!offsets) return bytes ^ <u64> i64.MIN_VALUE;
  const length = valueLength(offsets, row);
  return bswap<u64>(length < 8 ? firstBytes(bytes, length) : bytes);
}

/** Stores the rows of the min and the max in `found`. There must be one that is not null. */
export function findMinMax(valid: usize, offsets: usize, data: usize, rows: u32, found: usize): void {
  let minRow: u32 = 0;
  while (!load<u8>(valid + minRow)) minRow++;
  let maxRow = minRow;
  let minKey = sortKey(offsets, data, minRow);
  let maxKey = minKey;
  for (let row = minRow + 1; row < rows; row++) {
    if (!load<u8>(valid + row)) continue;
    const key = sortKey(offsets, data, row);
    if (key > maxKey || key == maxKey && offsets && sortsBefore(offsets, data, maxRow, row)) {
      maxRow = row;
      maxKey = key;
    } else if (key < minKey || key == minKey && offsets && sortsBefore(offsets, data, row, minRow)) {
      minRow = row;
      minKey = key;
    }
  }
  setU32(found, 0, minRow);
  setU32(found, 1, maxRow);
}

/** Copies the listed rows into a new column, and returns the address of its data. */
export function takeRows(
  valid: usize,
  offsets: usize,
  data: usize,
  chosen: usize,
  count: u32,
  outValid: usize,
  outOffsets: usize,
): usize {
  let bytes: usize = 0;
  for (let index: u32 = 0; index < count; index++) bytes += valueLength(offsets, u32At(chosen, index));
  const outData = allocate(bytes);
  let out = outData;
  if (offsets) setU32(outOffsets, 0, 0);
  for (let index: u32 = 0; index < count; index++) {
    const row = u32At(chosen, index);
    store<u8>(outValid + index, load<u8>(valid + row));
    if (offsets) {
      out = append(out, data + u32At(offsets, row), valueLength(offsets, row));
      setU32(outOffsets, index + 1, out - outData);
    } else setI64(outData, index, i64At(data, row));
  }
  return outData;
}
