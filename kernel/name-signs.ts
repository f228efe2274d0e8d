// A fast first look for the texts in which src/engine/select/user-names.ts could find a name. The fuzzer `names`
// checks that it misses none.

import {
  APOSTROPHE,
  BACKSLASH,
  COLON,
  EQUALS,
  isDigit,
  LETTER_A,
  LETTER_E,
  LETTER_T,
  LETTER_U,
  lowerCase,
  MINUS,
  SLASH,
  UNDERSCORE,
  ZERO,
} from "./ascii";
import { u32At } from "./memory";

/** A word that could be a name without anything to say so. */
const ODD_WORD = 1;
/** The marks that stand before a name, or a link to a post. */
const MENTION = 2;

const PERCENT: u8 = 0x25;
const LETTER_O: u8 = 0x6f;
const LETTER_R: u8 = 0x72;
const LETTER_S: u8 = 0x73;
/** Of a name that is known for one by its digits. */
const MIN_NAME_LENGTH: usize = 8;

function isAlphanumeric(byte: u32): bool {
  return isDigit(byte) || lowerCase(byte) - LETTER_A < 26;
}

function isInName(byte: u32): bool {
  return isAlphanumeric(byte) || byte == MINUS;
}

/** The slash, the digits and the colon are neighbours in ASCII. */
function possibleSigns(bytes: v128): i32 {
  const isNearDigits = i8x16.lt_u(i8x16.sub(bytes, i8x16.splat(ZERO - 1)), i8x16.splat(12));
  const isEscape = v128.or(i8x16.eq(bytes, i8x16.splat(PERCENT)), i8x16.eq(bytes, i8x16.splat(UNDERSCORE)));
  return i8x16.bitmask(v128.or(v128.or(isNearDigits, isEscape), i8x16.eq(bytes, i8x16.splat(EQUALS))));
}

/** `last` and `earlier` are the two letters before the byte at `at`. */
function isMention(at: usize, last: u32, earlier: u32): bool {
  const byte = load<u8>(at);
  if (byte == PERCENT) return isDigit(load<u8>(at + 1));
  const isAfterAuthor = last == LETTER_R && earlier == LETTER_O;
  if (byte == COLON) return last == APOSTROPHE || isAfterAuthor;
  // to=
  if (byte == EQUALS) return last == LETTER_O && earlier == LETTER_T || isAfterAuthor;
  if (byte == UNDERSCORE) return last == LETTER_U || last == BACKSLASH && earlier == LETTER_U;
  if (byte != SLASH) return false;
  // u/, user/ and comments/, also escaped, or with a letter that folds into one of those.
  if (last == LETTER_U || last == BACKSLASH || last >= 0x80) return true;
  return last == LETTER_R && earlier == LETTER_E || last == LETTER_S && earlier == LETTER_T;
}

function isInOddWord(at: usize, start: usize, end: usize): bool {
  if (!isDigit(load<u8>(at))) return load<u8>(at) == UNDERSCORE;
  let first = at;
  let last = at;
  while (first > start && at - first < MIN_NAME_LENGTH && isInName(load<u8>(first - 1))) first--;
  while (last + 1 < end && last - at < MIN_NAME_LENGTH && isInName(load<u8>(last + 1))) last++;
  return last + 1 - first >= MIN_NAME_LENGTH;
}

function letterAt(at: usize, start: usize): u32 {
  return at >= start ? lowerCase(load<u8>(at)) : 0;
}

function strongestSign(start: usize, end: usize): u32 {
  let strongest: u32 = 0;
  for (let at = start; at < end; at += 16) {
    for (let found = possibleSigns(v128.load(at)); found; found &= found - 1) {
      const sign = at + ctz(found);
      if (sign >= end) break;
      if (isMention(sign, letterAt(sign - 1, start), letterAt(sign - 2, start))) return MENTION;
      if (!strongest && isInOddWord(sign, start, end)) strongest = ODD_WORD;
    }
  }
  return strongest;
}

export function markNameSigns(offsets: usize, data: usize, rows: u32, marks: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    store<u8>(marks + row, strongestSign(data + u32At(offsets, row), data + u32At(offsets, row + 1)));
  }
}

function contains(start: usize, end: usize, part: usize, length: usize): bool {
  for (let at = start; at + length <= end; at++) {
    let same: usize = 0;
    while (same < length && lowerCase(load<u8>(at + same)) == lowerCase(load<u8>(part + same))) same++;
    if (same == length) return true;
  }
  return false;
}

/** It looks for the name's longest run of letters and digits, which no escape changes. */
function maySpell(start: usize, end: usize, name: usize, nameEnd: usize): bool {
  let longest = name;
  let longestLength: usize = 0;
  let length: usize = 0;
  for (let at = name; at < nameEnd; at++) {
    if (load<u8>(at) >= 0x80) return true;
    length = isAlphanumeric(load<u8>(at)) ? length + 1 : 0;
    if (length <= longestLength) continue;
    longest = at + 1 - length;
    longestLength = length;
  }
  return contains(start, end, longest, longestLength);
}

/** Unmarks the rows that have only odd words, none of which can be their author or someone whom `otherSigns` mention. */
export function unmarkStrangeWords(
  offsets: usize,
  data: usize,
  authorOffsets: usize,
  authorData: usize,
  otherSigns: usize,
  otherCount: u32,
  rows: u32,
  marks: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    if (load<u8>(marks + row) != ODD_WORD) continue;
    let isKept = maySpell(
      data + u32At(offsets, row),
      data + u32At(offsets, row + 1),
      authorData + u32At(authorOffsets, row),
      authorData + u32At(authorOffsets, row + 1),
    );
    for (let other: u32 = 0; other < otherCount; other++) {
      if (load<u8>(u32At(otherSigns, other) + row) == MENTION) isKept = true;
    }
    if (!isKept) store<u8>(marks + row, 0);
  }
}
