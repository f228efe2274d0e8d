// Sorts rows by keys of bytes, in which any list of columns, each rising or falling, compares as plain bytes do.
//
// A null is the byte 255, and so comes last either way. A whole number is a byte for its sign and length, then its
// bytes. Text is a 0, its bytes with 0 and 1 escaped, and a 0. `columns` is as in packed-rows.ts, with the flags below.

import { lowerCase } from "./ascii";
import { firstBytes, valueLength } from "./dictionary";
import { allocate, commonPrefix, i64At, put, rewind, setU32, u32At } from "./memory";
import { COLUMN_BYTES } from "./packed-rows";

const FALLING = 1;
const DOUBLE = 2;
const ANY_CASE = 4;

const PRESENT = 1;
const NULL: u32 = 0xff;
const ENTRY_BYTES: usize = 16;

function putInteger(out: usize, value: i64): usize {
  const length = (71 - <u32> clz(value < 0 ? ~value : value)) >> 3;
  out = put(out, value < 0 ? 0x7f - length : 0x80 + length);
  store<u64>(out, bswap<u64>(value << <i64> (64 - (length << 3))));
  return out + length;
}

function putText(out: usize, at: usize, end: usize, flags: u32): usize {
  const flip: u32 = flags & FALLING ? 0xff : 0;
  out = put(out, 0);
  for (; at < end; at++) {
    const byte = <u32> load<u8>(at);
    if (byte < 2) out = put(put(out, 1 ^ flip), byte + 1 ^ flip);
    else out = put(out, (flags & ANY_CASE ? lowerCase(byte) : byte) ^ flip);
  }
  return put(out, flip);
}

function putKey(out: usize, column: usize, row: u32): usize {
  if (load<u8>(u32At(column, 0) + row) != PRESENT) return put(out, NULL);
  const offsets = u32At(column, 1);
  const data = u32At(column, 2);
  const flags = u32At(column, 3);
  if (offsets) return putText(out, data + u32At(offsets, row), data + u32At(offsets, row + 1), flags);
  let value = i64At(data, row);
  // The bits of a negative double fall as it rises.
  if (flags & DOUBLE && value < 0) value = i64.MIN_VALUE - value;
  return putInteger(out, flags & FALLING ? ~value : value);
}

/** Fills `offsets` and returns the address of the keys. `groupLengths` gets the bytes of the first `groupColumns`. */
export function makeSortKeys(
  columns: usize,
  count: u32,
  groupColumns: u32,
  rows: u32,
  offsets: usize,
  groupLengths: usize,
): usize {
  let room = <usize> rows * count * 9;
  for (let place: u32 = 0; place < count; place++) {
    const textOffsets = u32At(columns + place * COLUMN_BYTES, 1);
    if (textOffsets) room += u32At(textOffsets, rows) << 1;
  }
  const keys = allocate(room);
  let out = keys;
  setU32(offsets, 0, 0);
  for (let row: u32 = 0; row < rows; row++) {
    const start = out;
    store<i64>(groupLengths + (row << 3), 0);
    for (let place: u32 = 0; place < count; place++) {
      out = putKey(out, columns + place * COLUMN_BYTES, row);
      if (place < groupColumns) store<i64>(groupLengths + (row << 3), out - start);
    }
    setU32(offsets, row + 1, out - keys);
  }
  rewind(out);
  return keys;
}

function sortsBefore(first: usize, firstLength: u32, second: usize, secondLength: u32): bool {
  const shorter = min(firstLength, secondLength);
  const same = commonPrefix(first, second, shorter);
  return same < shorter ? load<u8>(first + same) < load<u8>(second + same) : firstLength < secondLength;
}

/** An entry is twelve bytes of its key as two numbers, of 64 and 32 bits, and then its row. */
function entrySortsBefore(a: usize, b: usize): u32 {
  return u32(load<u64>(a) < load<u64>(b)) | u32(load<u64>(a) == load<u64>(b)) & u32(load<u32>(a, 8) < load<u32>(b, 8));
}

function leadingBytes(at: usize, length: i32): u64 {
  return bswap<u64>(length < 8 ? firstBytes(load<u64>(at), max(length, 0)) : load<u64>(at));
}

