// A worker's two parts in making an index: listing the keys of one row group, and merging one partition of the lists.

import type { Column } from "../../records/batch.ts";
import { type Partitioned, partitionWith } from "../../records/packed-rows.ts";
import { fieldNames, type RecordType, TEXT_FIELDS } from "../../records/schema.ts";
import { release } from "../../runtime/buffers.ts";
import { copyIn, heap, kernel, withScratch } from "../../runtime/kernel.ts";
import { type EncodedGroup, encodeGroup } from "../parquet/group-writer.ts";
import type { PendingGroup } from "../parquet/row-groups.ts";
import { describeCodePoints } from "../text/code-points.ts";
import { ZstdContext } from "../zstd/context.ts";
import { blockRowsOf, GROUP_BLOCKS } from "./blocks.ts";
import type { TableHeader, TableName } from "./header.ts";
import { KEYED_FIELDS, keysInHeap } from "./keys.ts";

export interface KeyList {
  table: TableName;
  entries: Partitioned;
  /** For a column of text: its distinct words, a line each. */
  words?: Partitioned;
  keyBounds: TableHeader["keyBounds"];
  /** The pairs of a key and a block. */
  postings: number;
}

export interface IndexingTask {
  group: PendingGroup;
  type: RecordType;
  /** Its place in the unit. */
  number: number;
  /** Keys are divided into two to the power of this many partitions. */
  partitionBits: number;
}

export interface IndexedGroup extends EncodedGroup {
  blockRows: number;
  lists: KeyList[];
}

/** A table of this many slots takes the keys of a usual group without growing. */
const slotBitsFor = (rows: number): number => Math.ceil(Math.log2(2 * rows + 2));

function listTable(group: number, partitionBits: number, { asText }: { asText: boolean }): Partitioned {
  const list = (starts: number, ends: number): number =>
    kernel.listBlockTable(group, Number(asText), partitionBits, starts, ends);
  return partitionWith(2 ** partitionBits, list);
}

function addWordsOf(column: Column, rows: number, blockRows: number): void {
  describeCodePoints(column, rows);
  for (let from = 0; from < rows; from += blockRows) {
    const start = kernel.heapTop();
    const end = kernel.splitWords(column.offsets, column.data, from, Math.min(rows, from + blockRows));
    kernel.addWords(start, end, from / blockRows);
  }
}

function listKeys(table: TableName, column: Column, blockRows: number, task: IndexingTask): KeyList {
  const { group: { rows }, number, partitionBits } = task;
  kernel.startBlockTable(slotBitsFor(table === "subreddit" ? 1 : rows));
  if (table === "word") addWordsOf(column, rows, blockRows);
  else kernel.addKeys(keysInHeap(table, column, rows), rows, blockRows);
  const summary = kernel.allocate(3 * 8);
  kernel.summarizeBlockTable(summary);
  const [lowest, highest, postings] = new Float64Array(heap(), summary, 3);
  const entries = listTable(number, partitionBits, { asText: false });
  const words = table === "word" ? listTable(number, partitionBits, { asText: true }) : undefined;
  return { table, entries, words, keyBounds: [lowest, highest], postings };
}

export function encodeIndexedGroup(task: IndexingTask): IndexedGroup {
  const blockRows = blockRowsOf(task.group);
  const lists: KeyList[] = [];
  const inspect = (column: Column): void => {
    const isKeyed = Object.hasOwn(KEYED_FIELDS, column.name) && fieldNames(task.type).includes(column.name);
    if (isKeyed) lists.push(listKeys(KEYED_FIELDS[column.name], column, blockRows, task));
    if (TEXT_FIELDS[task.type].includes(column.name)) lists.push(listKeys("word", column, blockRows, task));
  };
  return { ...encodeGroup(task.group, { blockRows, inspect }), blockRows, lists };
}

/**
 * How many more bits a key keeps than it takes to tell a table's keys apart. Each halves the blocks that are read in
 * vain, and costs a bit for each key. Ids are as many as the rows, so several of them share a list.
 */
const SPARE_BITS: Record<TableName, number> = { subreddit: 10, author: 5, thread: 4, id: -3, word: 5 };
const ENTRY_BYTES = 16;

export interface PostingsTask {
  table: TableName;
  entries: Uint8Array<ArrayBuffer>;
  partitionBits: number;
  pageBits: number;
  groups: number;
  /** The blocks that have rows. */
  blocks: number;
}

/** The pages of one partition. */
export function mergePostings({ table, entries, partitionBits, pageBits, groups, blocks }: PostingsTask): Partitioned {
  return withScratch(() => {
    const count = entries.length / ENTRY_BYTES;
    const at = copyIn(entries);
    release(entries.buffer);
    const allBlocks = groups * GROUP_BLOCKS;
    // A word that is in most blocks saves no reading, and such words would be most of the index.
    const maxListed = table === "word" ? Math.ceil(blocks / 2) : allBlocks;
    const encode = (starts: number, ends: number): number =>
      kernel.encodePostings(at, count, partitionBits, pageBits, SPARE_BITS[table], allBlocks, maxListed, starts, ends);
    return partitionWith(2 ** (pageBits - partitionBits), encode);
  });
}

export interface VocabularySection {
  compressed: Uint8Array<ArrayBuffer>;
  bytes: number;
}

/** The distinct words of one partition. */
export function mergeVocabulary(lines: Uint8Array): VocabularySection {
  return withScratch(() => {
    const at = copyIn(lines);
    kernel.startBlockTable(slotBitsFor(1));
    kernel.addWords(at, at + lines.length, 0);
    const { bytes } = listTable(0, 0, { asText: true });
    // In order, neighbours share their first letters.
    const words = new TextDecoder("utf-8", { ignoreBOM: true }).decode(bytes).split(/(?<=\n)/).sort();
    using encoder = ZstdContext.encoder({});
    return { compressed: encoder.compress(Buffer.from(words.join(""))), bytes: bytes.length };
  });
}
