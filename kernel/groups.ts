// Counts rows by their keys, in a hash table that has room for all of them.
//
// An entry is its length and the hash of its keys, in 32 bits each, and then a row of packed-rows.ts: the keys, a tag
// and a count. Tags tell apart several counts of one group, which all go to one partition. A slot is the hash of keys
// and tag, then the entry's address. A table is the seven words named below. A column's flag says that it holds names,
// in which case makes no difference; the spelling that sorts first stands for the others.

import { CASE_BITS, lowerCase } from "./ascii";
import { partitionOf } from "./block-table";
import { GOLDEN, hash64, valueLength, valueStart } from "./dictionary";
import { allocate, allocateZeroed, append, commonPrefix, i64At, put, rewind, setI64, setU32, u32At } from "./memory";
import { allocatePartitions, COLUMN_BYTES, packValue } from "./packed-rows";

const SLOTS = 0;
const SLOT_BITS = 1;
const MAX_SLOT_BITS = 2;
const ENTRIES = 3;
const START = 4;
const TOP = 5;
const IDLE = 6;

const HEADER_BYTES: u32 = 8;
const NUMBER_BYTES: u32 = 9;
const FIRST_SLOT_BITS: u32 = 8;
/** A table of up to this many stays in the processor's cache. */
const CACHED_ENTRIES: u32 = 8192;
const ROWS_AHEAD: u32 = 64;

function clearSlots(table: usize, bits: u32): void {
  setU32(table, SLOT_BITS, bits);
  // One more slot stays free, for `warmUp` to look at.
  memory.fill(u32At(table, SLOTS), 0, (8 << bits) + 8);
}

export function clearGroupTable(table: usize): void {
  setU32(table, ENTRIES, 0);
  setU32(table, TOP, u32At(table, START));
  clearSlots(table, FIRST_SLOT_BITS);
}

/** Memory that it never comes to use costs nothing. `rowBytes` is the room for the entries' packed rows. */
export function makeGroupTable(maxEntries: u32, rowBytes: u32): usize {
  const table = allocate(7 * 4);
  setU32(table, MAX_SLOT_BITS, max(FIRST_SLOT_BITS, 33 - clz(maxEntries)));
  setU32(table, START, allocate(rowBytes + maxEntries * HEADER_BYTES));
  setU32(table, SLOTS, allocate((8 << u32At(table, MAX_SLOT_BITS)) + 8));
  clearGroupTable(table);
  return table;
}

export function groupEntries(table: usize): u32 {
  return u32At(table, ENTRIES);
}

export function groupRowBytes(table: usize): u32 {
  return u32At(table, TOP) - u32At(table, START) - groupEntries(table) * HEADER_BYTES;
}

function countAt(entry: usize): usize {
  return entry + HEADER_BYTES + load<u32>(entry) - 8;
}

function slotHash(keyHash: u32, tag: i64): u32 {
  return <u32> ((<u64> keyHash | <u64> tag << 32) * GOLDEN >> 32);
}

function grow(table: usize): void {
  const bits = u32At(table, SLOT_BITS) + 2;
  const slots = u32At(table, SLOTS);
  clearSlots(table, min(bits, u32At(table, MAX_SLOT_BITS)));
  const shift = 32 - u32At(table, SLOT_BITS);
  for (let entry: usize = u32At(table, START); entry < u32At(table, TOP); entry += HEADER_BYTES + load<u32>(entry)) {
    const hash = slotHash(load<u32>(entry, 4), load<i64>(countAt(entry) - NUMBER_BYTES));
    let slot = hash >> shift;
    while (i64At(slots, slot)) slot = (slot + 1) & (<u32> -1 >> shift);
    setI64(slots, slot, <i64> hash << 32 | <i64> entry);
  }
}

