import { join } from "node:path";
import type { SkippedLine } from "../../formats/dump/line-audit.ts";
import type { Batch } from "../../records/batch.ts";
import { Census } from "../../records/census.ts";
import { type Field, type RecordType, schemaOf } from "../../records/schema.ts";
import { writeAll, writeDurably } from "../../runtime/files.ts";
import { VERSION } from "../../runtime/version.ts";
import type { Wanted } from "../select/selector.ts";
import { assertRoom } from "../../store/disk.ts";
import { FORMAT_VERSION, type Manifest, type Shard, SKIPPED_FILE, SUBREDDITS_FILE } from "../../store/manifest.ts";
import type { ShardFolder } from "../../store/shard-folder.ts";
import { formatSkipped } from "../../store/skipped-file.ts";
import type { Pool } from "../pool.ts";
import { writeShards } from "./write-shards.ts";

export type Description = Omit<Manifest, "format" | "arctic" | "records" | "skippedLines" | "months" | "shards">;

/** Gives the rows to write. It reports the lines that it passes over through `onSkipped`. */
export type RowSource = (onSkipped: (lines: SkippedLine[]) => Promise<void>) => AsyncIterable<{ batch?: Batch }>;

/** Takes each shard as it is written. The conversion waits for it. */
export interface ShardWatcher {
  add(shard: Shard, directory: string): Promise<void>;
  /** The shards are about to move from that directory. */
  drain(): Promise<void>;
}

/** Turns batches into shards. */
export interface ShardEngine {
  /** The columns that the batches must have, for shards of these fields. */
  fieldsToRead(fields: Field[]): string[];
  writeShards: typeof writeShards;
}

const NATIVE_ENGINE: ShardEngine = { fieldsToRead: (fields) => fields.map((field) => field.name), writeShards };

export function wholeRecords(type: RecordType, extras: string[], engine = NATIVE_ENGINE): Wanted {
  return { fields: engine.fieldsToRead(schemaOf(type, extras)) };
}

export async function* batchesOf(results: AsyncIterable<{ batch?: Batch }>): AsyncGenerator<Batch> {
  for await (const { batch } of results) if (batch?.rows) yield batch;
}

/** Replaces the folder, whose lock must be held, with the source's rows. The source may still add to `description`. */
export function writeFolder(
  { pool, minFreeBytes }: { pool: Pool; minFreeBytes: number },
  folder: ShardFolder,
  description: Description,
  source: RowSource,
  watcher?: ShardWatcher,
  engine = NATIVE_ENGINE,
): Promise<Manifest> {
  const { type, settings: { shardRows, extras } } = description;
  return folder.replace(async () => {
    using files = new DisposableStack();
    let skippedFile: Deno.FsFile | undefined;
    let skippedLines = 0;
    const results = source(async (lines) => {
      if (lines.length === 0) return;
      skippedFile ??= files.use(await Deno.create(join(folder.aside, SKIPPED_FILE)));
      skippedLines += lines.length;
      await writeAll(skippedFile, new TextEncoder().encode(formatSkipped(lines)));
    });

    const census = new Census();
    const shards: Shard[] = [];
    const writing = { directory: folder.aside, type, fields: schemaOf(type, extras), shardRows, census };
    for await (const shard of engine.writeShards(pool, batchesOf(results), writing)) {
      shards.push(shard);
      if (minFreeBytes) assertRoom(folder.aside, shard.bytes, minFreeBytes);
      await watcher?.add(shard, folder.aside);
    }
    await watcher?.drain();
    await skippedFile?.sync();
    await writeDurably(join(folder.aside, SUBREDDITS_FILE), JSON.stringify(census.subreddits()));
    const records = shards.reduce((sum, shard) => sum + shard.rows, 0);
    return {
      format: FORMAT_VERSION,
      arctic: VERSION,
      ...description,
      records,
      skippedLines,
      months: census.months,
      shards,
    };
  });
}
