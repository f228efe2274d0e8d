// Validates JSON as `JSON.parse` does, but takes the `NaN` and `Infinity` that Python writes.
// Each `skip` returns the address after what it passed, or 0 when that is not JSON.
// None needs an end address: every line ends in a newline, which no token may hold.

import {
  BACKSLASH,
  CASE_BIT,
  COLON,
  COMMA,
  DOT,
  isDigit,
  isSpace,
  LETTER_A,
  LETTER_E,
  LETTER_U,
  MINUS,
  OPEN_BRACE,
  OPEN_BRACKET,
  PLUS,
  QUOTE,
  SLASH,
  SPACE,
  WORD_FALS,
  WORD_NULL,
  WORD_TRUE,
  ZERO,
} from "./ascii";

/** The record itself is the first level. */
const MAX_DEPTH = 512;
/** In ASCII each closing bracket stands two after its opening one. */
const TO_CLOSER = 2;
const closers = memory.data(MAX_DEPTH);

// Letters as little-endian words.
const WORD_NAN: u32 = 0x4e614e;
const WORD_INFI: u32 = 0x69666e49;
const WORD_NITY: u32 = 0x7974696e;

let tooDeep = false;

/** Whether the last failure was for depth. Asking clears it. */
export function failedOnDepth(): bool {
  const answer = tooDeep;
  tooDeep = false;
  return answer;
}

export function skipSpace(at: usize): usize {
  while (isSpace(load<u8>(at))) at++;
  return at;
}

/** Negative when the byte is no hex digit. */
function hexDigit(byte: u32): i32 {
  if (isDigit(byte)) return byte - ZERO;
  const letter = (byte | CASE_BIT) - LETTER_A;
  return letter < 6 ? letter + 10 : -1;
}

/** The value of four hex digits; negative when they are not that. */
export function hexQuad(at: usize): i32 {
  return hexDigit(load<u8>(at)) << 12 | hexDigit(load<u8>(at, 1)) << 8 | hexDigit(load<u8>(at, 2)) << 4 |
    hexDigit(load<u8>(at, 3));
}

/** The byte that a backslash and this letter stand for, or 0. */
export function shortEscape(letter: u32): u32 {
  if (letter == 0x6e) return 0x0a; // n
  if (letter == QUOTE || letter == BACKSLASH || letter == SLASH) return letter;
  if (letter == 0x72) return 0x0d; // r
  if (letter == 0x74) return 0x09; // t
  if (letter == 0x62) return 0x08; // b
  return letter == 0x66 ? 0x0c : 0; // f
}

/** The next quote, backslash or control character. */
export function findStringStop(at: usize): usize {
  let stops: i32;
  do {
    const bytes = v128.load(at);
    const delimiters = v128.or(i8x16.eq(bytes, i8x16.splat(QUOTE)), i8x16.eq(bytes, i8x16.splat(BACKSLASH)));
    stops = i8x16.bitmask(v128.or(delimiters, i8x16.lt_u(bytes, i8x16.splat(SPACE))));
    at += 16;
  } while (!stops);
  return at - 16 + ctz(stops);
}

/** `at` is anywhere after the opening quote, outside an escape. */
export function skipString(at: usize): usize {
  at = findStringStop(at);
  while (load<u8>(at) == BACKSLASH) {
    const letter = load<u8>(at, 1);
    if (letter == LETTER_U ? hexQuad(at + 2) < 0 : !shortEscape(letter)) return 0;
    at = findStringStop(at + 2);
  }
  return load<u8>(at) == QUOTE ? at + 1 : 0;
}

function skipDigits(at: usize): usize {
  if (!isDigit(load<u8>(at))) return 0;
  do at++; while (isDigit(load<u8>(at)));
  return at;
}

export function skipNumber(at: usize): usize {
  if (load<u8>(at) == MINUS) at++;
  at = load<u8>(at) == ZERO ? at + 1 : skipDigits(at);
  if (at && load<u8>(at) == DOT) at = skipDigits(at + 1);
  if (at && (load<u8>(at) | CASE_BIT) == LETTER_E) {
    const sign = load<u8>(at, 1);
    at = skipDigits(sign == PLUS || sign == MINUS ? at + 2 : at + 1);
  }
  return at;
}

/** Passes `NaN`, `Infinity` or `-Infinity`. */
export function skipNotANumber(at: usize): usize {
  if ((load<u32>(at) & 0xffffff) == WORD_NAN) return at + 3;
  if (load<u8>(at) == MINUS) at++;
  return load<u32>(at) == WORD_INFI && load<u32>(at, 4) == WORD_NITY ? at + 8 : 0;
}

function skipScalar(at: usize): usize {
  const word = load<u32>(at);
  if (word == WORD_NULL || word == WORD_TRUE) return at + 4;
  if (<u8> word == QUOTE) return skipString(at + 1);
  if (word == WORD_FALS) return load<u8>(at, 4) == LETTER_E ? at + 5 : 0;
  const end = skipNumber(at);
  return end ? end : skipNotANumber(at);
}

export function opensContainer(byte: u32): bool {
  return byte == OPEN_BRACE || byte == OPEN_BRACKET;
}

/** From a key's opening quote to the start of its value. */
function skipKey(at: usize): usize {
  if (load<u8>(at) != QUOTE) return 0;
  at = skipString(at + 1);
  return at && load<u8>(at = skipSpace(at)) == COLON ? skipSpace(at + 1) : 0;
}

function skipContainer(at: usize): usize {
  let depth = 0;
  do {
    const first = load<u8>(at);
    let entered = false;
    if (opensContainer(first)) {
      if (depth + 1 == MAX_DEPTH) {
        tooDeep = true;
        return 0;
      }
      at = skipSpace(at + 1);
      entered = load<u8>(at) != first + TO_CLOSER;
      if (entered) store<u8>(closers + depth++, first + TO_CLOSER);
      else at++;
    } else {
      at = skipScalar(at);
      if (!at) return 0;
    }
    if (!entered) {
      for (; depth; depth--, at++) {
        at = skipSpace(at);
        if (load<u8>(at) != load<u8>(closers + depth - 1)) break;
      }
      if (!depth) return at;
      if (load<u8>(at) != COMMA) return 0;
      at = skipSpace(at + 1);
    }
    if (load<u8>(closers + depth - 1) == OPEN_BRACE + TO_CLOSER) at = skipKey(at);
  } while (at);
  return 0;
}

/** Passes the value of one of a record's own keys. */
export function skipValue(at: usize): usize {
  return opensContainer(load<u8>(at)) ? skipContainer(at) : skipScalar(at);
}
