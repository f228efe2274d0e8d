// Writes rows as JSON objects or as delimited text.
//
// `cells` describes each output column in six 32-bit words:
//
//     kind, valid, offsets, data, then the address and length of the text that stands before the value
//
// That text starts with the byte that divides two values. Two more cells have the texts that open and end each row.

import {
  APOSTROPHE,
  AT_SIGN,
  BACKSLASH,
  COLON,
  DELETE,
  DOT,
  EQUALS,
  LETTER_A,
  LETTER_E,
  LETTER_N,
  LETTER_T,
  LETTER_U,
  MINUS,
  NEWLINE,
  PLUS,
  QUOTE,
  RETURN,
  SPACE,
  TAB,
  WORD_FALS,
  WORD_NULL,
  WORD_TRUE,
  ZERO,
} from "./ascii";
import { append, i64At, put, setU32, u32At } from "./memory";
import { putCodePoint, REPLACEMENT } from "./utf8";

const TEXT = 0;
const INTEGER = 1;
const BOOLEAN = 2;
const TIMESTAMP = 3;
/** Text that is already a JSON number. */
const LITERAL = 4;
/** What `valid` has for a value, and for a field that the record does not have. */
const PRESENT = 1;
const ABSENT = 2;

const CELL_BYTES: usize = 24;

/** U+0080 to U+009F are controls too, and a terminal may obey them. This is their first byte. */
const C1_LEAD: u8 = 0xc2;
const CONTROL_PICTURES = 0x2400;
const MILLISECONDS_A_DAY: i64 = 86_400_000;

function putPadded(out: usize, value: u64, digits: u32): usize {
  for (let index = digits; index; index--, value /= 10) store<u8>(out + index - 1, ZERO + <u32> (value % 10));
  return out + digits;
}

function putInteger(out: usize, value: i64): usize {
  const magnitude = <u64> (value < 0 ? -value : value);
  let digits: u32 = 1;
  for (let power: u64 = 10; digits < 19 && magnitude >= power; power *= 10) digits++;
  return putPadded(value < 0 ? put(out, MINUS) : out, magnitude, digits);
}

function floorDivide(value: i64, divisor: i64): i64 {
  return (value < 0 ? value - divisor + 1 : value) / divisor;
}

/** RFC 3339. Years are counted from March within 400-year eras, which puts each leap day last. */
function putTimestamp(out: usize, milliseconds: i64): usize {
  const days = floorDivide(milliseconds, MILLISECONDS_A_DAY);
  const time = <u32> (milliseconds - days * MILLISECONDS_A_DAY);
  const era = floorDivide(days + 719_468, 146_097);
  const dayOfEra = <u32> (days + 719_468 - era * 146_097);
  const yearOfEra = (dayOfEra - dayOfEra / 1460 + dayOfEra / 36_524 - dayOfEra / 146_096) / 365;
  const dayOfYear = dayOfEra - (365 * yearOfEra + yearOfEra / 4 - yearOfEra / 100);
  const sinceMarch = (5 * dayOfYear + 2) / 153;
  const year = era * 400 + yearOfEra + <i64> (sinceMarch >= 10);

  out = <u64> year < 10_000 ? putPadded(out, year, 4) : putPadded(put(out, year < 0 ? MINUS : PLUS), abs(year), 6);
  out = putPadded(put(out, MINUS), (sinceMarch + 2) % 12 + 1, 2);
  out = putPadded(put(out, MINUS), dayOfYear - (153 * sinceMarch + 2) / 5 + 1, 2);
  out = putPadded(put(out, 0x54), time / 3_600_000, 2); // T
  out = putPadded(put(out, COLON), time / 60_000 % 60, 2);
  out = putPadded(put(out, COLON), time / 1000 % 60, 2);
  if (time % 1000) out = putPadded(put(out, DOT), time % 1000, 3);
  return put(out, 0x5a); // Z
}

/** Copies up to the first control character, quote or `special`, and returns how many bytes that was. */
function copyOrdinary(out: usize, at: usize, end: usize, special: u8): usize {
  for (let done: usize = 0; at + done < end; done += 16) {
    const bytes = v128.load(at + done);
    v128.store(out + done, bytes);
    const controls = v128.or(
      i8x16.lt_u(bytes, i8x16.splat(SPACE)),
      v128.or(i8x16.eq(bytes, i8x16.splat(DELETE)), i8x16.eq(bytes, i8x16.splat(C1_LEAD))),
    );
    const marks = v128.or(i8x16.eq(bytes, i8x16.splat(QUOTE)), i8x16.eq(bytes, i8x16.splat(special)));
    const stops = i8x16.bitmask(v128.or(controls, marks));
    if (stops) return min(done + ctz(stops), end - at);
  }
  return end - at;
}

function startsC1(at: usize): bool {
  return load<u8>(at) == C1_LEAD && load<u8>(at, 1) < 0xa0;
}

function putHexDigit(out: usize, digit: u32): usize {
  return put(out, digit < 10 ? ZERO + digit : LETTER_A + digit - 10);
}

