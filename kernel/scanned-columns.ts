// Builds columns from the entries of a scan. `entries` lists the addresses of the chosen ones, and `span` is the
// byte offset of one (start, end) pair within each. A null's slot is 0, and its text is empty.

import { LETTER_F, LETTER_N, LETTER_T, QUOTE } from "./ascii";
import { opensContainer } from "./json-grammar";
import { copyCompact, copyString, copyVerbatim, MAX_GROWTH, storeInteger } from "./json-values";
import { allocate, i64At, put, rewind, setI64, setU32, u32At } from "./memory";
import { countCodePoints } from "./utf8";

/** Which values count as text. Strings and numbers always do. */
const ANY_VALUE = 1;
const VERBATIM = 2;

/** The range of a JavaScript date. Readers that widen milliseconds to microseconds hold it too. */
const MAX_SECONDS: i64 = 8_640_000_000_000;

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
  for (let row: u32 = 0; row < rows; row++) {
    const pair = u32At(entries, row) + span;
    const start = u32At(pair, 0);
    const end = u32At(pair, 1);
    const first = start ? load<u8>(start) : LETTER_N;
    let present = true;
    if (first == QUOTE) out = copyString(out, start, end);
    else if (first == LETTER_N) present = false;
    else if (mode == VERBATIM) out = copyVerbatim(out, start, end);
    else if (mode == ANY_VALUE || !(opensContainer(first) || first == LETTER_T || first == LETTER_F)) {
      out = copyCompact(out, start, end);
    } else present = false;
    store<u8>(valid + row, present);
    setU32(offsets, row + 1, out - text);
  }
  rewind(out);
  return text;
}

function storeIntegerValue(out: usize, start: usize, end: usize): bool {
  if (!start) return false;
  if (load<u8>(start) != QUOTE) return storeInteger(out, start, end);
  if (storeInteger(out, start + 1, end - 1)) return true;
  // The digits may be spelled as escapes.
  const digits = allocate((end - start) * MAX_GROWTH);
  const stored = storeInteger(out, digits, put(copyString(digits, start, end), QUOTE) - 1);
  rewind(digits);
  return stored;
}

export function scannedIntegers(entries: usize, rows: u32, span: usize, valid: usize, slots: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const pair = u32At(entries, row) + span;
    setI64(slots, row, 0);
    store<u8>(valid + row, storeIntegerValue(slots + (row << 3), u32At(pair, 0), u32At(pair, 1)));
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
    const first = start ? load<u8>(start) : LETTER_N;
    setI64(slots, row, <i64> (first == LETTER_T));
    const isTime = timesCount && storeIntegerValue(slots + (row << 3), start, u32At(pair, 1));
    if (isTime) setI64(slots, row, <i64> (i64At(slots, row) != 0));
    store<u8>(valid + row, isTime || first == LETTER_T || first == LETTER_F);
  }
}

export function secondsToMilliseconds(valid: usize, slots: usize, rows: u32): void {
  for (let row: u32 = 0; row < rows; row++) {
    const seconds = i64At(slots, row);
    const fits = seconds >= -MAX_SECONDS && seconds <= MAX_SECONDS;
    setI64(slots, row, fits ? seconds * 1000 : 0);
    if (!fits) store<u8>(valid + row, 0);
  }
}

export function textLengths(offsets: usize, text: usize, rows: u32, slots: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    setI64(slots, row, countCodePoints(text + u32At(offsets, row), text + u32At(offsets, row + 1)));
  }
}
