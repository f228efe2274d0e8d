// The keys of one row group, each with a bit for every block that has it. A group has at most 64 blocks.
//
// A key is 64 bits, and never 0: a packed id, the hash of a name, or a word. A word of up to seven bytes is its own
// key, and a longer one is a hash with the top bit set. Stored indexes depend on all of these, so they must not change.
//
// There is one table at a time. A slot is the key and then the blocks' bits. For words, `spans` has the start and the
// length of each slot's text.

import { CASE_BITS, NEWLINE } from "./ascii";
import { firstBytes, GOLDEN, hash64 } from "./dictionary";
import { allocate, allocateZeroed, commonPrefix, i64At, setI64, setU32, u32At } from "./memory";
import { allocatePartitions } from "./packed-rows";

export const ENTRY_BYTES: usize = 16;
const HASHED: u64 = <u64> 1 << 63;
const WINDOW_BYTES: usize = 64;

let slots: usize = 0;
let spans: usize = 0;
let slotBits: u32 = 0;
let used: u32 = 0;

/** Spreads keys evenly over 32 bits, whose top ones choose a partition and a page. */
export function spread(key: u64): u32 {
  key *= GOLDEN;
  return <u32> ((key ^ key >> 32) * GOLDEN >> 32);
}

export function startBlockTable(bits: u32): void {
  slotBits = bits;
  slots = allocateZeroed(16 << bits);
  spans = allocate(8 << bits);
  used = 0;
}

function firstSlot(key: u64): u32 {
  return <u32> (key * GOLDEN >> <u64> (64 - slotBits));
}

function nextSlot(slot: u32): u32 {
  return (slot + 1) & ((1 << slotBits) - 1);
}

function keyAt(slot: u32): u64 {
  return load<u64>(slots + (slot << 4));
}

function addBlocks(slot: u32, blocks: u64): void {
  const at = slots + (slot << 4);
  store<u64>(at, load<u64>(at, 8) | blocks, 8);
}

function fill(slot: u32, key: u64, blocks: u64, span: i64): void {
  store<u64>(slots + (slot << 4), key);
  addBlocks(slot, blocks);
  setI64(spans, slot, span);
  if (++used > 1 << slotBits - 1) grow();
}

function grow(): void {
  const oldSlots = slots;
  const oldSpans = spans;
  const oldCount: u32 = 1 << slotBits;
  startBlockTable(slotBits + 2);
  for (let old: u32 = 0; old < oldCount; old++) {
    const key = load<u64>(oldSlots + (old << 4));
    if (!key) continue;
    let slot = firstSlot(key);
    while (keyAt(slot)) slot = nextSlot(slot);
    fill(slot, key, load<u64>(oldSlots + (old << 4), 8), i64At(oldSpans, old));
  }
}

/** `keys` has one for each row, and 0 for a null. */
export function addKeys(keys: usize, rows: u32, blockRows: u32): void {
  for (let row: u32 = 0; row < rows; row++) {
    const key = <u64> i64At(keys, row);
    if (!key) continue;
    const block = <u64> 1 << <u64> (row / blockRows);
    let slot = firstSlot(key);
    while (keyAt(slot) && keyAt(slot) != key) slot = nextSlot(slot);
    if (keyAt(slot)) addBlocks(slot, block);
    else fill(slot, key, block, 0);
  }
}

/** Names that differ only in the case of ASCII letters get one key. An empty one gets 0. */
export function nameKeys(offsets: usize, data: usize, rows: u32, keys: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const length = u32At(offsets, row + 1) - u32At(offsets, row);
    setI64(keys, row, length ? hash64(data + u32At(offsets, row), length, CASE_BITS) | HASHED : 0);
  }
}

function wordKey(at: usize, length: u32): u64 {
  return length < 8 ? firstBytes(load<u64>(at), length) : hash64(at, length, 0) | HASHED;
}

export function wordKeys(offsets: usize, data: usize, rows: u32, keys: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    setI64(keys, row, wordKey(data + u32At(offsets, row), u32At(offsets, row + 1) - u32At(offsets, row)));
  }
}

