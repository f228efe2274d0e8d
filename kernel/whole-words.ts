// Finds whole words and phrases in text as a reader sees it: entities decoded, Markdown's escapes gone, and any run of
// white space as one space. See src/engine/select/words.ts.
//
// The terms form a trie over folded code points, which is walked from each place where a word starts. A filter on the
// word's first bytes spares most of those walks, so a thousand terms cost little more than one.
//
// A finder is nine 32-bit words, named below. An edge is 16 bytes: its node and code point as one key, then its child.

import { alphanumerics, BACKSLASH, CASE_BITS, SPACE } from "./ascii";
import { codePointEnd, entryOf, FOLDED, LETTER, readCodePoint, UNSPACED } from "./code-points";
import { firstBytes, GOLDEN } from "./dictionary";
import { entityByte, entityLength } from "./entities";
import { allocate, allocateZeroed, setU32, u32At } from "./memory";

const EDGES = 0;
const EDGE_SHIFT = 1;
const NODES = 2;
/** A byte for each node: how the terms that end there do so. */
const ENDINGS = 3;
/** A byte for each hash of a word's first bytes. */
const FILTER = 4;
const KEY_BYTES = 5;
const STARTS_WITH_PUNCTUATION = 6;
/** A coarser filter, which needs no word's length: it hashes only as many bytes as every term's first word has. */
const HEAD_FILTER = 7;
const HEAD_MASK = 8;

const WHOLE = 1;
const ANY_ENDING = 2;
const ROOT: u32 = 1;
const FILTER_BITS = 16;
const HEAD_BITS = 14;
const WINDOW_BYTES: usize = 64;

/**
 * `keyBytes` is at most 7, and no longer than any term that is only the start of a word. `headBytes` is at most 4, and
 * every term starts with that many ASCII letters or digits.
 */
export function makeWordFinder(codePoints: u32, keyBytes: u32, headBytes: u32, startsWithPunctuation: bool): usize {
  const finder = allocate(9 * 4);
  setU32(finder, HEAD_FILTER, allocateZeroed(1 << HEAD_BITS));
  setU32(finder, HEAD_MASK, <u32> firstBytes(u64.MAX_VALUE, headBytes));
  const edgeBits = 34 - clz(codePoints | 1);
  setU32(finder, EDGES, allocateZeroed(16 << edgeBits));
  setU32(finder, EDGE_SHIFT, 64 - edgeBits);
  setU32(finder, NODES, ROOT);
  setU32(finder, ENDINGS, allocateZeroed(ROOT + 1 + codePoints));
  setU32(finder, FILTER, allocateZeroed(1 << FILTER_BITS));
  setU32(finder, KEY_BYTES, keyBytes);
  setU32(finder, STARTS_WITH_PUNCTUATION, u32(startsWithPunctuation));
  return finder;
}

/** The edge's address, or the free one where it belongs. */
function findEdge(finder: usize, key: u64): usize {
  const shift = <u64> u32At(finder, EDGE_SHIFT);
  const mask = <u32> (u64.MAX_VALUE >> shift);
  let slot = <u32> (key * GOLDEN >> shift);
  let edge = u32At(finder, EDGES) + (slot << 4);
  while (load<u64>(edge) && load<u64>(edge) != key) {
    slot = (slot + 1) & mask;
    edge = u32At(finder, EDGES) + (slot << 4);
  }
  return edge;
}

function edgeKey(node: u32, code: u32): u64 {
  return <u64> node << 32 | code;
}

function asciiRunLength(at: usize, end: usize): u32 {
  return <u32> min<usize>(ctz(~i8x16.bitmask(alphanumerics(v128.load(at)))), end - at);
}

function filterPlace(finder: usize, at: usize, runLength: u32): usize {
  const key = firstBytes(load<u64>(at) | CASE_BITS, min(runLength, u32At(finder, KEY_BYTES)));
  return u32At(finder, FILTER) + <u32> (key * GOLDEN >> (64 - FILTER_BITS));
}

function headHash(head: u32): u32 {
  return (head | <u32> CASE_BITS) * 0x9e3779b1 >> 32 - HEAD_BITS;
}

/** The text must be folded already. Returns the number by which hits name the term. */
export function addTerm(finder: usize, at: usize, end: usize, allowsAnyEnding: bool): u32 {
  store<u8>(filterPlace(finder, at, asciiRunLength(at, end)), 1);
  store<u8>(u32At(finder, HEAD_FILTER) + headHash(load<u32>(at) & u32At(finder, HEAD_MASK)), 1);
  let node = ROOT;
  for (; at < end; at = codePointEnd) {
    const key = edgeKey(node, readCodePoint(at));
    const edge = findEdge(finder, key);
    if (!load<u64>(edge)) {
      setU32(finder, NODES, u32At(finder, NODES) + 1);
      store<u64>(edge, key);
      store<u32>(edge, u32At(finder, NODES), 8);
    }
    node = load<u32>(edge, 8);
  }
  const ending = u32At(finder, ENDINGS) + node;
  store<u8>(ending, load<u8>(ending) | (allowsAnyEnding ? ANY_ENDING : WHOLE));
  return node << 1 | u32(allowsAnyEnding);
}

function isPunctuation(byte: u32): bool {
  return byte > SPACE && byte < 0x7f && !(entryOf(byte) & LETTER);
}

