// What the kernel knows of each code point. The host fills the table as code points are met, since filling all of it
// would take longer than most queries do. See src/formats/text/code-points.ts.
//
// An entry is 32 bits: the folded code point, then the flags. It is 0 until it is described.

import { allocate, setU32, u32At } from "./memory";
import { sequenceLength } from "./utf8";

export const FOLDED: u32 = 0x1fffff;
/** A letter, a mark or a digit. */
export const LETTER: u32 = 1 << 21;
/** Of a script that puts no spaces between words. */
export const UNSPACED: u32 = 1 << 22;
/** Part of a word, to the index. */
export const INDEXED: u32 = 1 << 23;
const KNOWN: u32 = 1 << 24;

const table = memory.data(0x110000 * 4);

/** Where the code point that `readCodePoint` last gave ends. */
export let codePointEnd: usize = 0;

/** Bytes that are not UTF-8 read as U+0000. */
export function readCodePoint(at: usize): u32 {
  let code = <u32> load<u8>(at);
  codePointEnd = at + 1;
  if (code < 0x80) return code;
  const length = sequenceLength(at);
  if (length < 0) return 0;
  code &= 0x7f >> length;
  for (let index = 1; index < length; index++) code = code << 6 | load<u8>(at + index) & 0x3f;
  codePointEnd = at + length;
  return code;
}

export function entryOf(code: u32): u32 {
  return u32At(table, code);
}

export function describeCodePoint(code: u32, entry: u32): void {
  setU32(table, code, entry | KNOWN);
}

/** Appends to the heap each code point beyond ASCII that has no entry yet, 16 bytes apart. Returns how many. */
export function listUndescribed(at: usize, end: usize): u32 {
  let count: u32 = 0;
  while (at < end) {
    const merged = v128.or(v128.or(v128.load(at), v128.load(at, 16)), v128.or(v128.load(at, 32), v128.load(at, 48)));
    if (!i8x16.bitmask(merged)) {
      at += 64;
      continue;
    }
    while (!i8x16.bitmask(v128.load(at))) at += 16;
    const beyondAscii = i8x16.bitmask(v128.load(at));
    at += ctz(beyondAscii);
    if (at >= end) break;
    const code = readCodePoint(at);
    at = codePointEnd;
    if (entryOf(code)) continue;
    describeCodePoint(code, code);
    store<u32>(allocate(4), code);
    count++;
  }
  return count;
}
