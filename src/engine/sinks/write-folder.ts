// The sink that makes a unit: rows go into shards, and the folder is swapped in whole.

import { join } from "node:path";
import type { Batch } from "../../records/batch.ts";
import { Census } from "../../records/census.ts";
import { schemaOf } from "../../records/schema.ts";
import { writeAll } from "../../runtime/files.ts";
import { VERSION } from "../../runtime/version.ts";
import { assertRoom } from "../../store/disk.ts";
import {
  INDEX_FILE,
  INDEXED_FORMAT,
  type IndexFile,
  type Manifest,
  PLAIN_FORMAT,
  type Shard,
  SKIPPED_FILE,
} from "../../store/manifest.ts";
import type { ShardFolder } from "../../store/shard-folder.ts";
import { formatSkipped } from "../../store/skipped-file.ts";
import { writeSubredditCounts } from "../../store/subreddit-counts.ts";
import type { PartialResult } from "../plan.ts";
import type { Pool } from "../pool.ts";
import { type ShardWriting, writeShards } from "./write-shards.ts";

/** All of a manifest that does not follow from the rows. */
export type Description = Omit<
  Manifest,
  "format" | "arctic" | "records" | "skippedLines" | "months" | "shards" | "index"
>;

export type RowsToWrite = AsyncIterable<Pick<PartialResult, "batch" | "skipped">>;

/** Takes each shard as it is written. The conversion waits for it. */
export interface ShardWatcher extends Pick<ShardWriting, "maxShardBytes"> {
  add(shard: Shard, directory: string): Promise<void>;
  /** The shards are about to move from that directory. */
  drain(): Promise<void>;
}

/** Turns batches into shards. */
export type ShardWriter = typeof writeShards;

export interface FolderWriting {
  /** Its lock must be held. */
  folder: ShardFolder;
  description: Description;
  /** The disk to leave free. */
  minFreeBytes: number;
  /** Also replace shards that no manifest lists. */
  force?: boolean;
  /** The folder's first shards, which stay as they are, with their counts and their index. The rows follow them. */
  kept?: { shards: Shard[]; census: Census; index?: IndexFile };
  watcher?: ShardWatcher;
  writer?: ShardWriter;
  /** Gives the manifest its last details, once all the rows are written. It may also throw, and nothing changes. */
  finish?(manifest: Manifest): Manifest;
}

/** A second name costs nothing. FAT and some network disks have none to give, and there a copy does. */
function carryOver(from: string, to: string): Promise<void> {
  return Deno.link(from, to).catch(() => Deno.copyFile(from, to));
}

export function writeFolder(pool: Pool, writing: FolderWriting, rows: RowsToWrite): Promise<Manifest> {
  const { folder, description, minFreeBytes, force, kept, watcher, writer = writeShards, finish } = writing;
  const { type, settings: { shardRows, extras } } = description;
  const directory = folder.aside;
  return folder.replace({ signal: pool.signal, force }, async () => {
    using files = new DisposableStack();
    let skippedFile: Deno.FsFile | undefined;
    let skippedLines = 0;
    const batches = async function* (): AsyncGenerator<Batch> {
      for await (const { batch, skipped } of rows) {
        if (skipped?.length) {
          skippedFile ??= files.use(await Deno.create(join(directory, SKIPPED_FILE)));
          skippedLines += skipped.length;
          await writeAll(skippedFile, new TextEncoder().encode(formatSkipped(skipped)));
        }
        if (batch?.rows) yield batch;
      }
    };

    const census = kept?.census ?? new Census();
    const shards = [...kept?.shards ?? []];
    for (const { name } of shards) await carryOver(join(folder.path, name), join(directory, name));
    let index = kept?.index && { ...kept.index, shards: Math.min(kept.index.shards, shards.length) };
    if (index) await carryOver(join(folder.path, INDEX_FILE), join(directory, INDEX_FILE));
    const layout: ShardWriting = {
      directory,
      type,
      fields: schemaOf(type, extras),
      shardRows,
      maxShardBytes: watcher?.maxShardBytes,
      census,
      firstShard: shards.length,
      onIndex: (written) => index = written,
    };
    for await (const shard of writer(pool, batches(), layout)) {
      shards.push(shard);
      if (minFreeBytes) assertRoom(directory, shard.bytes, minFreeBytes);
      await watcher?.add(shard, directory);
    }
    await watcher?.drain();
    await Promise.all([skippedFile?.sync(), writeSubredditCounts(directory, census.subreddits())]);
    const manifest: Manifest = {
      ...description,
      format: index ? INDEXED_FORMAT : PLAIN_FORMAT,
      arctic: VERSION,
      records: shards.reduce((sum, shard) => sum + shard.rows, 0),
      skippedLines,
      months: census.months,
      shards,
      index,
    };
    return finish?.(manifest) ?? manifest;
  });
}
