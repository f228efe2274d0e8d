// Pages that give, for each key, the blocks that have it. docs/index.md describes them.
//
// The input is the entries of block-table.ts, in the order of their groups. Keys that share the top bits of their
// spread share one list, so a page needs to hold no key in full.

import {
  endOfWriting,
  hasOverrun,
  putBits,
  putGamma,
  putRising,
  startReading,
  startWriting,
  takeBits,
  takeGamma,
  takeRising,
} from "./bit-codes";
import { ENTRY_BYTES, partitionOf, spread } from "./block-table";
import { allocate, allocateZeroed, i64At, rewind, setU32, u32At } from "./memory";

const GROUP_BLOCKS: u32 = 64;
const RADIX_BITS: u32 = 11;
const WIDTH_BITS: u64 = 6;
/** The most that a key and its count take, and that a block does. */
const MAX_KEY_BYTES: usize = 13;
const MAX_BLOCK_BYTES: usize = 4;

function hashAt(entries: usize, index: u32): u32 {
  return load<u32>(entries + index * ENTRY_BYTES);
}

/** A stable radix sort by the bits from `lowBit` up to `highBit`. Returns where the entries are afterwards. */
function sortByHash(entries: usize, count: u32, lowBit: u32, highBit: u32): usize {
  let spare = allocate(count * ENTRY_BYTES);
  const places = allocate(4 << RADIX_BITS);
  const mask: u32 = (1 << RADIX_BITS) - 1;
  for (let shift = lowBit; shift < highBit && count > 1; shift += RADIX_BITS) {
    memory.fill(places, 0, 4 << RADIX_BITS);
    for (let index: u32 = 0; index < count; index++) {
      const digit = hashAt(entries, index) >> shift & mask;
      setU32(places, digit, u32At(places, digit) + 1);
    }
    for (let digit: u32 = 0, total: u32 = 0; digit <= mask; digit++) {
      const size = u32At(places, digit);
      setU32(places, digit, total);
      total += size;
    }
    for (let index: u32 = 0; index < count; index++) {
      const digit = hashAt(entries, index) >> shift & mask;
      v128.store(spare + u32At(places, digit) * ENTRY_BYTES, v128.load(entries + index * ENTRY_BYTES));
      setU32(places, digit, u32At(places, digit) + 1);
    }
    const sorted = spare;
    spare = entries;
    entries = sorted;
  }
  return entries;
}

/** The bits that it takes to number the distinct keys, roughly. */
function bitsOfDistinct(entries: usize, count: u32): u32 {
  const seenBits = min<u32>(33 - clz(count | 1), 22);
  const seen = allocateZeroed(1 << seenBits);
  let distinct: u32 = 0;
  for (let index: u32 = 0; index < count; index++) {
    const at = seen + (hashAt(entries, index) & ((1 << seenBits) - 1));
    distinct += 1 - load<u8>(at);
    store<u8>(at, 1);
  }
  rewind(seen);
  return 32 - clz(distinct);
}

/** Lists the blocks of the entries from `first` up to `end`, and returns how many there are. */
function listBlocks(entries: usize, first: u32, end: u32, list: usize): u32 {
  let count: u32 = 0;
  for (let index = first; index < end;) {
    const group = load<u32>(entries + index * ENTRY_BYTES, 4);
    let blocks: u64 = 0;
    for (; index < end && load<u32>(entries + index * ENTRY_BYTES, 4) == group; index++) {
      blocks |= load<u64>(entries + index * ENTRY_BYTES, 8);
    }
    for (; blocks; blocks &= blocks - 1) setU32(list, count++, group * GROUP_BLOCKS + <u32> ctz(blocks));
  }
  return count;
}

/**
 * Writes the pages of one partition and returns their address. `starts` and `ends` bound each. A key keeps `spareBits`
 * more bits than tell the keys apart. One that is in over `maxListed` blocks is written as being in all.
 */
