// Builds columns from the entries of a scan. `entries` lists the addresses of the chosen ones, and `span` is the
// byte offset of one (start, end) pair within each. A null's slot is 0, and its text is empty.
//
// Only a value in its column's usual form is read here. Any other gets UNUSUAL in `valid`, for the host to convert.

import { LETTER_F, LETTER_N, LETTER_T, QUOTE } from "./ascii";
import { opensContainer, skipNotANumber } from "./json-grammar";
import { copyCompact, copyString, copyVerbatim, MAX_GROWTH, metIllFormedText, storePlainInteger } from "./json-values";
import { allocate, i64At, rewind, setI64, setU32, u32At } from "./memory";
import { countCodePoints } from "./utf8";

const NULL: u8 = 0;
const PRESENT: u8 = 1;
const UNUSUAL: u8 = 2;
/** Text that is present, with U+FFFD for bytes that were not UTF-8. */
const ILL_FORMED: u8 = 3;

/** Which values count as text. Strings, numbers and booleans always do. */
const ANY_VALUE = 1;
const VERBATIM = 2;

/** What an integer column holds. */
const TIME = 1;
const EDIT_TIME = 2;

/** ORDINARY_SECONDS in src/records/exported-times.ts. */
const EARLIEST_ORDINARY: i64 = 1_000_000_000;
const END_OF_ORDINARY: i64 = <i64> 1 << 33;
/** The range of a JavaScript date. Readers that widen milliseconds to microseconds hold it too. */
const MAX_SECONDS: i64 = 8_640_000_000_000;

/** A missing key reads as null. */
function firstByte(start: usize): u8 {
  return start ? load<u8>(start) : LETTER_N;
}

/** Returns the address of the text. */
export function scannedText(entries: usize, rows: u32, span: usize, mode: u32, valid: usize, offsets: usize): usize {
  let sourceBytes: usize = 0;
  for (let row: u32 = 0; row < rows; row++) {
    const pair = u32At(entries, row) + span;
    sourceBytes += u32At(pair, 1) - u32At(pair, 0);
  }
  const text = allocate(sourceBytes * MAX_GROWTH);
  let out = text;
  setU32(offsets, 0, 0);
  // A key may have been ill-formed, which is no value's fault.
  metIllFormedText();
  for (let row: u32 = 0; row < rows; row++) {
    const pair = u32At(entries, row) + span;
    const start = u32At(pair, 0);
    const end = u32At(pair, 1);
    const first = firstByte(start);
    let state = PRESENT;
    if (first == QUOTE) out = copyString(out, start, end);
    else if (first == LETTER_N || skipNotANumber(start)) state = NULL;
    else if (mode == VERBATIM) out = copyVerbatim(out, start, end);
    else if (mode == ANY_VALUE || !opensContainer(first)) out = copyCompact(out, start, end);
    else state = UNUSUAL;
    store<u8>(valid + row, metIllFormedText() ? ILL_FORMED : state);
    setU32(offsets, row + 1, out - text);
  }
  rewind(out);
  return text;
}

/** Old dumps put their numbers in quotes. */
function storeNumber(slot: usize, start: usize, end: usize): bool {
  const quotes = <usize> (load<u8>(start) == QUOTE);
  return storePlainInteger(slot, start + quotes, end - quotes);
}

function isOrdinaryTime(seconds: i64): bool {
  return seconds >= EARLIEST_ORDINARY && seconds < END_OF_ORDINARY;
}

export function scannedIntegers(entries: usize, rows: u32, span: usize, mode: u32, valid: usize, slots: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const pair = u32At(entries, row) + span;
    const start = u32At(pair, 0);
    const first = firstByte(start);
    setI64(slots, row, 0);
    let state = PRESENT;
    if (first == LETTER_N || mode == EDIT_TIME && (first == LETTER_T || first == LETTER_F)) state = NULL;
    else if (!storeNumber(slots + (row << 3), start, u32At(pair, 1))) state = UNUSUAL;
    else if ((mode == TIME || mode == EDIT_TIME) && !isOrdinaryTime(i64At(slots, row))) state = UNUSUAL;
    store<u8>(valid + row, state);
  }
}

/** With `timesCount`, a time means true: Reddit's `edited` is false, true, or when it happened. */
export function scannedBooleans(
  entries: usize,
  rows: u32,
  span: usize,
  timesCount: bool,
  valid: usize,
  slots: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    const pair = u32At(entries, row) + span;
    const start = u32At(pair, 0);
    const first = firstByte(start);
    const isWord = first == LETTER_N || first == LETTER_T || first == LETTER_F;
    const isTime = !isWord && timesCount && storeNumber(slots + (row << 3), start, u32At(pair, 1)) &&
      isOrdinaryTime(i64At(slots, row));
    setI64(slots, row, <i64> (isTime || first == LETTER_T));
    store<u8>(valid + row, first == LETTER_N ? NULL : isWord || isTime ? PRESENT : UNUSUAL);
  }
}

export function secondsToMilliseconds(valid: usize, slots: usize, rows: u32, outValid: usize, outSlots: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const seconds = i64At(slots, row);
    const fits = seconds >= -MAX_SECONDS && seconds <= MAX_SECONDS;
    setI64(outSlots, row, fits ? seconds * 1000 : 0);
    store<u8>(outValid + row, fits ? load<u8>(valid + row) : NULL);
  }
}

export function textLengths(offsets: usize, text: usize, rows: u32, slots: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    setI64(slots, row, countCodePoints(text + u32At(offsets, row), text + u32At(offsets, row + 1)));
  }
}

/** Where a record's `span` is missing or null, the `fallback` span takes its place. */
export function fallBack(entries: usize, rows: u32, span: usize, fallback: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const entry = u32At(entries, row);
    if (firstByte(u32At(entry + span, 0)) == LETTER_N) store<u64>(entry + span, load<u64>(entry + fallback));
  }
}
