// Snappy's raw format. hyparquet's decoder takes a literal's length as signed, and loops for ever on a negative one.

import { append } from "./memory";

const LITERAL = 0;
const SHORT_COPY = 1;
/** A literal's tag holds its length up to this, and past it the number of bytes that do. */
const LONGEST_IN_TAG: u32 = 60;
const VECTOR_BYTES: usize = 16;

function littleEndian(at: usize, bytes: u32): u32 {
  return load<u32>(at) & u32.MAX_VALUE >> 32 - bytes * 8;
}

/** False unless the `length` bytes at `at` make exactly `size` bytes. May overwrite a vector's worth past those. */
export function unpackSnappy(at: usize, length: usize, start: usize, size: usize): bool {
  const end = at + length;
  let out = start;
  // The size comes first, as a varint, and the page header has given it already.
  while (at < end && load<u8>(at++) & 0x80);
  while (at < end) {
    const tag = <u32> load<u8>(at++);
    const kind = tag & 3;
    const room = <u64> (start + size - out);
    let count = <u64> (tag >> 2) + 1;
    if (kind == LITERAL) {
      if (count > LONGEST_IN_TAG) {
        const bytes = <u32> count - LONGEST_IN_TAG;
        count = <u64> littleEndian(at, bytes) + 1;
        at += bytes;
      }
      if (count > room || <u64> at + count > <u64> end) return false;
      out = append(out, at, <usize> count);
      at += <usize> count;
      continue;
    }
    const bytes: u32 = 1 << kind - 1;
    let distance = <usize> littleEndian(at, bytes);
    at += bytes;
    if (kind == SHORT_COPY) {
      count = (tag >> 2 & 7) + 4;
      distance |= tag >> 5 << 8;
    }
    if (count > room || !distance || distance > out - start) return false;
    if (distance >= VECTOR_BYTES) out = append(out, out - distance, <usize> count);
    else for (; count; count--, out++) store<u8>(out, load<u8>(out - distance));
  }
  return at == end && out == start + size;
}
