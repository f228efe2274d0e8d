// Finds the ids and names that src/records/usual-spellings.ts must spell anew. An ordinary dump has none.

import { isDigit, LETTER_T, SLASH, UNDERSCORE } from "./ascii";
import { u32At } from "./memory";

const PREFIXED = 0;
const UNPREFIXED = 1;
const PREFIX_BYTES: u32 = 3;

/** The length of a leading `t1_`, `t3_` or the like, or 0. */
export function prefixLength(at: usize, length: u32): u32 {
  const isPrefix = load<u8>(at) == LETTER_T && isDigit(load<u8>(at, 1)) && load<u8>(at, 2) == UNDERSCORE;
  return isPrefix && length > PREFIX_BYTES ? PREFIX_BYTES : 0;
}

function isUnusual(sought: u32, at: usize, length: u32): bool {
  if (sought == PREFIXED) return prefixLength(at, length) != 0;
  if (sought == UNPREFIXED) return prefixLength(at, length) == 0;
  // As in r/pics or /u/name.
  return length > 2 && (load<u8>(at) == SLASH || load<u8>(at, 1) == SLASH);
}

export function countUnusual(sought: u32, valid: usize, offsets: usize, data: usize, rows: u32): u32 {
  let count: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    const start = u32At(offsets, row);
    const length = u32At(offsets, row + 1) - start;
    if (load<u8>(valid + row) && length && isUnusual(sought, data + start, length)) count++;
  }
  return count;
}
