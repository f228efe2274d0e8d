// A part, opened: the runs of rows that are pruned, masked and read as one. Mostly a segment is a shard.

import { join } from "node:path";
import { type Footer, type Group, readFooter } from "../../formats/parquet/footer.ts";
import { type GroupSlice, slicesOf } from "../../formats/parquet/slices.ts";
import { UNKNOWN } from "../../records/census.ts";
import { ANYWHERE, type Extent } from "../../records/extent.ts";
import { isCurrentlyWritten } from "../../store/already-done.ts";
import { INDEX_FILE, type Manifest, type Shard } from "../../store/manifest.ts";
import { ShardFolder } from "../../store/shard-folder.ts";
import { changedWhileRead, unchangedCheck } from "../../store/unchanged.ts";
import { type Summary, timeBounds } from "../prune.ts";
import type { Part } from "./part.ts";

/** A larger shard is several segments, so that comparing the ids of one takes bounded memory. */
const MAX_SEGMENT_ROWS = 2_000_000;

export interface Segment {
  part: Part;
  path: string;
  /** Its place in the file. */
  firstRow: number;
  rows: number;
  /** Its place in the part. */
  rowsBefore: number;
  summary: Summary;
  extent: Extent;
  /** Given where it is less than a whole file. */
  slice?: GroupSlice;
  /** Of its file, where a manifest lists that. */
  sha256?: string;
  /** The file's place in that list. */
  shard?: number;
}

/** What a worker needs to read a unit's index. */
export interface IndexPlace {
  path: string;
  bytes: number;
  /** They tell the shards' columns. */
  extras: string[];
}

export interface OpenPart {
  segments: Segment[];
  manifest?: Manifest;
  index?: IndexPlace;
  /** The digest of the removal list that its shards have been cleared under. */
  clearedUnder?: string;
  /** Call it after each read. What it throws explains any failure of that read. */
  assertUnchanged(): void;
}

export function extentOfGroup({ statistics: { time, timeHasNulls, subreddit } }: Group): Extent {
  const sole = subreddit && subreddit[0] === subreddit[1] ? subreddit[0].toLowerCase() : undefined;
  return { ...time && !timeHasNulls ? { first: time[0], last: time[1] } : ANYWHERE, subreddit: sole };
}

export function summaryOfSlice({ type }: Pick<Part, "type">, { group }: GroupSlice): Summary {
  const { time, score, id } = group.statistics;
  return { type, time, score, id };
}

/** The slices of a shard that a manifest lists with this many rows. */
export function slicesOfShard(path: string, rows: number): GroupSlice[] {
  const footer = readFooter(path);
  if (footer.rows !== rows) {
    throw new Error(`${path} is not the shard that its manifest lists; run the command again, and then arctic check`);
  }
  return slicesOf(path, footer);
}

function segmentOfSlice(part: Part, path: string, slice: GroupSlice, rowsBefore: number): Segment {
  const { firstRow, rows } = slice;
  const summary = summaryOfSlice(part, slice);
  return {
    part,
    path,
    firstRow,
    rows,
    rowsBefore: rowsBefore + firstRow,
    summary,
    extent: extentOfGroup(slice.group),
    slice,
  };
}

function openFile(part: Part, footer: Footer): OpenPart {
  const segments = slicesOf(part.path, footer).map((slice) => segmentOfSlice(part, part.path, slice, 0));
  return { segments, assertUnchanged: () => {} };
}

function openUnit(part: Part): OpenPart {
  const held = new ShardFolder(part.path).read();
  if (!held) throw changedWhileRead(part.path);
  const { directory, manifest } = held;
  const hasUndated = UNKNOWN in manifest.months;
  let rowsBefore = 0;
  const segmentsOfShard = (listed: Shard, shard: number): Segment[] => {
    const { name, rows, sha256, first, last, subreddits } = listed;
    const path = join(directory, name);
    const before = rowsBefore;
    rowsBefore += rows;
    if (part.shards && !part.shards.includes(name)) return [];
    if (rows > MAX_SEGMENT_ROWS) {
      return slicesOfShard(path, rows).map((slice) => ({
        ...segmentOfSlice(part, path, slice, before),
        sha256,
        shard,
      }));
    }
    const summary = { type: part.type, time: timeBounds(listed) };
    const extent = { ...hasUndated ? ANYWHERE : { first, last }, subreddits };
    return [{ part, path, firstRow: 0, rows, rowsBefore: before, summary, extent, sha256, shard }];
  };
  return {
    segments: manifest.shards.flatMap(segmentsOfShard),
    manifest,
    index: manifest.index &&
      { path: join(directory, INDEX_FILE), bytes: manifest.index.bytes, extras: manifest.settings.extras },
    clearedUnder: isCurrentlyWritten(manifest) ? manifest.settings.removals : undefined,
    assertUnchanged: unchangedCheck(directory, manifest),
  };
}

const opened = new WeakMap<Part, OpenPart>();

/** A part is opened once, so that every plan over it sees the same shards or fails. */
export function openPart(part: Part): OpenPart {
  if (!opened.has(part)) opened.set(part, part.file ? openFile(part, part.file.footer) : openUnit(part));
  return opened.get(part)!;
}