export function encodePostings(
  entries: usize,
  count: u32,
  partitionBits: u32,
  pageBits: u32,
  spareBits: i32,
  allBlocks: u32,
  maxListed: u32,
  starts: usize,
  ends: usize,
): usize {
  const wantedBits = <i32> (partitionBits + bitsOfDistinct(entries, count)) + spareBits;
  const keyBits = <u32> min<i32>(32, max<i32>(wantedBits, pageBits + 1));
  entries = sortByHash(entries, count, 32 - keyBits, 32 - partitionBits);
  const keys = allocate(count << 2);
  const firstEntries = allocate((count + 1) << 2);
  const blocks = allocate(allBlocks << 2);
  const pages: u32 = 1 << pageBits - partitionBits;
  const keysAPage = <u64> 1 << <u64> (keyBits - pageBits);
  const start = allocate(0);
  let out = start;
  for (let page: u32 = 0, index: u32 = 0; page < pages; page++) {
    let keyCount: u32 = 0;
    let postings: u64 = 0;
    for (; index < count && (partitionOf(hashAt(entries, index), pageBits) & (pages - 1)) == page; index++) {
      const key = partitionOf(hashAt(entries, index), keyBits) & <u32> (keysAPage - 1);
      postings += popcnt(load<u64>(entries + index * ENTRY_BYTES, 8));
      if (keyCount && key == u32At(keys, keyCount - 1)) continue;
      setU32(firstEntries, keyCount, index);
      setU32(keys, keyCount++, key);
    }
    setU32(firstEntries, keyCount, index);

    rewind(out);
    allocate((keyCount + 1) * MAX_KEY_BYTES + <usize> postings * MAX_BLOCK_BYTES);
    setU32(starts, page, out - start);
    startWriting(out);
    putBits(keyBits, WIDTH_BITS);
    putGamma(keyCount + 1);
    putRising(keys, keyCount, 0, keysAPage);
    for (let key: u32 = 0; key < keyCount; key++) {
      const listed = listBlocks(entries, u32At(firstEntries, key), u32At(firstEntries, key + 1), blocks);
      const written = listed > maxListed ? allBlocks : listed;
      putGamma(written);
      putRising(blocks, written, 0, allBlocks);
    }
    out = endOfWriting();
    setU32(ends, page, out - start);
  }
  return start;
}

/**
 * Makes an entry of each key between the bounds, with its place among the `keys` where a group would be, and returns
 * their address. They are in the order of the pages, and `counted` gets their number.
 */
export function soughtEntries(keys: usize, count: u32, lowest: f64, highest: f64, counted: usize): usize {
  const entries = allocate(0);
  let kept: u32 = 0;
  for (let place: u32 = 0; place < count; place++) {
    const key = <u64> i64At(keys, place);
    if (!key || <f64> key < lowest || <f64> key > highest) continue;
    const entry = allocate(ENTRY_BYTES);
    store<u32>(entry, spread(key));
    store<u32>(entry, place, 4);
    kept++;
  }
  store<u32>(counted, kept);
  return sortByHash(entries, kept, 0, 32);
}

/**
 * Looks up `count` sought entries, which must all belong on this page. It sets the byte of `marks` for each of their
 * blocks, and that of `found` for each place whose key is there. False where the page makes no sense.
 */
export function markPostings(
  page: usize,
  length: u32,
  pageBits: u32,
  allBlocks: u32,
  sought: usize,
  count: u32,
  marks: usize,
  found: usize,
): bool {
  startReading(page, length);
  const keyBits = <u32> takeBits(WIDTH_BITS);
  const keyCount = takeGamma() - 1;
  if (keyBits <= pageBits || keyBits > 32) return false;
  const keysAPage = <u64> 1 << <u64> (keyBits - pageBits);
  if (keyCount > keysAPage || keyCount > <u64> length << 3) return false;
  const keys = allocate(<usize> keyCount << 2);
  const blocks = allocate(allBlocks << 2);
  takeRising(keys, <u32> keyCount, 0, keysAPage);

  for (let key: u32 = 0, index: u32 = 0; key < <u32> keyCount && index < count; key++) {
    let isSought = false;
    for (; index < count; index++) {
      const soughtKey = partitionOf(hashAt(sought, index), keyBits) & <u32> (keysAPage - 1);
      if (soughtKey > u32At(keys, key)) break;
      if (soughtKey < u32At(keys, key)) continue;
      isSought = true;
      store<u8>(found + load<u32>(sought + index * ENTRY_BYTES, 4), 1);
    }
    const listed = takeGamma();
    if (listed > <u64> allBlocks) return false;
    if (listed == <u64> allBlocks && !isSought) continue;
    takeRising(blocks, <u32> listed, 0, allBlocks);
    for (let block: u32 = 0; isSought && block < <u32> listed; block++) store<u8>(marks + u32At(blocks, block), 1);
  }
  rewind(keys);
  return !hasOverrun();
}
