// Turns validated JSON text into values. Each `copy` writes well-formed UTF-8, at most three bytes for one, and
// returns the address after it.

import { BACKSLASH, CASE_BIT, DOT, isDigit, isSpace, LETTER_E, LETTER_U, MINUS, PLUS, QUOTE, ZERO } from "./ascii";
import { hexQuad, shortEscape, skipNumber, skipString } from "./json-grammar";
import { put } from "./memory";
import { putCodePoint, REPLACEMENT, sequenceLength } from "./utf8";

export const MAX_GROWTH = 3;
/** So many digits always fit 64 bits. */
const SAFE_DIGITS: usize = 18;
const NO_ESCAPES: u8 = 0x80;

function copyText(out: usize, at: usize, end: usize, escape: u8): usize {
  while (at < end) {
    const bytes = v128.load(at);
    v128.store(out, bytes);
    const plain = min<usize>(
      ctz(i8x16.bitmask(v128.or(bytes, i8x16.eq(bytes, i8x16.splat(escape)))) | 0x10000),
      end - at,
    );
    at += plain;
    out += plain;
    if (plain == 16 || at == end) continue;

    if (load<u8>(at) != BACKSLASH) {
      do {
        const length = sequenceLength(at);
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

function readExponent(at: usize): i32 {
  const sign = load<u8>(at);
  if (sign == PLUS || sign == MINUS) at++;
  let exponent = 0;
  // The cap is past the longest line, so past any count of digits that the exponent could cancel.
  for (; isDigit(load<u8>(at)); at++) exponent = min(exponent * 10 + <i32> load<u8>(at) - ZERO, 100_000_000);
  return sign == MINUS ? -exponent : exponent;
}

/** Moves the decimal point in the text, so that no digit is lost to a double on the way. */
function storeDecimal(out: usize, at: usize, end: usize): bool {
  if (skipNumber(at) != end) return false;
  const negative = load<u8>(at) == MINUS;
  if (negative) at++;
  let digitsEnd = at;
  while (isDigit(load<u8>(digitsEnd))) digitsEnd++;
  let wholeDigits = <i32> (digitsEnd - at);
  while (digitsEnd < end && (load<u8>(digitsEnd) | CASE_BIT) != LETTER_E) digitsEnd++;
  if (digitsEnd < end) wholeDigits += readExponent(digitsEnd + 1);

  let magnitude: u64 = 0;
  for (; wholeDigits > 0 && (at < digitsEnd || magnitude); wholeDigits--, at++) {
    if (load<u8>(at) == DOT) at++;
    if (magnitude > <u64> i64.MAX_VALUE / 10) return false;
    magnitude = magnitude * 10 + <u64> (at < digitsEnd ? load<u8>(at) - ZERO : 0);
  }
  if (magnitude > <u64> i64.MAX_VALUE + <u64> negative) return false;
  store<i64>(out, negative ? -(<i64> magnitude) : <i64> magnitude);
  return true;
}

/** Stores the whole part of the number from `at` to `end`; false when that is no JSON number or does not fit. */
export function storeInteger(out: usize, at: usize, end: usize): bool {
  let value: u64 = 0;
  let next = at;
  for (; isDigit(load<u8>(next)); next++) value = value * 10 + <u64> (load<u8>(next) - ZERO);
  const digits = next - at;
  if (next != end || digits - 1 >= SAFE_DIGITS || load<u8>(at) == ZERO && digits > 1) return storeDecimal(out, at, end);
  store<u64>(out, value);
  return true;
}
