// The last section of an index file, in JSON. It says what the index was made of and what the other sections are.

import { SLICE_ROWS } from "../parquet/chunks.ts";
import { isCount } from "../parquet/read-errors.ts";
import { DamagedIndex, ensureSound, SectionReader } from "./sections.ts";

export const TABLE_NAMES = ["subreddit", "author", "thread", "id", "word"] as const;
export type TableName = typeof TABLE_NAMES[number];

/** Enough of a shard's SHA-256 to tell it from any other. */
const SHARD_DIGEST_LENGTH = 16;

export function shardDigest(sha256: string): string {
  return sha256.slice(0, SHARD_DIGEST_LENGTH);
}

/** From keys to blocks. Its 2 ** `pageBits` pages are sections in a row. */
export interface TableHeader {
  firstSection: number;
  pageBits: number;
  /** No key lies outside these. */
  keyBounds: [lowest: number, highest: number];
}

/** The first sections are the directories of the row groups, in order. */
export interface IndexHeader {
  shards: { digest: string; groupRows: number[] }[];
  /** Submissions have no table of threads, since each is its own. */
  tables: Partial<Record<TableName, TableHeader>>;
  /** Each section is some of the distinct words, a line each, as zstd. */
  vocabulary: { firstSection: number; sectionBytes: number[] };
}

export function encodeHeader(header: IndexHeader): Uint8Array {
  return new TextEncoder().encode(JSON.stringify(header));
}

const MAX_PAGE_BITS = 30;

function isSound({ shards, tables, vocabulary }: IndexHeader): boolean {
  const hasRows = (rows: number): boolean => isCount(rows - 1, SLICE_ROWS - 1);
  const isTable = ({ pageBits, keyBounds }: TableHeader): boolean =>
    isCount(pageBits, MAX_PAGE_BITS) && keyBounds.length === 2;
  return shards.every(({ groupRows }) => groupRows.every(hasRows)) && Object.values(tables).every(isTable) &&
    Array.isArray(vocabulary.sectionBytes);
}

/** Throws unless the index was made of these shards. It may go on with more, which are gone. */
export function ensureCovers(header: IndexHeader, shards: { sha256: string; rows: number }[]): void {
  shards.forEach(({ sha256, rows }, place) => {
    const indexed = header.shards.at(place);
    const indexedRows = indexed?.groupRows.reduce((sum, groupRows) => sum + groupRows, 0);
    ensureSound(indexed?.digest === shardDigest(sha256) && indexedRows === rows, "it was made of other shards");
  });
}

export function readHeader(sections: SectionReader): IndexHeader {
  const text = new TextDecoder().decode(sections.read(sections.count - 1));
  try {
    const header: IndexHeader = JSON.parse(text);
    if (isSound(header)) return header;
  } catch {
    // It is refused below.
  }
  throw new DamagedIndex("it is damaged");
}
