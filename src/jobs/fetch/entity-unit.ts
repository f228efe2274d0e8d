// The shards of one subreddit or user, which grow as sources are merged in. They never shrink.

import { join } from "node:path";
import type { Conversions } from "../import/import-dump.ts";
import { readDump } from "../../engine/sources/read-dump.ts";
import { readShards } from "../../engine/sources/read-shards.ts";
import { batchesOf, type Description, wholeRecords, writeFolder } from "../../engine/sinks/write-folder.ts";
import { describeDump } from "../../formats/dump/dump-file.ts";
import { type Batch, filterBatch, type Value } from "../../records/batch.ts";
import { ALL_TIME, intersect, type Interval, subtract, touches } from "../../records/intervals.ts";
import type { RecordType } from "../../records/schema.ts";
import { log } from "../../runtime/log.ts";
import { type Coverage, type Manifest, SKIPPED_FILE, writeManifest } from "../../store/manifest.ts";
import type { ShardFolder } from "../../store/shard-folder.ts";
import { readSkipped } from "../../store/skipped-file.ts";
import { coverageOf, joinCoverage, NO_COVERAGE } from "./coverage.ts";
import type { Journal } from "./journal.ts";
import { mergeByTime } from "./merge.ts";

type Filter = [column: string, keeps: (value: Value) => boolean];

async function* filtered(results: AsyncIterable<{ batch?: Batch }>, filter?: Filter): AsyncGenerator<Batch> {
  for await (const whole of batchesOf(results)) {
    const batch = filter ? filterBatch(whole, ...filter) : whole;
    if (batch.rows) yield batch;
  }
}

/** The folder's lock must be held. */
export class EntityUnit {
  constructor(
    readonly conversions: Conversions,
    readonly folder: ShardFolder,
    readonly type: RecordType,
    public manifest?: Manifest,
  ) {}

  get coverage(): Coverage {
    return this.manifest?.coverage ?? NO_COVERAGE;
  }

  async #merge(path: string, filters: { held?: Filter; added?: Filter }, gained: () => Coverage): Promise<void> {
    const { conversions: { pool, settings, startMeter }, folder, type, manifest: before } = this;
    const dump = await describeDump(path, type);
    const wanted = wholeRecords(type, settings.extras);
    const shards = (before?.shards ?? []).map(({ name, rows }) => ({
      path: join(folder.path, name),
      rows,
      type,
      wanted,
    }));
    const description: Description = {
      type,
      madeBy: "fetch",
      verified: false,
      source: dump.identity,
      settings: { ...settings, engine: "native" },
    };
    const covered = this.coverage;
    using meter = startMeter(dump.identity.name, "bytes", dump.identity.bytes);
    this.manifest = await writeFolder(this.conversions, folder, description, async function* (onSkipped) {
      await onSkipped(await readSkipped(folder.path));
      yield* mergeByTime(
        filtered(readShards(pool, shards), filters.held),
        filtered(readDump(pool, { dump, wanted, meter, onSkipped }), filters.added),
      );
      description.coverage = joinCoverage(covered, gained());
    });
    const skippedLines = this.manifest.skippedLines - (before?.skippedLines ?? 0);
    if (skippedLines) {
      log.warn`${dump.identity.name}: skipped ${skippedLines} lines, kept in ${join(folder.path, SKIPPED_FILE)}`;
    }
  }

  /** Takes the wanted times that are not yet covered. What the API gave for the others is newer. */
  async addTorrent(path: string, infoHash: string, period?: Interval): Promise<void> {
    const wanted = period ?? ALL_TIME;
    if (subtract([wanted], this.coverage.torrents[infoHash] ?? []).length === 0) return;
    const { covered, torrents } = this.coverage;
    const gaps = subtract([wanted], covered);
    const takesUndated = !period && !this.manifest?.months[""];
    let [first, last] = [Infinity, -Infinity];
    const keeps = (time: Value): boolean => {
      if (time === null) return takesUndated;
      [first, last] = [Math.min(first, Number(time)), Math.max(last, Number(time))];
      return touches(gaps, Number(time));
    };
    await this.#merge(path, { added: ["created_utc", keeps] }, () => ({
      ...coverageOf(intersect(gaps, [[first, last + 1]]), last),
      torrents: { ...torrents, [infoHash]: [wanted] },
    }));
  }

  /** A record in the journal replaces the one held. The journal is cleared once it is safe in the shards. */
  async addJournal(journal: Journal): Promise<void> {
    const { bytes, coverage } = journal.progress;
    if (bytes > 0) {
      const ids = await journal.writeSorted(journal.sortedPath);
      await this.#merge(journal.sortedPath, { held: ["id", (id) => !ids.has(String(id))] }, () => coverage);
    } else if (this.manifest) {
      this.manifest = { ...this.manifest, coverage: joinCoverage(this.coverage, coverage) };
      await writeManifest(this.folder.path, this.manifest);
    }
    await journal.clear();
  }
}
