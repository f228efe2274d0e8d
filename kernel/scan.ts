// Validates JSON lines and notes where the values of the wanted keys stand. It copies nothing.
//
// The result is one entry for each line that is not blank, in 32-bit words:
//
//     verdict, line index, line start, line end, then (start, end) of each wanted key's value
//
// A start of 0 means that the key is missing. The entry of a refused line stops after the first four words.

import { CLOSE_BRACE, COMMA, isDigit, isSpace, MINUS, NEWLINE, OPEN_BRACE, QUOTE } from "./ascii";
import { failedOnDepth, findStringStop, skipColon, skipSpace, skipString, skipValue } from "./json-grammar";
import { copyString, MAX_GROWTH } from "./json-values";
import { allocate, commonPrefix, rewind, setU32, u32At } from "./memory";

const ACCEPTED = 0;
const NOT_JSON = 1;
const NOT_AN_OBJECT = 2;
const NO_ID = 3;
const TOO_DEEP = 4;

const HEADER_BYTES: usize = 16;
const SPAN_BYTES: usize = 8;
const BYTE_ORDER_MARK: u32 = 0xbfbbef;

/** Open addressing over the wanted keys. A slot holds the key's index plus one. */
const KEY_SLOTS = 4096;
const keySlots = memory.data(KEY_SLOTS * 2);
/** Room for the longest wanted key with every letter escaped. */
const MAX_ESCAPED_KEY: usize = 1024;
const unescapedKey = memory.data(<i32> MAX_ESCAPED_KEY * MAX_GROWTH + 16);

let keyOffsets: usize = 0;
let keyBytes: usize = 0;
let entryBytes: usize = 0;

function firstSlot(key: usize, length: usize): u32 {
  const mixed = <u32> load<u8>(key) | <u32> load<u8>(key + length - 1) << 8 |
    <u32> load<u8>(key + (length >> 1)) << 16 |
    <u32> length << 24;
  return mixed * 0x9e3779b1 >> 20;
}

/** The keys are a text column, and the first of them is the id. */
export function wantKeys(offsets: usize, bytes: usize, count: u32): void {
  keyOffsets = offsets;
  keyBytes = bytes;
  entryBytes = HEADER_BYTES + ((count * SPAN_BYTES + 15) & ~15);
  memory.fill(keySlots, 0, KEY_SLOTS * 2);
  for (let index: u32 = 0; index < count; index++) {
    let slot = firstSlot(bytes + u32At(offsets, index), u32At(offsets, index + 1) - u32At(offsets, index));
    while (load<u16>(keySlots + slot * 2)) slot = (slot + 1) % KEY_SLOTS;
    store<u16>(keySlots + slot * 2, index + 1);
  }
}

/** The key's index plus one, or 0 when it is not wanted. */
function lookUp(key: usize, length: usize): u32 {
  let slot = firstSlot(key, length);
  let found = <u32> load<u16>(keySlots + slot * 2);
  while (found) {
    const start = u32At(keyOffsets, found - 1);
    if (u32At(keyOffsets, found) - start == length && commonPrefix(key, keyBytes + start, length) == length) break;
    slot = (slot + 1) % KEY_SLOTS;
    found = load<u16>(keySlots + slot * 2);
  }
  return found;
}

function lookUpEscaped(quote: usize, end: usize): u32 {
  if (end - quote > MAX_ESCAPED_KEY) return 0;
  return lookUp(unescapedKey, copyString(unescapedKey, quote, end) - unescapedKey);
}

/** Passes the object at `at`. Of a repeated key the last value stays, as in `JSON.parse`. */
function scanRecord(at: usize, spans: usize): usize {
  at = skipSpace(at + 1);
  if (load<u8>(at) == CLOSE_BRACE) return at + 1;
  while (load<u8>(at) == QUOTE) {
    let keyEnd = findStringStop(at + 1);
    let wanted: u32;
    if (load<u8>(keyEnd) == QUOTE) {
      wanted = lookUp(at + 1, keyEnd++ - at - 1);
    } else {
      keyEnd = skipString(keyEnd);
      if (!keyEnd) break;
      wanted = lookUpEscaped(at, keyEnd);
    }
    const value = skipColon(keyEnd);
    at = value ? skipValue(value) : 0;
    if (!at) break;
    if (wanted) store<u64>(spans + (wanted - 1) * SPAN_BYTES, <u64> value | <u64> at << 32);
    at = skipSpace(at);
    if (load<u8>(at) != COMMA) return load<u8>(at) == CLOSE_BRACE ? at + 1 : 0;
    at = skipSpace(at + 1);
  }
  return 0;
}

/** Passes white space, NULs and byte order marks, which files joined with `cat` also have in the middle. */
function skipPadding(at: usize): usize {
  let before: usize;
  do {
    before = at;
    while (!load<u8>(at) || isSpace(load<u8>(at))) at++;
    if ((load<u32>(at) & 0xffffff) == BYTE_ORDER_MARK) at += 3;
  } while (at != before);
  return at;
}

function findNewline(at: usize): usize {
  let newlines: i32;
  do {
    newlines = i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(NEWLINE)));
    at += 16;
  } while (!newlines);
  return at - 16 + ctz(newlines);
}

function hasId(spans: usize): bool {
  const start = u32At(spans, 0);
  if (!start) return false;
  const first = load<u8>(start);
  return first == QUOTE ? u32At(spans, 1) - start > 2 : first == MINUS || isDigit(first);
}

/** Appends the entries to the heap and returns the number of lines. The byte before `end` must be a newline. */
export function scanLines(at: usize, end: usize): u32 {
  let line: u32 = 0;
  for (; at < end; at++, line++) {
    const start = at = skipPadding(at);
    if (load<u8>(start) == NEWLINE) continue;

    const entry = allocate(entryBytes);
    const spans = entry + HEADER_BYTES;
    for (let span = spans; span < entry + entryBytes; span += 16) v128.store(span, i8x16.splat(0));
    const isObject = load<u8>(start) == OPEN_BRACE;
    let recordEnd = isObject ? scanRecord(start, spans) : 0;
    let verdict = ACCEPTED;
    if (recordEnd && load<u8>(at = skipSpace(recordEnd)) == NEWLINE) {
      if (!hasId(spans)) verdict = NO_ID;
    } else {
      verdict = !isObject ? NOT_AN_OBJECT : failedOnDepth() ? TOO_DEEP : NOT_JSON;
      recordEnd = at = findNewline(start);
    }
    setU32(entry, 0, verdict);
    setU32(entry, 1, line);
    setU32(entry, 2, start);
    setU32(entry, 3, recordEnd);
    if (verdict != ACCEPTED) rewind(spans);
  }
  return line;
}
