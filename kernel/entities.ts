// The three HTML entities that dumps before 2023-04 have in place of &, < and >.

import { AMPERSAND, GREATER_THAN, LESS_THAN } from "./ascii";
import { allocate, put, setU32, u32At } from "./memory";

// As little-endian words. The last is followed by a semicolon.
const WORD_LT: u32 = 0x3b746c26;
const WORD_GT: u32 = 0x3b746726;
const WORD_AMP: u32 = 0x706d6126;
const SEMICOLON: u8 = 0x3b;

/** 0 where no entity stands at `at`. */
export function entityLength(at: usize, end: usize): usize {
  const word = load<u32>(at);
  if (word == WORD_LT || word == WORD_GT) return at + 4 <= end ? 4 : 0;
  return word == WORD_AMP && load<u8>(at, 4) == SEMICOLON && at + 5 <= end ? 5 : 0;
}

/** What the entity at `at` stands for. */
export function entityByte(at: usize): u32 {
  const word = load<u32>(at);
  return word == WORD_AMP ? AMPERSAND : word == WORD_LT ? LESS_THAN : GREATER_THAN;
}

/** Fills `outOffsets`, and returns the address of the new text. */
export function decodeEntities(offsets: usize, data: usize, rows: u32, outOffsets: usize): usize {
  const text = allocate(u32At(offsets, rows));
  let out = text;
  setU32(outOffsets, 0, 0);
  for (let row: u32 = 0; row < rows; row++) {
    const end = data + u32At(offsets, row + 1);
    for (let at = data + u32At(offsets, row); at < end;) {
      const bytes = v128.load(at);
      v128.store(out, bytes);
      const plain = min<usize>(ctz(i8x16.bitmask(i8x16.eq(bytes, i8x16.splat(AMPERSAND))) | 0x10000), end - at);
      at += plain;
      out += plain;
      if (plain == 16 || at == end) continue;
      const length = entityLength(at, end);
      out = put(out, length ? entityByte(at) : AMPERSAND);
      at += max<usize>(length, 1);
    }
    setU32(outOffsets, row + 1, out - text);
  }
  return text;
}
