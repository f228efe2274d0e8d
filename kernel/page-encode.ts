// The plain and dictionary encodings. Each function writes at `out` and returns the address after what it wrote.

import { valueLength, valueStart } from "./dictionary";
import { append, i64At, put, setI64 } from "./memory";

/** Shorter runs of one value stay among the bit-packed groups, where they break no stride that zstd could use. */
const MIN_RUN: u32 = 24;

/** One group of eight 64-bit values. */
const packing = memory.data(8 * 8, 8);

function putVarint(out: usize, value: u64): usize {
  for (; value >= 0x80; value >>= 7) out = put(out, <u32> value | 0x80);
  return put(out, <u32> value);
}

/** Packs `count` 64-bit values, a multiple of 8, lowest bit first. */
function packBits(out: usize, values: usize, count: u32, width: u32): usize {
  let pending: u64 = 0;
  let filled: u32 = 0;
  for (let index: u32 = 0; index < count; index++) {
    const value = <u64> i64At(values, index);
    pending |= value << filled;
    filled += width;
    if (filled >= 64) {
      store<u64>(out, pending);
      out += 8;
      filled -= 64;
      pending = filled ? value >> (width - filled) : 0;
    }
  }
  store<u64>(out, pending);
  return out + (filled >> 3);
}

function element<T>(values: usize, index: u32): u32 {
  return <u32> load<T>(values + index * sizeof<T>());
}

function runLength<T>(values: usize, start: u32, end: u32): u32 {
  let index = start + 1;
  while (index < end && element<T>(values, index) == element<T>(values, start)) index++;
  return index - start;
}

function packGroups<T>(out: usize, values: usize, start: u32, end: u32, width: u32): usize {
  for (; start < end; start += 8) {
    for (let index: u32 = 0; index < 8; index++) {
      setI64(packing, index, start + index < end ? element<T>(values, start + index) : 0);
    }
    out = packBits(out, packing, 8, width);
  }
  return out;
}

/** The hybrid of run lengths and bit-packed groups of eight. */
function putHybrid<T>(out: usize, values: usize, count: u32, width: u32): usize {
  let start: u32 = 0;
  while (start < count) {
    let end = start;
    while (end < count && runLength<T>(values, end, min(end + MIN_RUN, count)) < MIN_RUN) end += 8;
    if (end > start) {
      out = packGroups<T>(putVarint(out, (end - start) >> 3 << 1 | 1), values, start, min(end, count), width);
    } else {
      end += runLength<T>(values, start, count);
      out = putVarint(out, (end - start) << 1);
      store<u32>(out, element<T>(values, start));
      out += (width + 7) >> 3;
    }
    start = end;
  }
  return out;
}

export function putDefinitionLevels(out: usize, valid: usize, rows: u32): usize {
  const end = putHybrid<u8>(out + 4, valid, rows, 1);
  store<u32>(out, <u32> (end - out - 4));
  return end;
}

export function putDictionaryCodes(out: usize, codes: usize, count: u32, width: u32): usize {
  return putHybrid<u32>(put(out, width), codes, count, width);
}

/** PLAIN for text, and for numbers of `slotBytes` bytes. */
export function putPlain(out: usize, valid: usize, offsets: usize, data: usize, rows: u32, slotBytes: u32): usize {
  for (let row: u32 = 0; row < rows; row++) {
    if (!load<u8>(valid + row)) continue;
    const length = offsets ? valueLength(offsets, row) : slotBytes;
    store<u32>(out, length);
    out = append(offsets ? out + 4 : out, valueStart(offsets, data, row), length);
  }
  return out;
}

export function putPlainBooleans(out: usize, valid: usize, slots: usize, rows: u32): usize {
  memory.fill(out, 0, (rows + 7) >> 3);
  let count: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    if (!load<u8>(valid + row)) continue;
    const byte = out + (count >> 3);
    store<u8>(byte, load<u8>(byte) | <u32> i64At(slots, row) << (count++ & 7));
  }
  return out + ((count + 7) >> 3);
}
