// Streams of bits, the lowest first, and the two codes of the index: Elias's gamma for a count, and Moffat and
// Stuiver's interpolative code for a rising list. The latter is short for clusters, as a thread's blocks are.

import { setU32, u32At } from "./memory";

let start: usize = 0;
let position: u64 = 0;
let limit: u64 = 0;

export function startWriting(out: usize): void {
  start = out;
  position = 0;
  store<u8>(out, 0);
}

export function endOfWriting(): usize {
  return start + <usize> ((position + 7) >> 3);
}

/** `width` is at most 33. */
export function putBits(value: u64, width: u64): void {
  const at = start + <usize> (position >> 3);
  store<u64>(at, <u64> load<u8>(at) | value << (position & 7));
  position += width;
}

export function startReading(at: usize, length: u32): void {
  start = at;
  position = 0;
  limit = <u64> length << 3;
}

/** Past the end every bit reads as 0, so one look afterwards is enough. */
export function hasOverrun(): bool {
  return position > limit;
}

function peekBits(): u64 {
  return position < limit ? load<u64>(start + <usize> (position >> 3)) >> (position & 7) : 0;
}

export function takeBits(width: u64): u64 {
  const value = peekBits() & ((<u64> 1 << width) - 1);
  position += width;
  return value;
}

/** For a number from 1 up. */
export function putGamma(value: u32): void {
  const width = <u64> (31 - clz(value));
  putBits(<u64> 1 << width, width + 1);
  putBits(<u64> value ^ <u64> 1 << width, width);
}

export function takeGamma(): u64 {
  const width = min<u64>(ctz(peekBits()), 32);
  position += width + 1;
  return <u64> 1 << width | takeBits(width);
}

/** A number below `range`, which is 2 or more. Where that is no power of two, the low numbers save a bit. */
function putBelow(value: u64, range: u64): void {
  const width = 63 - clz(range - 1);
  const shortCodes = (<u64> 2 << width) - range;
  const long = value + shortCodes;
  const isShort = value < shortCodes;
  putBits(select<u64>(value, long >> 1 | (long & 1) << width, isShort), width + u64(!isShort));
}

function takeBelow(range: u64): u64 {
  const width = 63 - clz(range - 1);
  const shortCodes = (<u64> 2 << width) - range;
  const bits = peekBits();
  const head = bits & ((<u64> 1 << width) - 1);
  const isShort = head < shortCodes;
  position += width + u64(!isShort);
  return select<u64>(head, (head << 1 | bits >> width & 1) - shortCodes, isShort);
}

/** `count` rising 32-bit numbers, from `low` up to but not including `high`. The middle one goes first. */
export function putRising(list: usize, count: u32, low: u64, high: u64): void {
  while (count && <u64> count < high - low) {
    const middle = count >> 1;
    const value = <u64> u32At(list, middle);
    putBelow(value - low - middle, high - low - count + 1);
    if (middle) putRising(list, middle, low, value);
    list += (middle + 1) << 2;
    count -= middle + 1;
    low = value + 1;
  }
}

/** `count` must not be more than fit between the bounds. Whatever the bits, the list then rises within them. */
export function takeRising(list: usize, count: u32, low: u64, high: u64): void {
  while (count && <u64> count < high - low) {
    const middle = count >> 1;
    const value = low + middle + takeBelow(high - low - count + 1);
    setU32(list, middle, <u32> value);
    if (middle) takeRising(list, middle, low, value);
    list += (middle + 1) << 2;
    count -= middle + 1;
    low = value + 1;
  }
  for (let index: u32 = 0; index < count; index++) setU32(list, index, <u32> low + index);
}
