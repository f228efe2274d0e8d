// A fast first look for the texts in which src/engine/select/user-names.ts could find a name. The fuzzer `names`
// checks that it misses none.

import { APOSTROPHE, COLON, EQUALS, isDigit, LETTER_A, lowerCase, MINUS, UNDERSCORE, ZERO } from "./ascii";
import { u32At } from "./memory";

const PERCENT: u8 = 0x25;
const LETTER_R: u8 = 0x72;
/** Of a name that is known for one by its digits. */
const MIN_NAME_LENGTH: usize = 8;

function isInName(byte: u32): bool {
  return isDigit(byte) || lowerCase(byte) - LETTER_A < 26 || byte == MINUS;
}

/** The slash, the digits and the colon are neighbours in ASCII. */
function possibleSigns(bytes: v128): i32 {
  const isNearDigits = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(ZERO - 1)), i8x16.splat(12));
  const isEscape = v128.or(i8x16.eq(bytes, i8x16.splat(PERCENT)), i8x16.eq(bytes, i8x16.splat(UNDERSCORE)));
  return i8x16.bitmask(v128.or(v128.or(isNearDigits, isEscape), i8x16.eq(bytes, i8x16.splat(EQUALS))));
}

function isSign(at: usize, start: usize, end: usize): bool {
  const byte = load<u8>(at);
  if (byte == COLON) return at > start && (load<u8>(at - 1) == APOSTROPHE || lowerCase(load<u8>(at - 1)) == LETTER_R);
  if (byte == PERCENT) return at + 1 < end && isDigit(load<u8>(at + 1));
  if (!isDigit(byte)) return true;
  let first = at;
  let last = at;
  while (first > start && at - first < MIN_NAME_LENGTH && isInName(load<u8>(first - 1))) first--;
  while (last + 1 < end && last - at < MIN_NAME_LENGTH && isInName(load<u8>(last + 1))) last++;
  return last + 1 - first >= MIN_NAME_LENGTH;
}

function hasSign(start: usize, end: usize): bool {
  for (let at = start; at < end; at += 16) {
    for (let found = possibleSigns(v128.load(at)); found; found &= found - 1) {
      const sign = at + ctz(found);
      if (sign < end && isSign(sign, start, end)) return true;
    }
  }
  return false;
}

export function markNameSigns(offsets: usize, data: usize, rows: u32, marks: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    store<u8>(marks + row, u32(hasSign(data + u32At(offsets, row), data + u32At(offsets, row + 1))));
  }
}
