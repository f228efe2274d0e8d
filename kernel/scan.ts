// Validates JSON lines and notes where the values of the wanted keys stand. It copies nothing.
//
// The result is one entry for each line that is not blank, in 32-bit words:
//
//     verdict, line index, line start, line end, then (start, end) of each wanted key's value
//
// A start of 0 means that the key is missing. The entry of a refused line stops after the first four words.

import {
  CLOSE_BRACE,
  COLON,
  COMMA,
  isDigit,
  isSpace,
  LETTER_E,
  MINUS,
  NEWLINE,
  OPEN_BRACE,
  QUOTE,
  WORD_FALS,
  WORD_NULL,
} from "./ascii";
import { failedOnDepth, findStringStop, skipNotANumber, skipSpace, skipString, skipValue } from "./json-grammar";
import { copyString, MAX_GROWTH } from "./json-values";
import { allocate, append, commonPrefix, rewind, setU32, u32At } from "./memory";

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

// Records repeat their keys in one order, so each key has a memo that predicts the next, and a right guess costs one
// comparison. A memo is the first 48 bytes from the key's opening quote, then three words: how many bytes reach past
// the colon (over 48 never matches), the wanted index plus one, and the next memo. One more memo starts each record.
const MEMO_COUNT: u32 = 1024;
const MEMO_BYTES: usize = 64;
const MEMO_SPELLED = 48;
const MEMO_WANTED = 52;
const MEMO_NEXT = 56;
const MEMO_PROBES: u32 = 3;
const UNUSED = u32.MAX_VALUE;
const memos = memory.data(<i32> ((MEMO_COUNT + 1) * MEMO_BYTES), 64);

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
  for (let memo = memos; memo <= memos + MEMO_COUNT * MEMO_BYTES; memo += MEMO_BYTES) {
    store<u32>(memo, UNUSED, MEMO_SPELLED);
    store<u32>(memo, memos, MEMO_NEXT);
  }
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

function differences(memo: usize, at: usize, offset: usize): u64 {
  return <u64> i8x16.bitmask(i8x16.ne(v128.load(at + offset), v128.load(memo + offset))) << offset;
}

function spells(memo: usize, at: usize): bool {
  const length = <u64> load<u32>(memo, MEMO_SPELLED);
  const same = ctz(differences(memo, at, 0) | differences(memo, at, 16) | <u64> 1 << 32);
  return same >= length || same == 32 && ctz(differences(memo, at, 32) | <u64> 1 << 48) >= length;
}

/** Reads the key at `at` the slow way, and returns a memo that describes it, or 0 when it is not JSON. */
function readKey(at: usize): usize {
  if (load<u8>(at) != QUOTE) return 0;
  const stop = findStringStop(at + 1);
  let memo = memos + firstSlot(at + 1, stop - at - 1) % (MEMO_COUNT - MEMO_PROBES) * MEMO_BYTES;
  for (let probes = MEMO_PROBES; probes && load<u32>(memo, MEMO_SPELLED) != UNUSED; probes--, memo += MEMO_BYTES) {
    if (spells(memo, at)) return memo;
  }

  const keyEnd = skipString(stop);
  const colon = keyEnd ? skipSpace(keyEnd) : 0;
  if (!colon || load<u8>(colon) != COLON) return 0;
  append(memo, at, MEMO_SPELLED);
  store<u32>(memo, colon + 1 - at, MEMO_SPELLED);
  store<u32>(memo, keyEnd == stop + 1 ? lookUp(at + 1, stop - at - 1) : lookUpEscaped(at, keyEnd), MEMO_WANTED);
  return memo;
}

/** Passes the object at `at`. Of a repeated key the last value stays, as in `JSON.parse`. */
function scanRecord(at: usize, spans: usize): usize {
  at = skipSpace(at + 1);
  if (load<u8>(at) == CLOSE_BRACE) return at + 1;
  let previous = memos + MEMO_COUNT * MEMO_BYTES;
  do {
    let memo = <usize> load<u32>(previous, MEMO_NEXT);
    if (!spells(memo, at)) {
      at = skipSpace(at);
      if (!spells(memo, at)) memo = readKey(at);
      if (!memo) return 0;
      store<u32>(previous, memo, MEMO_NEXT);
    }
    previous = memo;
    let value = at + load<u32>(memo, MEMO_SPELLED);
    // The three most common values, tested here to spare a call.
    const word = load<u32>(value);
    if (word == WORD_NULL) at = value + 4;
    else if (word == WORD_FALS && load<u8>(value, 4) == LETTER_E) at = value + 5;
    else if (<u8> word == QUOTE && load<u8>(at = findStringStop(value + 1)) == QUOTE) at++;
    else at = <u8> word == QUOTE ? skipString(at) : skipValue(value = skipSpace(value));
    if (!at) return 0;
    const wanted = load<u32>(memo, MEMO_WANTED);
    if (wanted) store<u64>(spans + (wanted - 1) * SPAN_BYTES, <u64> value | <u64> at << 32);
    if (load<u8>(at) != COMMA) at = skipSpace(at);
  } while (load<u8>(at++) == COMMA);
  return load<u8>(at - 1) == CLOSE_BRACE ? at : 0;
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
  if (first == QUOTE) return u32At(spans, 1) - start > 2;
  return isDigit(first == MINUS ? load<u8>(start, 1) : first);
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

// The wanted keys that tell the two types apart, by their place after the id.
const TITLE = 1;
const BODY = 2;
const PARENT_ID = 3;

/** A table of both types, once exported, gives each record the other type's keys too, but empty. */
function hasValue(entry: usize, key: u32): bool {
  const start = u32At(entry + HEADER_BYTES, key * 2);
  if (!start) return false;
  if (load<u8>(start) == QUOTE) return load<u8>(start, 1) != QUOTE;
  return load<u32>(start) != WORD_NULL && !skipNotANumber(start);
}

/**
 * Sorts the entries from `entry` to `end`: the addresses of records of the wanted type go to `records`, and the headers
 * of refused lines to `refusals`. A record that shows neither type, or both, is taken for a comment if `unsureAreComments`.
 * `counts` gets the number of records, of refusals and of records of the other type, then the line of the first of those.
 */
export function sortEntries(
  entry: usize,
  end: usize,
  wantsComments: bool,
  unsureAreComments: bool,
  records: usize,
  refusals: usize,
  counts: usize,
): void {
  let accepted: u32 = 0;
  let refused: u32 = 0;
  let others: u32 = 0;
  while (entry < end) {
    if (u32At(entry, 0) != ACCEPTED) {
      v128.store(refusals + refused++ * HEADER_BYTES, v128.load(entry));
      entry += HEADER_BYTES;
      continue;
    }
    const looksLikeComment = hasValue(entry, BODY) || hasValue(entry, PARENT_ID);
    const isComment = looksLikeComment == hasValue(entry, TITLE) ? unsureAreComments : looksLikeComment;
    if (isComment == wantsComments) setU32(records, accepted++, entry);
    else if (others++ == 0) setU32(counts, 3, u32At(entry, 1));
    entry += entryBytes;
  }
  setU32(counts, 0, accepted);
  setU32(counts, 1, refused);
  setU32(counts, 2, others);
}
