// Tests on the values of a column. Each `mark` sets the byte of `marks` for the rows that pass, and leaves the rest.

import { CASE_BIT, CASE_BITS, lowerCase } from "./ascii";
import { codePointEnd, readCodePoint } from "./code-points";
import { firstBytes, GOLDEN, hash, valueLength } from "./dictionary";
import { allocateZeroed, i64At, setI64, setU32, u32At } from "./memory";
import { prefixLength } from "./spellings";

// A set of lower-case names is four words, and then slots that each hold a row of its text column plus one.
const SHIFT = 0;
const OFFSETS = 1;
const DATA = 2;
const LONGEST = 3;
const SLOTS: u32 = 4;

export function makeNameSet(offsets: usize, data: usize, count: u32): usize {
  const shift = min<u32>(clz(count | 1) - 1, 20);
  const mask = <u32> -1 >> shift;
  const set = allocateZeroed((SLOTS + mask + 1) << 2);
  setU32(set, SHIFT, shift);
  setU32(set, OFFSETS, offsets);
  setU32(set, DATA, data);
  for (let row: u32 = 0; row < count; row++) {
    const length = valueLength(offsets, row);
    let slot = hash(data + u32At(offsets, row), length, CASE_BITS) >> shift;
    while (u32At(set, SLOTS + slot)) slot = (slot + 1) & mask;
    setU32(set, SLOTS + slot, row + 1);
    setU32(set, LONGEST, max(length, u32At(set, LONGEST)));
  }
  return set;
}

/** The name's row plus one, or 0. */
function findName(set: usize, at: usize, length: u32): u32 {
  if (length > u32At(set, LONGEST)) return 0;
  const shift = u32At(set, SHIFT);
  const mask = <u32> -1 >> shift;
  for (let slot = hash(at, length, CASE_BITS) >> shift; u32At(set, SLOTS + slot); slot = (slot + 1) & mask) {
    const row = u32At(set, SLOTS + slot) - 1;
    if (valueLength(u32At(set, OFFSETS), row) != length) continue;
    const name = u32At(set, DATA) + u32At(u32At(set, OFFSETS), row);
    let same: u32 = 0;
    while (same < length && lowerCase(load<u8>(at + same)) == load<u8>(name + same)) same++;
    if (same == length) return row + 1;
  }
  return 0;
}

/** Also sets the byte of `found` for each of the set's names that a row has. */
export function markNames(
  set: usize,
  found: usize,
  valid: usize,
  offsets: usize,
  data: usize,
  rows: u32,
  marks: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    if (!load<u8>(valid + row)) continue;
    const name = findName(set, data + u32At(offsets, row), u32At(offsets, row + 1) - u32At(offsets, row));
    if (!name) continue;
    store<u8>(marks + row, 1);
    store<u8>(found + name - 1, 1);
  }
}

/** From `minimum` to `maximum`, both included. */
export function markBetween(minimum: i64, maximum: i64, valid: usize, slots: usize, rows: u32, marks: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const passes = u8(i64At(slots, row) >= minimum) & u8(i64At(slots, row) <= maximum) & load<u8>(valid + row);
    store<u8>(marks + row, load<u8>(marks + row) | passes);
  }
}

function scramble(value: u64): u64 {
  value = (value ^ value >> 32) * GOLDEN;
  value = (value ^ value >> 29) * GOLDEN;
  return value ^ value >> 32;
}

/** 53 bits for an id. Published samples depend on this hash, so it must never change. */
function drawOf(seed: i64, offsets: usize, data: usize, row: u32): u64 {
  const end = data + u32At(offsets, row + 1);
  let at = data + u32At(offsets, row);
  at += prefixLength(at, <u32> (end - at));
  let state = scramble(seed + GOLDEN);
  for (; at < end; at += 8) {
    state = scramble(state ^ (end - at < 8 ? firstBytes(load<u64>(at), <u32> (end - at)) : load<u64>(at)));
  }
  return state >> 11;
}

export function drawLots(seed: i64, offsets: usize, data: usize, rows: u32, slots: usize): void {
  for (let row: u32 = 0; row < rows; row++) setI64(slots, row, drawOf(seed, offsets, data, row));
}

export function markSampled(
  seed: i64,
  rate: f64,
  valid: usize,
  offsets: usize,
  data: usize,
  rows: u32,
  marks: usize,
): void {
  for (let row: u32 = 0; row < rows; row++) {
    const isDrawn = <f64> drawOf(seed, offsets, data, row) < rate * 9007199254740992.0;
    if (load<u8>(valid + row) && isDrawn) store<u8>(marks + row, 1);
  }
}

