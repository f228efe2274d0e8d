// Counts rows by their keys, in a hash table that has room for all of them.
//
// An entry is its length and the hash of its keys, in 32 bits each, and then a row of packed-rows.ts: the keys, a tag
// and a count. Tags tell apart several counts of one group, which all go to one partition. A slot is the hash of keys
// and tag, then the entry's address. A table is the six words named below. A column's flag says that it holds names,
// in which case makes no difference; the spelling that sorts first stands for the others.

import { CASE_BITS, lowerCase } from "./ascii";
import { partitionOf } from "./block-table";
import { GOLDEN, hash64, valueLength, valueStart } from "./dictionary";
import { allocate, allocateZeroed, append, commonPrefix, i64At, put, setI64, setU32, u32At } from "./memory";
import { allocatePartitions, COLUMN_BYTES, packValue } from "./packed-rows";

const SLOTS = 0;
const SLOT_BITS = 1;
const MAX_SLOT_BITS = 2;
const ENTRIES = 3;
const START = 4;
const TOP = 5;

const HEADER_BYTES: u32 = 8;
const NUMBER_BYTES: u32 = 9;
const FIRST_SLOT_BITS: u32 = 8;

function clearSlots(table: usize, bits: u32): void {
  setU32(table, SLOT_BITS, bits);
  memory.fill(u32At(table, SLOTS), 0, 8 << bits);
}

/** Memory that it never comes to use costs nothing. `rowBytes` is the room for the entries' packed rows. */
export function makeGroupTable(maxEntries: u32, rowBytes: u32): usize {
  const table = allocateZeroed(6 * 4);
  setU32(table, MAX_SLOT_BITS, max(FIRST_SLOT_BITS, 33 - clz(maxEntries)));
  setU32(table, START, allocate(rowBytes + maxEntries * HEADER_BYTES));
  setU32(table, TOP, u32At(table, START));
  setU32(table, SLOTS, allocate(8 << u32At(table, MAX_SLOT_BITS)));
  clearSlots(table, FIRST_SLOT_BITS);
  return table;
}

function countAt(entry: usize): usize {
  return entry + HEADER_BYTES + load<u32>(entry) - 8;
}

function slotHash(entry: usize): u32 {
  const tag = load<u64>(countAt(entry) - NUMBER_BYTES);
  return <u32> ((<u64> load<u32>(entry, 4) | tag << 32) * GOLDEN >> 32);
}

function grow(table: usize): void {
  const bits = u32At(table, SLOT_BITS) + 2;
  const slots = u32At(table, SLOTS);
  clearSlots(table, min(bits, u32At(table, MAX_SLOT_BITS)));
  const shift = 32 - u32At(table, SLOT_BITS);
  for (let entry: usize = u32At(table, START); entry < u32At(table, TOP); entry += HEADER_BYTES + load<u32>(entry)) {
    const hash = slotHash(entry);
    let slot = hash >> shift;
    while (i64At(slots, slot)) slot = (slot + 1) & (<u32> -1 >> shift);
    setI64(slots, slot, <i64> hash << 32 | <i64> entry);
  }
}

/** For two entries of one length. */
function differOnlyInCase(first: usize, second: usize, columns: usize, columnsEnd: usize): bool {
  let at = HEADER_BYTES;
  for (let column = columns; column < columnsEnd; column += COLUMN_BYTES) {
    const exactBytes: u32 = u32At(column, 1) ? 5 : NUMBER_BYTES;
    if (commonPrefix(first + at, second + at, exactBytes) < exactBytes) return false;
    const end = at + exactBytes + (u32At(column, 1) ? load<u32>(first + at, 1) : 0);
    for (at += exactBytes; at < end; at++) {
      const a = <u32> load<u8>(first + at);
      const b = <u32> load<u8>(second + at);
      if (u32At(column, 3) ? lowerCase(a) != lowerCase(b) : a != b) return false;
    }
  }
  return load<u64>(first + at, 1) == load<u64>(second + at, 1);
}

