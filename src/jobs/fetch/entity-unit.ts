// The shards of one subreddit or user, which grow as sources are merged in. They never shrink.

import { join } from "node:path";
import { EVERYTHING } from "../../engine/engine.ts";
import type { PartialResult, Plan } from "../../engine/plan.ts";
import {
  type Description,
  type FolderWriting,
  type RowsToWrite,
  writeFolder,
} from "../../engine/sinks/write-folder.ts";
import { type Part, partOfFolder } from "../../engine/sources/part.ts";
import { describeDump } from "../../formats/dump/dump-file.ts";
import { type Batch, filterBatch, joinColumn, valuesOf } from "../../records/batch.ts";
import { Census, UNKNOWN } from "../../records/census.ts";
import { type IdSet, keysOfColumn } from "../../records/id-set.ts";
import { ALL_TIME, intersect, type Interval, subtract, touches } from "../../records/intervals.ts";
import { fieldNames, type RecordType } from "../../records/schema.ts";
import { withScratch } from "../../runtime/kernel.ts";
import { log } from "../../runtime/log.ts";
import { CURRENT_REVISION, isDone } from "../../store/already-done.ts";
import { type Coverage, type Manifest, type Shard, SKIPPED_FILE } from "../../store/manifest.ts";
import type { ShardFolder } from "../../store/shard-folder.ts";
import { readSkipped } from "../../store/skipped-file.ts";
import { readSubredditCounts } from "../../store/subreddit-counts.ts";
import type { Conversion } from "../conversion.ts";
import { refreshUnit } from "../refresh-unit.ts";
import { coverageOf, joinCoverage, NO_COVERAGE, trusted } from "./coverage.ts";
import type { Journal } from "./journal.ts";
import { mergeByTime } from "./merge.ts";
import { mergeRecordFiles } from "./record-files.ts";

/** Given a batch, says of each row whether it stays. */
type RowFilter = (batch: Batch) => (row: number) => boolean;

interface Addition {
  path: string;
  /** No added record is older. */
  first: number;
  keepsHeld?: RowFilter;
  keepsAdded?: RowFilter;
  /** Asked for once the rows are written. */
  coverage(): Coverage;
}

async function* batchesOf(results: AsyncIterable<PartialResult>, filter?: RowFilter): AsyncGenerator<Batch> {
  for await (const { batch: whole } of results) {
    const batch = whole && filter ? filterBatch(whole, filter(whole)) : whole;
    if (batch?.rows) yield batch;
  }
}

function notAmong(ids: IdSet): RowFilter {
  return (batch) => {
    const column = batch.columns.findIndex(({ name }) => name === "id");
    const keys = withScratch(() => keysOfColumn(joinColumn([batch], column, batch.rows), batch.rows));
    return (row) => ids.find(keys, row) < 0;
  };
}

/** The folder's lock must be held. */
export class EntityUnit {
  manifest?: Manifest;
  /** The rows that this run has written. */
  writtenRows = 0;

  /** A unit keeps every column that it has been given. */
  readonly extras: string[];

  constructor(
    readonly conversion: Conversion,
    readonly folder: ShardFolder,
    readonly type: RecordType,
    extras: string[],
  ) {
    this.manifest = folder.read()?.manifest;
    this.extras = [...new Set([...this.manifest?.settings.extras ?? [], ...extras])];
  }