function mergeSort(entries: usize, spare: usize, bytes: usize): void {
  let from = entries;
  let to = spare;
  for (let run = ENTRY_BYTES; run < bytes; run <<= 1) {
    for (let start: usize = 0; start < bytes; start += run << 1) {
      const middle = from + min(start + run, bytes);
      const end = from + min(start + (run << 1), bytes);
      let left = from + start;
      let right = middle;
      let out = to + start;
      for (; left < middle && right < end; out += ENTRY_BYTES) {
        const takesRight = entrySortsBefore(right, left);
        v128.store(out, v128.load(select<usize>(right, left, takesRight)));
        right += takesRight * ENTRY_BYTES;
        left += (takesRight ^ 1) * ENTRY_BYTES;
      }
      for (; left < middle; left += ENTRY_BYTES, out += ENTRY_BYTES) v128.store(out, v128.load(left));
      for (; right < end; right += ENTRY_BYTES, out += ENTRY_BYTES) v128.store(out, v128.load(right));
    }
    const merged = to;
    to = from;
    from = merged;
  }
  for (let done: usize = 0; from != entries && done < bytes; done += ENTRY_BYTES) {
    v128.store(entries + done, v128.load(from + done));
  }
}

/** Sorts entries whose keys are alike up to `depth`: by the first twelve bytes that can differ, and then each tie. */
function sortFrom(offsets: usize, data: usize, entries: usize, end: usize, spare: usize, depth: u32): void {
  const first = load<u32>(entries, 12);
  const firstLength = valueLength(offsets, first);
  if (firstLength <= depth) return;
  let shared = firstLength - depth;
  for (let entry = entries + ENTRY_BYTES; entry < end && shared; entry += ENTRY_BYTES) {
    shared = commonPrefix(
      data + u32At(offsets, first) + depth,
      data + u32At(offsets, load<u32>(entry, 12)) + depth,
      shared,
    );
  }
  depth += shared;
  for (let entry = entries; entry < end; entry += ENTRY_BYTES) {
    const key = data + u32At(offsets, load<u32>(entry, 12)) + depth;
    const length = <i32> (valueLength(offsets, load<u32>(entry, 12)) - depth);
    store<u64>(entry, leadingBytes(key, length));
    store<u32>(entry, <u32> (leadingBytes(key + 8, length - 8) >> 32), 8);
  }
  mergeSort(entries, spare, end - entries);
  for (let start = entries, next = start; start < end; start = next) {
    do next += ENTRY_BYTES; while (next < end && !entrySortsBefore(start, next));
    if (next - start > ENTRY_BYTES) sortFrom(offsets, data, start, next, spare, depth + 12);
  }
}

/** Lists the rows in the order of their keys. No key is the start of a longer one. */
export function sortByKeys(offsets: usize, data: usize, rows: u32, order: usize): void {
  const entries = allocate(rows * ENTRY_BYTES);
  const spare = allocate(rows * ENTRY_BYTES);
  for (let row: u32 = 0; row < rows; row++) store<u32>(entries + row * ENTRY_BYTES, row, 12);
  if (rows) sortFrom(offsets, data, entries, entries + rows * ENTRY_BYTES, spare, 0);
  for (let row: u32 = 0; row < rows; row++) setU32(order, row, load<u32>(entries + row * ENTRY_BYTES, 12));
  rewind(entries);
}

/** Keeps the first `take` rows of each group in a sorted `order`, and returns how many that leaves. */
export function keepFirstOfGroups(
  offsets: usize,
  data: usize,
  groupLengths: usize,
  order: usize,
  rows: u32,
  take: u32,
): u32 {
  let kept: u32 = 0;
  for (let place: u32 = 0, previous: usize = 0, inGroup: u32 = 0; place < rows; place++) {
    const row = u32At(order, place);
    const key = data + u32At(offsets, row);
    const length = <u32> i64At(groupLengths, row);
    inGroup = previous && commonPrefix(key, previous, length) == length ? inGroup + 1 : 0;
    previous = key;
    if (inGroup < take) setU32(order, kept++, row);
  }
  return kept;
}

/** `targets` gets, for each key, how many of the sorted bounds are not after it. */
export function rangesOfKeys(
  offsets: usize,
  data: usize,
  rows: u32,
  boundOffsets: usize,
  boundData: usize,
  bounds: u32,
  targets: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    const key = data + u32At(offsets, row);
    let low: u32 = 0;
    for (let high = bounds; low < high;) {
      const middle = (low + high) >> 1;
      const bound = boundData + u32At(boundOffsets, middle);
      if (sortsBefore(key, valueLength(offsets, row), bound, valueLength(boundOffsets, middle))) high = middle;
      else low = middle + 1;
    }
    setU32(targets, row, low);
  }
}