/** Where the character that `readVisible` last gave ends. */
let visibleEnd: usize = 0;

/** The entry of the character that a reader sees at `at`. */
function readVisible(at: usize, end: usize): u32 {
  if (load<u8>(at) == BACKSLASH && at + 1 < end && isPunctuation(load<u8>(at, 1))) at++;
  const entity = entityLength(at, end);
  if (entity) {
    visibleEnd = at + entity;
    return entryOf(entityByte(at));
  }
  const entry = entryOf(readCodePoint(at));
  visibleEnd = codePointEnd;
  if ((entry & FOLDED) == SPACE) {
    while (visibleEnd < end && (entryOf(readCodePoint(visibleEnd)) & FOLDED) == SPACE) visibleEnd = codePointEnd;
  }
  return entry;
}

/** Whether the neighbour makes a match that has this edge part of a longer word. */
function continuesWord(neighbour: u32, edge: u32): bool {
  return (neighbour & LETTER) != 0 && !((neighbour | edge) & UNSPACED);
}

function mayStartMatch(at: usize, first: u32, start: usize, end: usize): bool {
  if (at == start) return true;
  let before = at - 1;
  while (before > start && (load<u8>(before) & 0xc0) == 0x80) before--;
  if (continuesWord(entryOf(readCodePoint(before)), first) || entityLength(before, end)) return false;
  // An escaped mark is read from its backslash.
  let backslashes: usize = 0;
  while (at - backslashes > start && load<u8>(at - backslashes - 1) == BACKSLASH) backslashes++;
  return !(backslashes & 1 && isPunctuation(load<u8>(at)));
}

let hitCount: u32 = 0;

function addHit(row: u32, term: u32, from: usize, to: usize): void {
  const hit = allocate(16);
  setU32(hit, 0, row);
  setU32(hit, 1, term);
  setU32(hit, 2, from);
  setU32(hit, 3, to);
  hitCount++;
}

function matchAt(finder: usize, row: u32, from: usize, start: usize, end: usize): void {
  let node = ROOT;
  for (let at = from; at < end;) {
    const entry = readVisible(at, end);
    const child = load<u32>(findEdge(finder, edgeKey(node, entry & FOLDED)), 8);
    at = visibleEnd;
    if (!child || node == ROOT && !mayStartMatch(from, entry, start, end)) return;
    node = child;
    const ending = load<u8>(u32At(finder, ENDINGS) + node);
    if (ending & ANY_ENDING) addHit(row, node << 1 | 1, from - start, at - start);
    if (ending & WHOLE && (at >= end || !continuesWord(readVisible(at, end), entry))) {
      addHit(row, node << 1, from - start, at - start);
    }
  }
}

function findInRow(finder: usize, row: u32, start: usize, end: usize, stopsAtFirst: bool): void {
  const hitsBefore = hitCount;
  const lowestOther: i8 = u32At(finder, STARTS_WITH_PUNCTUATION) ? SPACE : 0x7f;
  const headFilter = u32At(finder, HEAD_FILTER);
  const headMask = u32At(finder, HEAD_MASK);
  let wasInRun: u64 = 0;
  for (let window = start; window < end; window += WINDOW_BYTES) {
    let runs: u64 = 0;
    let others: u64 = 0;
    for (let lane: u32 = 0; lane < WINDOW_BYTES; lane += 16) {
      const bytes = v128.load(window + lane);
      // As signed bytes, those that lead a longer code point are from -64 to -1.
      const leads = v128.and(i8x16.ge_s(bytes, i8x16.splat(-64)), bytes);
      runs |= <u64> i8x16.bitmask(alphanumerics(bytes)) << lane;
      others |= <u64> i8x16.bitmask(v128.or(leads, i8x16.gt_s(bytes, i8x16.splat(lowestOther)))) << lane;
    }
    let starts = runs & ~(runs << 1 | wasInRun) | others & ~runs;
    wasInRun = runs >> 63;
    if (end - window < WINDOW_BYTES) starts &= (<u64> 1 << <u64> (end - window)) - 1;
    for (; starts; starts &= starts - 1) {
      const at = window + <usize> ctz(starts);
      const head = load<u32>(at) & headMask;
      if (!(load<u8>(headFilter + headHash(head)) | head & 0x80808080)) continue;
      const runLength = asciiRunLength(at, end);
      // A letter beyond ASCII may fold into it, and so lengthen the run.
      if (!(load<u8>(filterPlace(finder, at, runLength)) | load<u8>(at + runLength) & 0x80)) continue;
      matchAt(finder, row, at, start, end);
      if (stopsAtFirst && hitCount > hitsBefore) return;
    }
  }
}

/**
 * Appends the hits in the rows that `candidates` marks to the heap, and returns how many there are. A hit is four
 * words: the row, the term's number, and the offsets of its start and end in the row.
 */
export function findWords(
  finder: usize,
  candidates: usize,
  offsets: usize,
  data: usize,
  rows: u32,
  stopsAtFirst: bool,
): u32 {
  hitCount = 0;
  for (let row: u32 = 0; row < rows; row++) {
    if (!load<u8>(candidates + row)) continue;
    findInRow(finder, row, data + u32At(offsets, row), data + u32At(offsets, row + 1), stopsAtFirst);
  }
  return hitCount;
}
