// What a folder of shards says about itself. docs/store.md describes the format.

import { join } from "node:path";
import type { DumpIdentity } from "../formats/dump/dump-file.ts";
import type { TimeSpan } from "../records/census.ts";
import type { Interval } from "../records/intervals.ts";
import type { Month } from "../records/months.ts";
import { RECORD_TYPES, type RecordType } from "../records/schema.ts";
import { readTextIfExists, stampOf } from "../runtime/files.ts";

export const PLAIN_FORMAT = 1;
/** A version that knows no index must not open such a unit: it would keep the index when it forgot a record. */
export const INDEXED_FORMAT = 2;
/**
 * Goes up when arctic would make other shards of the same source. Older units still open, but are not "already done".
 * Revision 2 converts exported values, drops repeats, redacts forgotten names and writes no delta encoding.
 */
export const REVISION = 2;
// Parquet readers pass over names that start with an underscore.
export const MANIFEST_FILE = "_manifest.json";
export const SUBREDDITS_FILE = "_subreddits.json";
export const SKIPPED_FILE = "_skipped.jsonl";
export const INDEX_FILE = "_index.bin";
export const EXTRACTION_FILE = "_extraction.json";
export const TOTALS_FOLDER = "_totals";

export type EngineName = "native" | "duckdb";

export interface Shard extends TimeSpan {
  name: string;
  rows: number;
  bytes: number;
  sha256: string;
  /** In an indexed unit: the lowest and the highest, in lower case, if every row has one. */
  subreddits?: [min: string, max: string];
}

export interface IndexFile {
  bytes: number;
  sha256: string;
  /** It covers this many of the first shards. Any after them have been fetched since. */
  shards: number;
}

/** All that decides the shards' bytes, beside the input. */
export interface WriteSettings {
  engine: EngineName;
  shardRows: number;
  extras: string[];
  /** The digest of the removal list that was applied, if there was one. */
  removals?: string;
}

export interface Manifest {
  format: typeof PLAIN_FORMAT | typeof INDEXED_FORMAT;
  arctic: string;
  /** The revisions that read the source and that wrote the shards. Missing means 1. */
  revision?: { read: number; written: number };
  type: RecordType;
  /** The command that made it. A job may delete only its own. */
  madeBy: "process" | "pull" | "publish" | "fetch" | "extract";
  /** The source matched a torrent's hashes, so it is no fragment. */
  verified: boolean;
  source: DumpIdentity;
  settings: WriteSettings;
  records: number;
  skippedLines: number;
  /** Records that the source held more than once. Each counts once in `records`. */
  repeats?: number;
  /** Records of the other type, in a source that holds both. */
  otherRecords?: number;
  /** Records by the month of their time. */
  months: Record<Month, number>;
  shards: Shard[];
  index?: IndexFile;
  /** Only for a subreddit or a user. */
  coverage?: Coverage;
  /** Only for those too. It stays the same for as long as the unit only gains records. */
  lineage?: string;
}

/** The times for which an entity's records have been fetched. */
export interface Coverage {
  covered: Interval[];
  /** The part of that which was already a week old when fetched, and is not asked for again. */
  settled: Interval[];
  /** Seconds with more records than the API would page through. */
  doubtful: number[];
  /** For each torrent's info hash, the times taken from it. */
  torrents: Record<string, Interval[]>;
  /** The time of the newest record that a source is known to have. */
  newest?: number;
  /** The last fetch ended early, and the next goes on from there. */
  isUnfinished?: boolean;
}

export function shardName(index: number): string {
  return `${String(index).padStart(3, "0")}.parquet`;
}

export function isShardName(name: string): boolean {
  return /^\d{3,}\.parquet$/.test(name);
}

export function totalBytes({ shards }: Pick<Manifest, "shards">): number {
  return shards.reduce((sum, shard) => sum + shard.bytes, 0);
}

export function indexedShards({ shards, index }: Manifest): Shard[] {
  return shards.slice(0, index?.shards ?? 0);
}

export class DamagedManifest extends Error {
  constructor(path: string) {
    super(`${path} is damaged; arctic check names the remedy`);
  }
}

/** Changes whenever the manifest does. Undefined where there is none. */
export function manifestStamp(directory: string): string | undefined {
  return stampOf(join(directory, MANIFEST_FILE));
}

export function readManifest(directory: string): Manifest | undefined {
  const path = join(directory, MANIFEST_FILE);
  const text = readTextIfExists(path);
  if (text === undefined) return undefined;
  let manifest: Manifest;
  let isSound;
  try {
    manifest = JSON.parse(text);
    isSound = manifest.format > INDEXED_FORMAT ||
      RECORD_TYPES.includes(manifest.type) && Array.isArray(manifest.settings.extras) &&
        manifest.shards.every((shard) => isShardName(shard.name)) &&
        manifest.records === manifest.shards.reduce((sum, shard) => sum + shard.rows, 0);
  } catch {
    throw new DamagedManifest(path);
  }
  if (!isSound) throw new DamagedManifest(path);
  if (manifest.format > INDEXED_FORMAT) {
    throw new Error(`${path} is in format ${manifest.format}; upgrade arctic to read it`);
  }
  return manifest;
}

export function formatManifest(manifest: Manifest): string {
  return JSON.stringify(manifest, null, 2) + "\n";
}
