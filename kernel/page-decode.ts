// Reads Parquet's value encodings into 8-byte cells: a number, or a text's address with its length in the high half.
// Each `read` returns the address after what it read, or 0 when the data would pass `end` or makes no sense.

import { allocate, append, i64At, setI64, setU32, u32At } from "./memory";

/** Where the last varint ended. */
let after: usize = 0;

function readVarint(at: usize): u64 {
  let value: u64 = 0;
  let shift: u64 = 0;
  do {
    value |= <u64> (load<u8>(at) & 0x7f) << shift;
    shift += 7;
  } while (load<u8>(at++) & 0x80 && shift < 70);
  after = at;
  return value;
}

function readZigzag(at: usize): i64 {
  const value = readVarint(at);
  return <i64> (value >> 1 ^ -(value & 1));
}

function textCell(start: usize, length: u32): i64 {
  return <i64> start | <i64> length << 32;
}

export function readBits(at: usize, end: usize, width: u32, count: u32, cells: usize): usize {
  const bytes = (<u64> count * width + 7) >> 3;
  if (width > 64 || <u64> at + bytes > <u64> end) return 0;
  const mask = width == 64 ? u64.MAX_VALUE : (<u64> 1 << width) - 1;
  for (let index: u32 = 0, bit: u32 = 0; index < count; index++, bit += width) {
    let word = load<u64>(at + (bit >> 3)) >> (bit & 7);
    if ((bit & 7) + width > 64) word |= <u64> load<u8>(at + (bit >> 3), 8) << (64 - (bit & 7));
    setI64(cells, index, word & mask);
  }
  return at + <usize> bytes;
}

/** The hybrid of run lengths and bit-packed groups. */
export function readHybrid(at: usize, end: usize, width: u32, count: u32, cells: usize): usize {
  if (width > 32) return 0;
  for (let done: u32 = 0; done < count;) {
    if (!at || at >= end) return 0;
    const header = <u64> <u32> readVarint(at);
    const length = <u32> min<u64>(header & 1 ? header >> 1 << 3 : header >> 1, count - done);
    if (header & 1) at = readBits(after, end, width, length, cells + (done << 3));
    else {
      const value = <u64> load<u32>(after) & ((<u64> 1 << width) - 1);
      for (let index = done; index < done + length; index++) setI64(cells, index, value);
      at = after + ((width + 7) >> 3);
    }
    done += length;
  }
  return at > end ? 0 : at;
}

/** DELTA_BINARY_PACKED. */
export function readDeltas(at: usize, end: usize, count: u32, cells: usize): usize {
  const blockSize = <u32> readVarint(at);
  const miniblocks = <u32> readVarint(after);
  if (readVarint(after) != <u64> count || !miniblocks || blockSize < miniblocks) return 0;
  const miniblock = blockSize / miniblocks;
  let value = readZigzag(after);
  at = after;
  if (count) setI64(cells, 0, value);
  for (let done: u32 = 1; done < count;) {
    const minDelta = readZigzag(at);
    const widths = after;
    if (<u64> widths + miniblocks > <u64> end) return 0;
    at = widths + miniblocks;
    for (let index: u32 = 0; index < miniblocks && done < count; index++) {
      const width = <u32> load<u8>(widths + index);
      const stop = done + min(miniblock, count - done);
      const next = <u64> at + (<u64> miniblock * width >> 3);
      if (!readBits(at, end, width, stop - done, cells + (done << 3))) return 0;
      for (; done < stop; done++) setI64(cells, done, value += minDelta + i64At(cells, done));
      at = <usize> min<u64>(next, end);
    }
  }
  return at > end ? 0 : at;
}

/** Each length is found through the one before, so the processor cannot fetch ahead by itself. */
const FETCH_AHEAD: usize = 1024;
/** It only keeps those loads from being dropped. */
export let fetched: u32 = 0;

export function readPlainText(at: usize, end: usize, count: u32, cells: usize): usize {
  const hasLongValues = end - at > count << 5;
  for (let index: u32 = 0; index < count; index++) {
    if (hasLongValues && at + FETCH_AHEAD + 256 < end) {
      const ahead = at + FETCH_AHEAD;
      fetched += load<u8>(ahead) + load<u8>(ahead, 64) + load<u8>(ahead, 128) + load<u8>(ahead, 192);
    }
    const length = load<u32>(at);
    if (<u64> at + 4 + length > <u64> end) return 0;
    setI64(cells, index, textCell(at + 4, length));
    at += 4 + length;
  }
  return at;
}

/** PLAIN, for byte strings that all have one length. */
export function readFixedBytes(at: usize, end: usize, length: u32, count: u32, cells: usize): usize {
  if (<u64> at + <u64> length * count > <u64> end) return 0;
  for (let index: u32 = 0; index < count; index++, at += length) setI64(cells, index, textCell(at, length));
  return at;
}