function newlinesAt(at: usize): u32 {
  return i8x16.bitmask(i8x16.eq(v128.load(at), i8x16.splat(NEWLINE)));
}

function spells(slot: u32, at: usize, length: u32): bool {
  return u32At(spans, 2 * slot + 1) == length && commonPrefix(at, u32At(spans, 2 * slot), length) == length;
}

function addWord(at: usize, block: u64): void {
  let length = ctz(newlinesAt(at) | 0x10000);
  if (length == 16) { while (load<u8>(at + length) != NEWLINE) length++; }
  const key = wordKey(at, length);
  for (let slot = firstSlot(key);; slot = nextSlot(slot)) {
    const held = keyAt(slot);
    if (held == key && (length < 8 || spells(slot, at, length))) return addBlocks(slot, block);
    if (!held) return fill(slot, key, block, <i64> at | <i64> length << 32);
  }
}

/** Each word ends in a newline. The text must stay for as long as the table does. */
export function addWords(start: usize, end: usize, block: u32): void {
  let wasInWord: u64 = 0;
  for (let window = start; window < end; window += WINDOW_BYTES) {
    let newlines: u64 = 0;
    for (let lane: u32 = 0; lane < WINDOW_BYTES; lane += 16) newlines |= <u64> newlinesAt(window + lane) << lane;
    let starts = ~newlines & (newlines << 1 | wasInWord ^ 1);
    wasInWord = ~newlines >> 63;
    if (end - window < WINDOW_BYTES) starts &= (<u64> 1 << <u64> (end - window)) - 1;
    for (; starts; starts &= starts - 1) addWord(window + <usize> ctz(starts), <u64> 1 << <u64> block);
  }
}

export function partitionOf(hash: u32, partitionBits: u32): u32 {
  return <u32> (<u64> hash >> <u64> (32 - partitionBits));
}

/**
 * Lists the table by partition, and returns the address. `starts` and `ends`, which begins as zeros, bound each.
 * With `asText` the list is words that each end in a newline. Otherwise it is entries: the key's spread, the `group`,
 * and the 64 bits of the blocks.
 */
export function listBlockTable(group: u32, asText: bool, partitionBits: u32, starts: usize, ends: usize): usize {
  for (let slot: u32 = 0; slot < 1 << slotBits; slot++) {
    if (!keyAt(slot)) continue;
    const partition = partitionOf(spread(keyAt(slot)), partitionBits);
    setU32(ends, partition, u32At(ends, partition) + (asText ? u32At(spans, 2 * slot + 1) + 1 : <u32> ENTRY_BYTES));
  }
  const list = allocatePartitions(starts, ends, 1 << partitionBits);
  for (let slot: u32 = 0; slot < 1 << slotBits; slot++) {
    if (!keyAt(slot)) continue;
    const hash = spread(keyAt(slot));
    const partition = partitionOf(hash, partitionBits);
    const out = list + u32At(ends, partition);
    const length = asText ? u32At(spans, 2 * slot + 1) + 1 : <u32> ENTRY_BYTES;
    if (asText) memory.copy(out, u32At(spans, 2 * slot), length);
    else {
      store<u32>(out, hash);
      store<u32>(out, group, 4);
      store<u64>(out, load<u64>(slots + (slot << 4), 8), 8);
    }
    setU32(ends, partition, u32At(ends, partition) + length);
  }
  return list;
}

/** Stores three doubles: the lowest key, the highest, and the number of bits that all the keys' blocks have. */
export function summarizeBlockTable(out: usize): void {
  let lowest = u64.MAX_VALUE;
  let highest: u64 = 0;
  let postings: u64 = 0;
  for (let slot: u32 = 0; slot < 1 << slotBits; slot++) {
    // A free slot wraps round to the highest number.
    lowest = min(lowest, keyAt(slot) - 1);
    highest = max(highest, keyAt(slot));
    postings += popcnt(load<u64>(slots + (slot << 4), 8));
  }
  store<f64>(out, <f64> lowest);
  store<f64>(out, <f64> highest, 8);
  store<f64>(out, <f64> postings, 16);
}