/** The address of the slot that has an entry like `sought`, or of the free one where it belongs. */
function findSlot(table: usize, sought: usize, hash: u32, columns: usize, columnsEnd: usize): usize {
  const shift = 32 - u32At(table, SLOT_BITS);
  const compared = HEADER_BYTES + load<u32>(sought) - NUMBER_BYTES;
  for (let slot = hash >> shift;; slot = (slot + 1) & (<u32> -1 >> shift)) {
    const at = u32At(table, SLOTS) + (slot << 3);
    const entry = <usize> load<u32>(at);
    if (!entry) return at;
    if (load<u32>(at, 4) != hash) continue;
    const same = commonPrefix(entry, sought, compared);
    if (same == compared) return at;
    if (same < HEADER_BYTES || !differOnlyInCase(entry, sought, columns, columnsEnd)) continue;
    if (load<u8>(sought + same) < load<u8>(entry + same)) memory.copy(entry, sought, compared);
    return at;
  }
}

/** Writes an entry with a count of 0 above the last. */
function draftEntry(table: usize, columns: usize, columnsEnd: usize, row: u32, tag: i64): void {
  const entry = <usize> u32At(table, TOP);
  let out = entry + HEADER_BYTES;
  let state: u64 = 0;
  for (let column = columns; column < columnsEnd; column += COLUMN_BYTES) {
    const offsets = u32At(column, 1);
    const value = valueStart(offsets, u32At(column, 2), row);
    const isNull = !load<u8>(u32At(column, 0) + row);
    const hash = isNull ? 0 : hash64(value, valueLength(offsets, row), u32At(column, 3) ? CASE_BITS : 0);
    state = (rotl(state, 29) ^ hash ^ hash >> 32) * GOLDEN;
    out = packValue(out, column, row);
  }
  store<i64>(put(out, 1), tag);
  store<i64>(put(out + NUMBER_BYTES, 1), 0);
  store<u32>(entry, out + 2 * NUMBER_BYTES - entry - HEADER_BYTES);
  store<u32>(entry, <u32> (state >> 32), 4);
}

/** A row's tag is `tag` plus its slot in any `tags`. It counts as 1, or as its slot in `weights`. */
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
  for (let row: u32 = 0; row < rows; row++) {
    draftEntry(table, columns, columnsEnd, row, tag + (tags ? i64At(tags, row) : 0));
    const draft = <usize> u32At(table, TOP);
    const hash = slotHash(draft);
    const slot = findSlot(table, draft, hash, columns, columnsEnd);
    const held = <usize> load<u32>(slot);
    const counted = countAt(held ? held : draft);
    store<i64>(counted, load<i64>(counted) + (weights ? i64At(weights, row) : 1));
    if (held) continue;
    store<i64>(slot, <i64> hash << 32 | <i64> draft);
    setU32(table, TOP, counted + 8);
    setU32(table, ENTRIES, u32At(table, ENTRIES) + 1);
    if (u32At(table, ENTRIES) > 1 << u32At(table, SLOT_BITS) - 1) grow(table);
  }
}

/** Fills `slots` with the count of each row's group under its tag, or 0. There must be room for one more entry. */
export function findGroups(
  table: usize,
  columns: usize,
  count: u32,
  tags: usize,
  tag: u32,
  rows: u32,
  slots: usize,
): void {
  const columnsEnd = columns + count * COLUMN_BYTES;
  for (let row: u32 = 0; row < rows; row++) {
    draftEntry(table, columns, columnsEnd, row, tag + (tags ? i64At(tags, row) : 0));
    const draft = <usize> u32At(table, TOP);
    const held = <usize> load<u32>(findSlot(table, draft, slotHash(draft), columns, columnsEnd));
    setI64(slots, row, held ? load<i64>(countAt(held)) : 0);
  }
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
