// Distinct values and extremes of a column. Text has `offsets`; where that is 0, `data` is 8-byte slots.

import { allocate, append, commonPrefix, i64At, rewind, setI64, setU32, u32At } from "./memory";

const GOLDEN: u64 = <u64> 0x9e3779b9 << 32 | 0x7f4a7c15;

export function valueStart(offsets: usize, data: usize, row: u32): usize {
  return data + (offsets ? u32At(offsets, row) : row << 3);
}

export function valueLength(offsets: usize, row: u32): u32 {
  return offsets ? u32At(offsets, row + 1) - u32At(offsets, row) : 8;
}

function hash(at: usize, length: u32): u32 {
  let state = <u64> length;
  for (; length >= 8; length -= 8, at += 8) state = rotl((state ^ load<u64>(at)) * GOLDEN, 29);
  const tail = load<u64>(at) & ((<u64> 1 << <u64> (length << 3)) - 1);
  return <u32> ((state ^ tail) * GOLDEN >> 32);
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
  const table = allocate((mask + 1) << 2);
  memory.fill(table, 0, (mask + 1) << 2);
  let distinct: u32 = 0;
  let bytes: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    if (!load<u8>(valid + row)) continue;
    const start = valueStart(offsets, data, row);
    const length = valueLength(offsets, row);
    let slot = hash(start, length) >> shift;
    let found = u32At(table, slot);
    for (; found; slot = (slot + 1) & mask, found = u32At(table, slot)) {
      const other = u32At(firstRows, found - 1);
      if (valueLength(offsets, other) != length) continue;
      if (commonPrefix(start, valueStart(offsets, data, other), length) == length) break;
    }
    if (!found) {
      bytes += length;
      if (distinct == maxDistinct || bytes > maxBytes) return -1;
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
  if (!offsets) return i64At(data, a) < i64At(data, b);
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

/** Stores the rows of the least and the greatest value in `extremes`. */
export function findExtremes(valid: usize, offsets: usize, data: usize, rows: u32, extremes: usize): void {
  let present: u32 = 0;
  let least: u32 = 0;
  let greatest: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    if (!load<u8>(valid + row)) continue;
    if (!present++) least = greatest = row;
    else if (sortsBefore(offsets, data, greatest, row)) greatest = row;
    else if (sortsBefore(offsets, data, row, least)) least = row;
  }
  setU32(extremes, 0, least);
  setU32(extremes, 1, greatest);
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
