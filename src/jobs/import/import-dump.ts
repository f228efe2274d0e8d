// One dump into one folder of shards, unless that is already done.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { log } from "../../runtime/log.ts";
import type { StartMeter } from "../../runtime/progress.ts";
import {
  DamagedManifest,
  type Manifest,
  SKIPPED_FILE,
  writeManifest,
  type WriteSettings,
} from "../../store/manifest.ts";
import type { ShardFolder } from "../../store/shard-folder.ts";
import type { DuckDb } from "../duckdb-registry.ts";
import type { Pool } from "../../engine/pool.ts";
import { readDump } from "../../engine/sources/read-dump.ts";
import { type ShardWatcher, wholeRecords, writeFolder } from "../../engine/sinks/write-folder.ts";

export interface Conversions {
  pool: Pool;
  settings: WriteSettings;
  startMeter: StartMeter;
  /** The disk to leave free. */
  minFreeBytes: number;
  /** Set when DuckDB is to write the shards of dumps. */
  loadDuckDb?: () => Promise<DuckDb>;
}

export interface DumpImport extends Pick<Manifest, "madeBy" | "verified"> {
  dump: DumpFile;
  folder: ShardFolder;
  force?: boolean;
  watcher?: ShardWatcher;
}

/** The manifest, unless the folder needs writing anew. */
async function earlierImport(folder: ShardFolder, force?: boolean): Promise<Manifest | undefined> {
  if (!force && await folder.holdsStrangers()) {
    throw new Error(
      `${folder.path} holds shards that arctic has no record of; move them, or pass --force to replace them`,
    );
  }
  try {
    return (await folder.read())?.manifest;
  } catch (error) {
    if (!(force && error instanceof DamagedManifest)) throw error;
  }
}

export async function importDump(
  { pool, settings, startMeter, minFreeBytes, loadDuckDb }: Conversions,
  job: DumpImport,
): Promise<Manifest> {
  const { dump, folder, force, madeBy } = job;
  const { type, identity: source } = dump;
  using _writer = await folder.lock();
  const earlier = await earlierImport(folder, force);
  const isSameSource = source.fingerprint !== undefined && earlier?.type === type &&
    source.fingerprint === earlier.source.fingerprint && source.modified === earlier.source.modified &&
    source.bytes === earlier.source.bytes;
  const verified = job.verified || isSameSource && earlier.verified;
  if (isSameSource && !force && isDeepStrictEqual(settings, earlier.settings) && await folder.isComplete(earlier)) {
    log.info`${source.name}: already converted`;
    // Once the user has asked for these shards, they are no longer publishing's to clear.
    const adopted = { ...earlier, verified, madeBy: earlier.madeBy === "publish" ? madeBy : earlier.madeBy };
    if (!isDeepStrictEqual(adopted, earlier)) await writeManifest(folder.path, adopted);
    return adopted;
  }

  // Publishing writes only over its own shards, and has its own test for a fragment.
  const isGuarded = earlier && !force && !verified && !isSameSource && madeBy !== "publish";
  const engine = (await loadDuckDb?.())?.shardEngine;
  const wanted = wholeRecords(type, settings.extras, engine);
  using meter = startMeter(source.name, "bytes", source.bytes);
  const manifest = await writeFolder(
    { pool, minFreeBytes },
    folder,
    { type, madeBy, verified, source, settings },
    async function* (onSkipped) {
      let records = 0;
      for await (const selected of readDump(pool, { dump, wanted, meter, onSkipped })) {
        records += selected.rows;
        yield selected;
      }
      if (isGuarded && records < earlier.records) {
        throw new Error(
          `holds ${records} records, and ${folder.path} already has ${earlier.records} from ${earlier.source.name}; ` +
            "pass --force to replace them",
        );
      }
    },
    job.watcher,
    engine,
  );
  if (earlier && !isSameSource) {
    log.warn`${source.name}: replaced the ${earlier.records} records from ${earlier.source.name}`;
  }
  if (manifest.skippedLines) {
    log.warn`${source.name}: skipped ${manifest.skippedLines} lines, kept in ${join(folder.path, SKIPPED_FILE)}`;
  }
  return manifest;
}