/** Turns BYTE_STREAM_SPLIT, which has every value's first byte and then every second, into PLAIN at `out`. */
export function joinStreams(at: usize, valueBytes: u32, count: u32, out: usize): void {
  for (let stream: u32 = 0; stream < valueBytes; stream++) {
    for (let index: u32 = 0; index < count; index++) store<u8>(out + index * valueBytes + stream, load<u8>(at++));
  }
}

/** DELTA_LENGTH_BYTE_ARRAY. */
export function readLengthsThenText(at: usize, end: usize, count: u32, cells: usize): usize {
  at = readDeltas(at, end, count, cells);
  for (let index: u32 = 0; at && index < count; index++) {
    const length = <u32> i64At(cells, index);
    if (length > end - at) return 0;
    setI64(cells, index, textCell(at, length));
    at += length;
  }
  return at;
}

/** DELTA_BYTE_ARRAY. */
export function readSuffixes(at: usize, end: usize, count: u32, cells: usize): usize {
  const prefixes = allocate(count << 3);
  at = readDeltas(at, end, count, prefixes);
  at = at ? readLengthsThenText(at, end, count, cells) : 0;
  let bytes: u64 = 0;
  for (let index: u32 = 0, before: u32 = 0; at && index < count; index++) {
    if (u32At(prefixes, index * 2) > before) return 0;
    bytes += before = u32At(prefixes, index * 2) + u32At(cells, index * 2 + 1);
  }
  if (!at || bytes > <u64> i32.MAX_VALUE) return 0;
  let out = allocate(<usize> bytes);
  for (let index: u32 = 0, previous = out; index < count; index++) {
    const start = out;
    out = append(
      append(out, previous, u32At(prefixes, index * 2)),
      u32At(cells, index * 2),
      u32At(cells, index * 2 + 1),
    );
    setI64(cells, index, textCell(start, <u32> (out - start)));
    previous = start;
  }
  return at;
}

/** Replaces codes by their dictionary's cells. */
export function lookUpCodes(cells: usize, count: u32, dictionary: usize, size: u32): bool {
  for (let index: u32 = 0; index < count; index++) {
    if (<u64> i64At(cells, index) >= <u64> size) return false;
    setI64(cells, index, i64At(dictionary, <u32> i64At(cells, index)));
  }
  return true;
}

/** Definition levels to a byte a row, by way of `scratch`. Returns how many rows have a value, or -1. */
export function readValid(at: usize, end: usize, rows: u32, scratch: usize, valid: usize): i32 {
  // Most pages have no null, which is one run of ones.
  if (readVarint(at) == <u64> rows << 1 && after < end && load<u8>(after) == 1) {
    memory.fill(valid, 1, rows);
    return rows;
  }
  if (!readHybrid(at, end, 1, rows, scratch)) return -1;
  let present = 0;
  for (let row: u32 = 0; row < rows; row++) {
    store<u8>(valid + row, i64At(scratch, row));
    present += <i32> i64At(scratch, row);
  }
  return present;
}

/** Moves the first `present` cells apart, each to its row, and zeroes the nulls'. */
export function spreadCells(valid: usize, rows: u32, present: u32, cells: usize): void {
  while (present < rows) {
    rows--;
    setI64(cells, rows, load<u8>(valid + rows) ? i64At(cells, --present) : 0);
  }
}

export function signExtend(cells: usize, count: u32): void {
  for (let index: u32 = 0; index < count; index++) setI64(cells, index, <i32> i64At(cells, index));
}

/** Whether every value that is not null is at least `min` and below `limit`. */
export function allWithin(valid: usize, slots: usize, rows: u32, min: i64, limit: i64): bool {
  for (let row: u32 = 0; row < rows; row++) {
    const value = i64At(slots, row);
    if ((value < min || value >= limit) && load<u8>(valid + row)) return false;
  }
  return true;
}

/** Makes a column of the chosen rows (of all, when `chosen` is 0), and returns the address of its data. */
export function gatherCells(
  valid: usize,
  cells: usize,
  chosen: usize,
  count: u32,
  outValid: usize,
  outOffsets: usize,
): usize {
  let bytes: u64 = outOffsets ? 0 : <u64> count << 3;
  for (let index: u32 = 0; outOffsets && index < count; index++) {
    bytes += u32At(cells, (chosen ? u32At(chosen, index) : index) * 2 + 1);
  }
  const data = allocate(<usize> min<u64>(bytes, u32.MAX_VALUE));
  let out = data;
  if (outOffsets) setU32(outOffsets, 0, 0);
  for (let index: u32 = 0; index < count; index++) {
    const row = chosen ? u32At(chosen, index) : index;
    store<u8>(outValid + index, load<u8>(valid + row));
    if (outOffsets) {
      out = append(out, u32At(cells, row * 2), u32At(cells, row * 2 + 1));
      setU32(outOffsets, index + 1, out - data);
    } else setI64(data, index, i64At(cells, row));
  }
  return data;
}
