// A worker's part in using an index: which blocks of a unit can hold a match. Every rule is still applied to their
// rows, so the index can cost time, and cannot add a record.

import { type BlockSet, intersectBlocks, uniteBlocks } from "../../formats/index/block-set.ts";
import { GROUP_BLOCKS, GroupDirectory } from "../../formats/index/blocks.ts";
import { ensureCovers, type IndexHeader, type TableName } from "../../formats/index/header.ts";
import { keysOfTexts } from "../../formats/index/keys.ts";
import { IndexReader } from "../../formats/index/reader.ts";
import { DamagedIndex, openIndexFile, SectionReader } from "../../formats/index/sections.ts";
import { rowRange } from "../../records/column-source.ts";
import type { Field, RecordType } from "../../records/schema.ts";
import type { RandomAccess } from "../../runtime/files.ts";
import type { Shard } from "../../store/manifest.ts";
import type { Summary } from "../prune.ts";
import { type FoundFlags, hasTextRule, type Selection } from "../select/selection.ts";
import type { Portion } from "../sources/read-task.ts";
import { TextLookUp } from "./text-look-up.ts";

export interface LookUpTask {
  path: string;
  bytes: number;
  type: RecordType;
  /** Those that the index is to cover. */
  shards: Pick<Shard, "sha256" | "rows">[];
}

/** A row group that can hold a match. */
export interface GroupHit {
  /** Its place in the unit. */
  number: number;
  /** Its place in its shard. */
  firstRow: number;
  rows: number;
  /** Without them, all. */
  blocks?: number[];
}

/** The groups of each shard, or why the index cannot be used. */
export type LookUp = { groups: GroupHit[][] } | { fault: string };

/** One rule's list of names or ids. */
interface KeyedRule {
  table: TableName;
  keys: Uint32Array;
  found?: FoundFlags;
}

function keyedRulesOf(
  { subreddits, authors, ids, linkIds, threads, found }: Selection,
  type: RecordType,
): KeyedRule[][] {
  const ofThreads = type === "comments" ? "thread" : "id";
  const ofNames = (table: TableName, names: string[], found?: FoundFlags): KeyedRule[] => [
    { table, keys: keysOfTexts(table, names), found },
  ];
  const rules: KeyedRule[][] = [];
  if (subreddits) rules.push(ofNames("subreddit", subreddits, found?.subreddits));
  if (authors) rules.push(ofNames("author", authors, found?.authors));
  if (ids) rules.push([{ table: "id", keys: ids[type].table, found: found?.ids?.[type] }]);
  if (linkIds) rules.push([{ table: ofThreads, keys: linkIds.table, found: found?.linkIds }]);
  if (threads) {
    rules.push([{ table: ofThreads, keys: threads.ids.table }, { table: "id", keys: threads.orphans.table }]);
  }
  return rules;
}

const textLookUps = new WeakMap<Selection, TextLookUp | undefined>();

async function textLookUpOf(selection: Selection): Promise<TextLookUp | undefined> {
  if (!hasTextRule(selection) || textLookUps.has(selection)) return textLookUps.get(selection);
  const [{ clueOf }, { TextLookUp }] = await Promise.all([import("./clues.ts"), import("./text-look-up.ts")]);
  const clue = clueOf(selection);
  textLookUps.set(selection, clue && new TextLookUp(clue));
  return textLookUps.get(selection);
}

function candidateBlocks(index: IndexReader, rules: KeyedRule[][], text?: TextLookUp): BlockSet | undefined {
  let blocks: BlockSet | undefined;
  rules.forEach((alternatives, place) => {
    // A later rule will leave blocks unread, and a name that only those have must not be reported as missing.
    const notesFound = text !== undefined || place < rules.length - 1;
    const sets = alternatives.map(({ table, keys, found }) =>
      index.blocksWith(table, keys, notesFound ? found : undefined)
    );
    blocks = intersectBlocks(blocks, sets.reduce<BlockSet | undefined>(uniteBlocks, sets[0]));
  });
  const isAnyLeft = blocks?.includes(1) ?? true;
  return isAnyLeft ? intersectBlocks(blocks, text?.blocksIn(index)) : blocks;
}

function groupsOf({ shards }: IndexHeader, candidates: BlockSet | undefined): GroupHit[][] {
  let number = 0;
  return shards.map(({ groupRows }) => {
    const hits: GroupHit[] = [];
    let firstRow = 0;
    for (const rows of groupRows) {
      const ofGroup = candidates?.subarray(number * GROUP_BLOCKS, (number + 1) * GROUP_BLOCKS);
      if (!ofGroup) hits.push({ number, firstRow, rows });
      else if (ofGroup.includes(1)) hits.push({ number, firstRow, rows, blocks: placesOfOnes(ofGroup) });
      number++;
      firstRow += rows;
    }
    return hits;
  });
}

function placesOfOnes(bytes: Uint8Array): number[] {
  const places = [];
  for (let place = bytes.indexOf(1); place >= 0; place = bytes.indexOf(1, place + 1)) places.push(place);
  return places;
}

/** What gives, from a unit's index, the groups of each shard that can hold a match. */
export async function groupFinder(
  selection: Selection,
  { bytes, type, shards }: Omit<LookUpTask, "path">,
): Promise<(file: RandomAccess) => GroupHit[][]> {
  const text = await textLookUpOf(selection);
  return (file) => {
    const index = new IndexReader(new SectionReader(file, bytes));
    ensureCovers(index.header, shards);
    return groupsOf(index.header, candidateBlocks(index, keyedRulesOf(selection, type), text)).slice(0, shards.length);
  };
}

/** The part of a group that can hold a match: a slice with the pages of those blocks alone, and their rows. */
export function portionOf(
  section: Uint8Array<ArrayBuffer>,
  hit: GroupHit,
  fields: Field[],
  mayHoldMatch: (bounds: Partial<Summary>) => boolean,
): Portion | undefined {
  const { firstRow, rows, blocks: candidates } = hit;
  const directory = new GroupDirectory(section, rows, fields);
  const isWanted = (block: number): boolean => block < directory.blocks && mayHoldMatch(directory.boundsOf(block));
  const blocks = (candidates ?? Array.from(rowRange(0, directory.blocks))).filter(isWanted);
  if (blocks.length === 0) return undefined;
  const slice = { group: directory.groupOf(blocks), firstRow, rows, rowInGroup: 0, isSticky: false, groupKey: "" };
  return { slice, rows: directory.rowsOf(blocks) };
}

export async function lookUp(selection: Selection, task: LookUpTask): Promise<LookUp> {
  const findGroups = await groupFinder(selection, task);
  try {
    using file = openIndexFile(task.path);
    return { groups: findGroups(file) };
  } catch (error) {
    if (error instanceof DamagedIndex) return { fault: error.message };
    throw error;
  }
}
