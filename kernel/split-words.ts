// Cuts text into the words of the index: runs of the letters that it knows, folded, and any other code point beyond
// ASCII on its own, as it stands.

import { alphanumerics, CASE_BIT, NEWLINE } from "./ascii";
import { codePointEnd, entryOf, FOLDED, INDEXED, readCodePoint } from "./code-points";
import { allocate, put, rewind, setU32, u32At } from "./memory";
import { putCodePoint } from "./utf8";

/** Two bytes on their own become four. */
const MAX_GROWTH: usize = 2;

function splitText(out: usize, at: usize, end: usize): usize {
  while (at < end) {
    const bytes = v128.load(at);
    v128.store(out, v128.bitselect(v128.or(bytes, i8x16.splat(CASE_BIT)), i8x16.splat(NEWLINE), alphanumerics(bytes)));
    const ascii = min<usize>(ctz(i8x16.bitmask(bytes) | 0x10000), end - at);
    at += ascii;
    out += ascii;
    if (ascii == 16 || at == end) continue;
    const code = readCodePoint(at);
    at = codePointEnd;
    if (entryOf(code) & INDEXED) out = putCodePoint(out, entryOf(code) & FOLDED);
    else out = code ? put(putCodePoint(put(out, NEWLINE), code), NEWLINE) : put(out, NEWLINE);
  }
  return put(out, NEWLINE);
}

/** Appends the words of some rows to the heap, each before at least one newline, and returns where they end. */
export function splitWords(offsets: usize, data: usize, from: u32, to: u32): usize {
  let out = allocate((u32At(offsets, to) - u32At(offsets, from)) * MAX_GROWTH + (to - from) * 4);
  for (let row = from; row < to; row++) {
    out = splitText(out, data + u32At(offsets, row), data + u32At(offsets, row + 1));
  }
  rewind(out);
  return out;
}

/** Fills the offsets that make each line a row, its newline included, and returns how many there are. */
export function splitLines(data: usize, length: u32, offsets: usize): u32 {
  let rows: u32 = 0;
  setU32(offsets, 0, 0);
  for (let done: u32 = 0; done < length; done++) {
    setU32(offsets, rows + 1, done + 1);
    rows += u32(load<u8>(data + done) == NEWLINE);
  }
  return rows;
}