  get #gainsColumns(): boolean {
    return this.manifest !== undefined && this.manifest.settings.extras.length < this.extras.length;
  }

  get coverage(): Coverage {
    const { coverage, shards = [] } = this.manifest ?? {};
    const times = shards.flatMap(({ last }) => last ?? []);
    if (!coverage) return NO_COVERAGE;
    const held = trusted(coverage, times.length ? Math.max(...times) : undefined);
    // The records that are held lack the new columns, so all their times are to be fetched again.
    return this.#gainsColumns ? { ...held, settled: [] } : held;
  }

  /** The first shards, which an addition leaves as they are: full ones whose records are all older than it. */
  #untouchedShards(first: number, removals?: string): Shard[] {
    const { manifest } = this;
    const { shardRows } = this.conversion.workspace;
    if (!manifest || UNKNOWN in manifest.months || !isDone(manifest, { shardRows, removals, extras: this.extras })) {
      return [];
    }
    const touched = manifest.shards.findIndex(({ rows, last }) => rows < shardRows || last! >= first);
    return touched < 0 ? manifest.shards : manifest.shards.slice(0, touched);
  }

  #heldPart(shards: Shard[]): Part[] {
    const { folder, manifest } = this;
    if (!manifest || shards.length === 0) return [];
    const part = partOfFolder(folder.path, { directory: folder.path, manifest });
    return [{ ...part, fields: fieldNames(this.type, this.extras), shards: shards.map(({ name }) => name) }];
  }

  /** The unit's counts, less those of the shards that are to be written again. */
  async #censusWithout(rewritten: Shard[]): Promise<Census> {
    const census = new Census();
    census.addTotals(readSubredditCounts(this.folder.path), this.manifest!.months, 1);
    for (const shard of rewritten) {
      const source = { kind: "shards", parts: this.#heldPart([shard]) } as const;
      const ofShard = new Census();
      const plan: Plan = { source, selection: EVERYTHING, sink: { kind: "census" } };
      for await (const result of this.conversion.engine.run(plan)) {
        if (result.census) ofShard.add(result.census);
      }
      census.addTotals(ofShard.subreddits(), ofShard.months, -1);
    }
    return census;
  }

  async #merge({ path, first, keepsHeld, keepsAdded, coverage }: Addition): Promise<void> {
    const { conversion, folder, type, extras, manifest: before } = this;
    const { engine, workspace: { shardRows, minFreeBytes } } = conversion;
    const dump = describeDump(path, type);
    const adding = engine.plan({ kind: "dump", dump, extras }, EVERYTHING, { kind: "rows" });
    const untouched = this.#untouchedShards(first, adding.removals);
    const rewritten = before?.shards.slice(untouched.length) ?? [];
    const holding: Plan = { ...adding, source: { kind: "shards", parts: this.#heldPart(rewritten) } };

    const skipped = readSkipped(folder.path);
    const added = async function* (): AsyncGenerator<PartialResult> {
      for await (const result of engine.run(adding)) {
        skipped.push(...result.skipped ?? []);
        yield result;
      }
    };
    const rows = async function* (): RowsToWrite {
      yield* mergeByTime(batchesOf(engine.run(holding), keepsHeld), batchesOf(added(), keepsAdded));
      yield { skipped };
    };
    const description: Description = {
      revision: CURRENT_REVISION,
      type,
      madeBy: "fetch",
      verified: false,
      source: { ...dump.identity, paths: undefined },
      settings: { engine: "native", shardRows, extras, removals: adding.removals },
    };
    const onlyGains = before?.settings.removals === adding.removals;
    const writing: FolderWriting = {
      folder,
      description,
      minFreeBytes,
      kept: untouched.length
        ? { shards: untouched, census: await this.#censusWithout(rewritten), index: before!.index }
        : undefined,
      finish: (manifest) => {
        const inherited = onlyGains ? before?.lineage : undefined;
        const lineage = inherited ?? manifest.shards[0]?.sha256;
        return { ...manifest, coverage: coverage(), lineage };
      },
    };
    const { records, skippedLines } = await writeFolder(engine.pool, writing, rows());
    this.writtenRows += records - untouched.length * shardRows;
    const newlySkipped = skippedLines - (before?.skippedLines ?? 0);
    if (newlySkipped) {
      log.warn`${dump.identity.name}: skipped ${newlySkipped} lines, kept in ${join(folder.path, SKIPPED_FILE)}`;
    }
    // `forget` cannot see a first import, so what it listed meanwhile is taken out here.
    // An index stays for the shards that do. Where none did, making it anew costs no more than the merge has.
    const indexes = before?.index !== undefined && untouched.length === 0;
    this.manifest = (await refreshUnit(conversion, folder, { indexes })).manifest;
  }

  /** Takes the wanted times that are not yet covered. What the API gave for the others is newer. */
  async addTorrent(path: string, infoHash: string, period?: Interval): Promise<void> {
    const wanted = period ?? ALL_TIME;
    const held = this.coverage;
    if (subtract([wanted], held.torrents[infoHash] ?? []).length === 0) return;
    const gaps = subtract([wanted], held.covered);
    const takesUndated = !period && !this.manifest?.months[UNKNOWN];
    let first = Infinity;
    let last = -Infinity;
    const keepsAdded: RowFilter = (batch) => {
      const times = valuesOf(batch, "created_utc") as (number | null)[];
      return (row) => {
        const time = times[row];
        if (time === null) return takesUndated;
        first = Math.min(first, time);
        last = Math.max(last, time);
        return touches(gaps, time);
      };
    };
    const coverage = (): Coverage => {
      const filled = intersect(gaps, [[first, last + 1]]);
      const newest = first <= last ? last : undefined;
      const gained = coverageOf(filled, last, newest);
      return joinCoverage(held, { ...gained, torrents: { [infoHash]: [wanted] } });
    };
    await this.#merge({ path, first: -Infinity, keepsAdded, coverage });
  }

  /** A record in the journal replaces the one held. The journal is cleared once it is safe in the shards. */
  async addJournal(journal: Journal, coverage: Coverage): Promise<void> {
    if (journal.records.bytes > 0) {
      const { ids, first } = await mergeRecordFiles([journal.records], journal.sortedPath);
      await this.#merge({ path: journal.sortedPath, first, keepsHeld: notAmong(ids), coverage: () => coverage });
    } else if (this.manifest && !this.#gainsColumns) {
      this.manifest = { ...this.manifest, coverage };
      await this.folder.writeManifest(this.manifest);
    }
    await journal.clear();
  }
}