/** The address of 32 bits for each row. */
function hashKeys(columns: usize, columnsEnd: usize, rows: u32): usize {
  const hashes = allocateZeroed(rows << 2);
  for (let column = columns; column < columnsEnd; column += COLUMN_BYTES) {
    const valid = u32At(column, 0);
    const offsets = u32At(column, 1);
    const data = u32At(column, 2);
    const ignored = u32At(column, 3) ? CASE_BITS : 0;
    for (let row: u32 = 0; row < rows; row++) {
      const value = load<u8>(valid + row)
        ? hash64(valueStart(offsets, data, row), valueLength(offsets, row), ignored)
        : 0;
      setU32(hashes, row, <u32> ((value ^ value >> 32 ^ <u64> u32At(hashes, row) << 29) * GOLDEN >> 32));
    }
  }
  return hashes;
}

function isSameName(first: usize, second: usize, length: u32): bool {
  for (let at: u32 = 0; at < length; at++) {
    if (lowerCase(load<u8>(first + at)) != lowerCase(load<u8>(second + at))) return false;
  }
  return true;
}

/** Whether the entry is the row's. If so, and the row's spelling sorts first, the entry takes that. */
function claimEntry(entry: usize, columns: usize, columnsEnd: usize, row: u32, tag: i64): bool {
  let at = entry + HEADER_BYTES;
  // Of the first byte that differs: the row's less the entry's.
  let order: i32 = 0;
  for (let column = columns; column < columnsEnd; column += COLUMN_BYTES) {
    const valid = load<u8>(u32At(column, 0) + row);
    const offsets = u32At(column, 1);
    if (load<u8>(at) != valid) return false;
    if (!offsets) {
      if (valid && load<i64>(at, 1) != i64At(u32At(column, 2), row)) return false;
      at += NUMBER_BYTES;
      continue;
    }
    const text = u32At(column, 2) + u32At(offsets, row);
    const length = valueLength(offsets, row);
    if (load<u32>(at, 1) != length) return false;
    at += 5;
    const same = commonPrefix(at, text, length);
    if (same < length) {
      if (!u32At(column, 3) || !isSameName(at, text, length)) return false;
      if (!order) order = <i32> load<u8>(text + same) - <i32> load<u8>(at + same);
    }
    at += length;
  }
  if (load<i64>(at, 1) != tag) return false;
  if (order < 0) {
    // Packing writes past its end, so it is done elsewhere first.
    const draft = allocate(at - entry);
    memory.copy(entry + HEADER_BYTES, draft, packKeys(draft, columns, columnsEnd, row) - draft);
    rewind(draft);
  }
  return true;
}

function packKeys(out: usize, columns: usize, columnsEnd: usize, row: u32): usize {
  for (let column = columns; column < columnsEnd; column += COLUMN_BYTES) out = packValue(out, column, row);
  return out;
}

function firstSlot(table: usize, hash: u32): usize {
  return u32At(table, SLOTS) + (hash >> 32 - u32At(table, SLOT_BITS) << 3);
}

/** The address of the slot that has the row's entry, or of the free one where it belongs. */
function findSlot(table: usize, hash: u32, columns: usize, columnsEnd: usize, row: u32, tag: i64): usize {
  const shift = 32 - u32At(table, SLOT_BITS);
  const slots = u32At(table, SLOTS);
  let slot = hash >> shift;
  for (let entry = u32At(slots, slot << 1); entry; entry = u32At(slots, slot << 1)) {
    if (u32At(slots, slot << 1 | 1) == hash && claimEntry(entry, columns, columnsEnd, row, tag)) break;
    slot = (slot + 1) & (<u32> -1 >> shift);
  }
  return slots + (slot << 3);
}

function tagOf(tags: usize, tag: u32, row: u32): i64 {
  return tag + (tags ? i64At(tags, row) : 0);
}

/** Loads what the rows will need, so that the waits for memory overlap. The sum only keeps the loads from being dropped. */
function warmUp(table: usize, hashes: usize, tags: usize, tag: u32, from: u32, to: u32): void {
  let sum: u32 = 0;
  for (let row = from; row < to; row++) {
    const hash = slotHash(u32At(hashes, row), tagOf(tags, tag, row));
    const slot = firstSlot(table, hash);
    const entry = load<u32>(select<usize>(slot, slot + 8, load<u32>(slot, 4) == hash));
    sum += load<u32>(entry) + load<u32>(entry, 40);
  }
  setU32(table, IDLE, sum);
}

