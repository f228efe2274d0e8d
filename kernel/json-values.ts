// Turns validated JSON text into values. Each `copy` writes well-formed UTF-8, at most three bytes for one, and
// returns the address after it.

import { BACKSLASH, DOT, isDigit, isSpace, LETTER_U, MINUS, QUOTE, ZERO } from "./ascii";
import { hexQuad, shortEscape, skipString } from "./json-grammar";
import { put } from "./memory";
import { putCodePoint, REPLACEMENT, sequenceLength } from "./utf8";

export const MAX_GROWTH = 3;
/** So many digits always fit 64 bits. */
const SAFE_DIGITS: usize = 18;
const NO_ESCAPES: u8 = 0x80;

let wasIllFormed = false;

/** Whether a copy met bytes that are not UTF-8. Asking clears it. */
export function metIllFormedText(): bool {
  const answer = wasIllFormed;
  wasIllFormed = false;
  return answer;
}

function copyText(out: usize, at: usize, end: usize, escape: u8): usize {
  while (at < end) {
    const bytes = v128.load(at);
    v128.store(out, bytes);
    const stops = i8x16.bitmask(v128.or(bytes, i8x16.eq(bytes, i8x16.splat(escape))));
    // With a step of fixed length, the next load need not wait for this one's result.
    if (!stops && end - at > 16) {
      at += 16;
      out += 16;
      continue;
    }
    const plain = min<usize>(ctz(stops | 0x10000), end - at);
    at += plain;
    out += plain;
    if (at == end) break;

    if (load<u8>(at) != BACKSLASH) {
      do {
        const length = sequenceLength(at);
        if (length < 0) wasIllFormed = true;
        store<u32>(out, load<u32>(at));
        out = length > 0 ? out + length : putCodePoint(out, REPLACEMENT);
        at += abs(length);
      } while (load<i8>(at) < 0);
    } else if (load<u8>(at, 1) != LETTER_U) {
      out = put(out, shortEscape(load<u8>(at, 1)));
      at += 2;
    } else {
      let code = hexQuad(at + 2);
      at += 6;
      if (code >> 11 == 0xd800 >> 11) {
        const low = code < 0xdc00 && load<u8>(at) == BACKSLASH && load<u8>(at, 1) == LETTER_U ? hexQuad(at + 2) : 0;
        const paired = low >> 10 == 0xdc00 >> 10;
        code = paired ? 0x10000 + ((code & 0x3ff) << 10 | low & 0x3ff) : REPLACEMENT;
        if (paired) at += 6;
      }
      out = putCodePoint(out, code);
    }
  }
  return out;
}

/** The content of the string whose quotes are at `at` and just before `end`. */
export function copyString(out: usize, at: usize, end: usize): usize {
  return copyText(out, at + 1, end - 1, BACKSLASH);
}

export function copyVerbatim(out: usize, at: usize, end: usize): usize {
  return copyText(out, at, end, NO_ESCAPES);
}

/** JSON without the white space between its tokens, so that a spaced file gives the same text as a clean one. */
export function copyCompact(out: usize, at: usize, end: usize): usize {
  while (at < end) {
    const byte = load<u8>(at);
    const next = byte == QUOTE ? skipString(at + 1) : at + 1;
    if (!isSpace(byte)) out = byte == QUOTE ? copyVerbatim(out, at, next) : put(out, byte);
    at = next;
  }
  return out;
}

/** Stores the whole part of a plain number, such as -12 or 1251763200.0. False for any other text. */
export function storePlainInteger(out: usize, at: usize, end: usize): bool {
  const isNegative = load<u8>(at) == MINUS;
  if (isNegative) at++;
  let value: i64 = 0;
  let next = at;
  for (; isDigit(load<u8>(next)); next++) value = value * 10 + <i64> (load<u8>(next) - ZERO);
  const digits = next - at;
  if (load<u8>(next) == DOT) {
    do next++; while (isDigit(load<u8>(next)));
  }
  if (next != end || digits == 0 || digits > SAFE_DIGITS) return false;
  store<i64>(out, isNegative ? -value : value);
  return true;
}