// Keywords are an automaton over classes of code points. `classes` has 16 bits for each code point, and a state is
// the address of its row of next states, 32 bits for each class. State 0 means that a keyword has been found.

function step(state: usize, classes: usize, at: usize): usize {
  const byte = <u32> load<u8>(at);
  return u32At(state, load<u16>(classes + ((byte < 0x80 ? byte : readCodePoint(at)) << 1)));
}

/** Right after the `step` at `at`. */
function afterStep(at: usize): usize {
  return load<u8>(at) < 0x80 ? at + 1 : codePointEnd;
}

/**
 * Looks only at the rows marked in `candidates`. Each step waits for the memory that the one before it reads, so two
 * rows are searched side by side.
 */
export function markKeywords(
  root: usize,
  classes: usize,
  candidates: usize,
  offsets: usize,
  data: usize,
  rows: u32,
  marks: usize,
): void {
  // The search that an earlier row has left open.
  let openRow: u32 = 0;
  let openAt: usize = 0;
  let openEnd: usize = 0;
  let openState = root;
  for (let row: u32 = 0; row < rows; row++) {
    if (!load<u8>(candidates + row)) continue;
    let at = data + u32At(offsets, row);
    const end = data + u32At(offsets, row + 1);
    let state = root;
    while (at < end && state && openAt < openEnd && openState) {
      // The same steps without their tests, for as long as nothing happens.
      for (let left = min(end - at, openEnd - openAt) - 1; left; left--) {
        const byte = <u32> load<u8>(at);
        const openByte = <u32> load<u8>(openAt);
        const next = u32At(state, load<u16>(classes + (byte << 1)));
        const openNext = u32At(openState, load<u16>(classes + (openByte << 1)));
        if ((byte | openByte) >= 0x80 || !next || !openNext) break;
        state = next;
        openState = openNext;
        at++;
        openAt++;
      }
      state = step(state, classes, at);
      at = afterStep(at);
      openState = step(openState, classes, openAt);
      openAt = afterStep(openAt);
    }
    if (!state) store<u8>(marks + row, 1);
    if (!state || at >= end) continue;
    if (!openState) store<u8>(marks + openRow, 1);
    openRow = row;
    openAt = at;
    openEnd = end;
    openState = state;
  }
  for (; openAt < openEnd && openState; openAt = afterStep(openAt)) openState = step(openState, classes, openAt);
  if (!openState) store<u8>(marks + openRow, 1);
}

function equalsInAnyCase(at: usize, byte: v128): v128 {
  return i8x16.eq(v128.or(v128.load(at), i8x16.splat(CASE_BIT)), byte);
}

/**
 * Marks the rows that may hold the ASCII text at `literal`, in any case, by its first, middle and last byte.
 * The three letters beyond ASCII that fold into it (İ, ſ and K) would shift those, so a row with one is marked too.
 */
export function markCandidates(
  literal: usize,
  length: u32,
  offsets: usize,
  data: usize,
  rows: u32,
  marks: usize,
): void {
  const first = i8x16.splat(load<u8>(literal) | CASE_BIT);
  const middle = i8x16.splat(load<u8>(literal + (length >> 1)) | CASE_BIT);
  const last = i8x16.splat(load<u8>(literal + length - 1) | CASE_BIT);
  const end = u32At(offsets, rows);
  let row: u32 = 0;
  for (let done: u32 = 0; done < end;) {
    const at = data + done;
    const spelled = v128.and(
      v128.and(equalsInAnyCase(at, first), equalsInAnyCase(at + (length >> 1), middle)),
      equalsInAnyCase(at + length - 1, last),
    );
    // Lead bytes 0xc4 and 0xc5, and the Kelvin sign's 0x84.
    const folding = i8x16.eq(v128.or(v128.load(at), i8x16.splat(0x41)), i8x16.splat(<i8> 0xc5));
    const found = i8x16.bitmask(v128.or(spelled, folding));
    if (!found) {
      done += 16;
      continue;
    }
    done += ctz(found);
    if (done >= end) break;
    while (u32At(offsets, row + 1) <= done) row++;
    store<u8>(marks + row, 1);
    done = u32At(offsets, row + 1);
  }
}

/** Lists the rows whose mark is `wanted`, as numbered in `chosen` (by themselves, when that is 0). Returns how many. */
export function listMarked(marks: usize, rows: u32, wanted: u8, chosen: usize, out: usize): u32 {
  let count: u32 = 0;
  for (let row: u32 = 0; row < rows; row++) {
    setU32(out, count, chosen ? u32At(chosen, row) : row);
    count += u32(load<u8>(marks + row) == wanted);
  }
  return count;
}