/** A row's tag is `tag` plus its slot in any `tags`. It counts as 1, or as its slot in `weights`. There must be room. */
export function addGroups(
  table: usize,
  columns: usize,
  count: u32,
  tags: usize,
  tag: u32,
  weights: usize,
  rows: u32,
): void {
  const columnsEnd = columns + count * COLUMN_BYTES;
  const hashes = hashKeys(columns, columnsEnd, rows);
  for (let row: u32 = 0; row < rows; row++) {
    if (row % ROWS_AHEAD == 0 && groupEntries(table) > CACHED_ENTRIES) {
      warmUp(table, hashes, tags, tag, row, min(rows, row + ROWS_AHEAD));
    }
    const ownTag = tagOf(tags, tag, row);
    const hash = slotHash(u32At(hashes, row), ownTag);
    const slot = findSlot(table, hash, columns, columnsEnd, row, ownTag);
    const weight = weights ? i64At(weights, row) : 1;
    const held = <usize> load<u32>(slot);
    if (held) {
      store<i64>(countAt(held), load<i64>(countAt(held)) + weight);
      continue;
    }
    const entry = <usize> u32At(table, TOP);
    const keysEnd = packKeys(entry + HEADER_BYTES, columns, columnsEnd, row);
    const end = keysEnd + 2 * NUMBER_BYTES;
    store<i64>(put(keysEnd, 1), ownTag);
    store<i64>(put(keysEnd + NUMBER_BYTES, 1), weight);
    store<u32>(entry, end - entry - HEADER_BYTES);
    store<u32>(entry, u32At(hashes, row), 4);
    store<i64>(slot, <i64> hash << 32 | <i64> entry);
    setU32(table, TOP, end);
    setU32(table, ENTRIES, groupEntries(table) + 1);
    if (groupEntries(table) > 1 << u32At(table, SLOT_BITS) - 1) grow(table);
  }
  rewind(hashes);
}

/** Fills `counts` with the count of each row's group under its tag, or 0. */
export function findGroups(
  table: usize,
  columns: usize,
  count: u32,
  tags: usize,
  tag: u32,
  rows: u32,
  counts: usize,
): void {
  const columnsEnd = columns + count * COLUMN_BYTES;
  const hashes = hashKeys(columns, columnsEnd, rows);
  for (let row: u32 = 0; row < rows; row++) {
    const ownTag = tagOf(tags, tag, row);
    const held = <usize> load<u32>(
      findSlot(table, slotHash(u32At(hashes, row), ownTag), columns, columnsEnd, row, ownTag),
    );
    setI64(counts, row, held ? load<i64>(countAt(held)) : 0);
  }
  rewind(hashes);
}

/** As `packRows`, for the entries. `rows`, which starts as zeros, gets their number in each partition. */
export function packGroups(table: usize, partitionBits: u32, starts: usize, ends: usize, rows: usize): usize {
  const top = <usize> u32At(table, TOP);
  for (let entry: usize = u32At(table, START); entry < top; entry += HEADER_BYTES + load<u32>(entry)) {
    const partition = partitionOf(load<u32>(entry, 4), partitionBits);
    setU32(ends, partition, u32At(ends, partition) + load<u32>(entry));
    setU32(rows, partition, u32At(rows, partition) + 1);
  }
  const packed = allocatePartitions(starts, ends, 1 << partitionBits);
  for (let entry: usize = u32At(table, START); entry < top; entry += HEADER_BYTES + load<u32>(entry)) {
    const partition = partitionOf(load<u32>(entry, 4), partitionBits);
    setU32(ends, partition, append(packed + u32At(ends, partition), entry + HEADER_BYTES, load<u32>(entry)) - packed);
  }
  return packed;
}