function putJsonString(out: usize, at: usize, end: usize): usize {
  out = put(out, QUOTE);
  for (; at < end; at++) {
    const ordinary = copyOrdinary(out, at, end, BACKSLASH);
    out += ordinary;
    at += ordinary;
    if (at == end) break;
    if (load<u8>(at) == C1_LEAD && !startsC1(at)) {
      out = put(out, C1_LEAD);
      continue;
    }
    const byte = load<u8>(startsC1(at) ? ++at : at);
    out = put(out, BACKSLASH);
    if (byte == QUOTE || byte == BACKSLASH) out = put(out, byte);
    else if (byte == NEWLINE) out = put(out, LETTER_N);
    else if (byte == TAB) out = put(out, LETTER_T);
    else if (byte == RETURN) out = put(out, 0x72); // r
    else out = putHexDigit(putHexDigit(put(put(put(out, LETTER_U), ZERO), ZERO), byte >> 4), byte & 15);
  }
  return put(out, QUOTE);
}

function startsFormula(byte: u8): bool {
  return byte == EQUALS || byte == PLUS || byte == MINUS || byte == AT_SIGN || byte == TAB || byte == RETURN;
}

let guardedCells: u32 = 0;

/** How many cells have been kept from running as formulas. Asking clears it. */
export function takeGuardedCells(): u32 {
  const count = guardedCells;
  guardedCells = 0;
  return count;
}

/** Empty text is quoted, which tells it from a null. */
function putDelimitedText(out: usize, at: usize, end: usize, delimiter: u8, verbatim: bool): usize {
  const isFormula = !verbatim && at < end && startsFormula(load<u8>(at));
  if (!isFormula && at < end && copyOrdinary(out, at, end, delimiter) == end - at) return out + (end - at);
  out = put(out, QUOTE);
  if (isFormula) out = put(out, APOSTROPHE);
  guardedCells += u32(isFormula);
  for (; at < end; at++) {
    const ordinary = copyOrdinary(out, at, end, QUOTE);
    out += ordinary;
    at += ordinary;
    if (at == end) break;
    const byte = load<u8>(at);
    if (byte == QUOTE) out = put(put(out, QUOTE), QUOTE);
    else if (verbatim || byte == NEWLINE || byte == RETURN || byte == TAB) out = put(out, byte);
    else if (byte < SPACE) out = putCodePoint(out, CONTROL_PICTURES + byte);
    else if (byte == DELETE) out = putCodePoint(out, REPLACEMENT);
    else if (startsC1(at)) {
      out = putCodePoint(out, REPLACEMENT);
      at++;
    } else out = put(out, byte);
  }
  return put(out, QUOTE);
}

function putCell(out: usize, cell: usize, row: u32, delimiter: u8, verbatim: bool): usize {
  if (load<u8>(u32At(cell, 1) + row) != PRESENT) {
    store<u32>(out, WORD_NULL);
    return delimiter ? out : out + 4;
  }
  const kind = u32At(cell, 0);
  const data = u32At(cell, 3);
  if (kind == TEXT || kind == LITERAL) {
    const start = data + u32At(u32At(cell, 2), row);
    const end = data + u32At(u32At(cell, 2), row + 1);
    if (kind == LITERAL) return append(out, start, end - start);
    return delimiter ? putDelimitedText(out, start, end, delimiter, verbatim) : putJsonString(out, start, end);
  }
  const value = i64At(data, row);
  if (kind == INTEGER) return putInteger(out, value);
  if (kind == BOOLEAN) {
    store<u32>(out, value ? WORD_TRUE : WORD_FALS);
    return value ? out + 4 : put(out + 4, LETTER_E);
  }
  if (kind != TIMESTAMP) unreachable();
  return delimiter ? putTimestamp(out, value) : put(putTimestamp(put(out, QUOTE), value), QUOTE);
}

/** Makes a column of text from one of numbers, booleans or times. */
export function spellCells(out: usize, cell: usize, rows: u32, offsets: usize): void {
  const text = out;
  setU32(offsets, 0, 0);
  for (let row: u32 = 0; row < rows; row++) {
    out = putCell(out, cell, row, TAB, true);
    setU32(offsets, row + 1, out - text);
  }
}

/** A `delimiter` of 0 means JSON. */
export function formatRows(
  out: usize,
  cells: usize,
  columns: u32,
  firstRow: u32,
  endRow: u32,
  delimiter: u8,
  verbatim: bool,
): usize {
  const opening = cells + columns * CELL_BYTES;
  const ending = opening + CELL_BYTES;
  for (let row = firstRow; row < endRow; row++) {
    if (u32At(opening, 5)) out = append(out, u32At(opening, 4), u32At(opening, 5));
    let isFirst: u32 = 1;
    for (let cell = cells; cell < opening; cell += CELL_BYTES) {
      if (!delimiter && load<u8>(u32At(cell, 1) + row) == ABSENT) continue;
      out = append(out, u32At(cell, 4) + isFirst, u32At(cell, 5) - isFirst);
      out = putCell(out, cell, row, delimiter, verbatim);
      isFirst = 0;
    }
    out = append(out, u32At(ending, 4), u32At(ending, 5));
  }
  return out;
}
