// Brings one subreddit's or user's records of one type up to date: from a torrent where there is one, then the API.

import { intersect, type Interval, subtract } from "../../records/intervals.ts";
import { monthStart, REDDIT_BEGAN } from "../../records/months.ts";
import type { Entity } from "../../records/names.ts";
import type { RecordType } from "../../records/schema.ts";
import { messageOf, NoDataError } from "../../runtime/errors.ts";
import { statIfExists } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import type { ArcticShift } from "../../sources/arctic-shift/client.ts";
import { readStretches, type Stretch } from "../../sources/arctic-shift/paging.ts";
import type { Download, Downloads } from "../../sources/torrent/downloads.ts";
import { unitFolder, unitLabel } from "../../store/layout.ts";
import { type Coverage, totalBytes } from "../../store/manifest.ts";
import { forgottenOf } from "../conceal.ts";
import type { Conversion } from "../conversion.ts";
import type { Written } from "../finish-writing.ts";
import { coverageOf, finished, joinCoverage, NO_COVERAGE } from "./coverage.ts";
import { EntityUnit } from "./entity-unit.ts";
import { apiFilePath, Journal } from "./journal.ts";
import { mergeRecordFiles } from "./record-files.ts";

/** More than this takes thousands of requests to a free service, so the user is pointed to the dumps. */
const MAX_POLITE_RECORDS = 1_000_000;
/** A stretch of fewer records is too small to estimate the total from. */
const MIN_RECORDS_TO_ESTIMATE = 90;

export interface Fetching {
  conversion: Conversion;
  api: ArcticShift;
  /** Missing when only the API is to be used. */
  downloads?: Downloads;
  period?: Interval;
  /** Columns beside the fixed ones, and beside those that a unit has already. */
  extras: string[];
  imports: boolean;
  /** Ask again for the times that are settled. */
  force: boolean;
  written: Written;
}

export type Fetched = {
  name: string;
  type: RecordType;
  source: string;
  /** Records that the API gave in this run. */
  fetched: number;
  shards: number | null;
  records: number | null;
  bytes: number;
  path: string;
};

type Held = Pick<Fetched, "shards" | "records" | "bytes" | "path">;

interface ApiRun {
  fetched: number;
  /** All that is covered now, with what was before. */
  coverage: Coverage;
  failure?: unknown;
}

function looksHuge({ records, times: [, end] }: Stretch, [, gapEnd]: Interval): boolean {
  if (records.length < MIN_RECORDS_TO_ESTIMATE) return false;
  const perSecond = records.length / (end - records[0].time);
  return perSecond * (gapEnd - end) >= MAX_POLITE_RECORDS;
}

export class EntityFetcher {
  readonly #label: string;
  #hasAdvised: boolean;

  constructor(readonly fetching: Fetching, readonly entity: Entity, readonly type: RecordType) {
    this.#label = unitLabel({ ...entity, type });
    this.#hasAdvised = entity.kind === "user";
  }

  #warnAbout(stretch: Stretch, gap: Interval): void {
    if (stretch.isDoubtful) {
      log.warn`${this.#label}: second ${stretch.times[0]} has more records than a page of the API; some may be missing`;
    }
    if (this.#hasAdvised || !looksHuge(stretch, gap)) return;
    this.#hasAdvised = true;
    const command = `arctic extract FIRST..LAST --pull --subreddit ${this.entity.name} --out DIR`;
    log
      .warn`${this.#label}: this looks like over a million records, a lot to ask of a free API. Use the dumps: ${command}`;
  }

  /** What is forgotten never reaches the disk. */
  #clearedLines({ records }: Stretch): string[] {
    const list = this.fetching.conversion.engine.removalList();
    const lines = records.map(({ json }) => json);
    return list ? lines.flatMap((line) => forgottenOf(list).clearRecord(line, this.type) ?? []) : lines;
  }

  /** Fetches what neither `held` nor the journal has settled. A failure is returned, since what came is to be kept. */
  async #fetchGaps(journal: Journal, held: Coverage, { whole }: { whole: boolean }): Promise<ApiRun> {
    const { conversion: { workspace }, api, period, force } = this.fetching;
    const search = { entity: this.entity, type: this.type, whole };
    // What an interrupted run fetched lacks the other fields.
    if (whole && this.fetching.imports && !journal.progress.isWhole) await journal.clear();
    const now = Math.floor(Date.now() / 1000);
    // The API refuses a time of 0.
    const everything: Interval = [monthStart(REDDIT_BEGAN), now + 1];
    const covered = (): Coverage => joinCoverage(held, journal.progress.coverage);
    const requested = intersect([everything], [period ?? everything]);
    const gaps = subtract(requested, force ? [] : covered().settled);
    using meter = workspace.startMeter(this.#label, "rows");
    try {
      for (const gap of gaps) {
        for await (const stretch of readStretches((...range) => api.page(search, ...range), gap)) {
          const { records, times, isDoubtful } = stretch;
          const { newest } = joinCoverage(covered(), { ...NO_COVERAGE, newest: stretch.newest });
          const doubtful = isDoubtful ? [times[0]] : [];
          await journal.append(this.#clearedLines(stretch), {
            ...coverageOf([times], now, newest),
            doubtful,
            isUnfinished: true,
          }, whole);
          meter.done += records.length;
          meter.detail = `at ${new Date(times[1] * 1000).toISOString().slice(0, 10)}`;
          this.#warnAbout(stretch, gap);
        }
      }
      return { fetched: meter.done, coverage: finished(covered()) };
    } catch (failure) {
      workspace.signal.throwIfAborted();
      return { fetched: meter.done, coverage: covered(), failure };
    }
  }

  /** Undefined when no torrent gives the records, so that all must come from the API. */
  async #download(): Promise<Download | undefined> {
    const { downloads } = this.fetching;
    if (!downloads) return undefined;
    if (!downloads.catalog.hasSubreddit(this.entity.name, this.type)) {
      log.info`${this.#label}: no torrent in the catalog; using the API`;
      return undefined;
    }
    try {
      return await downloads.subreddit(this.entity.name, this.type);
    } catch (error) {
      this.fetching.conversion.workspace.signal.throwIfAborted();
      log.warn`${this.#label}: the torrent failed (${messageOf(error)}); using the API`;
    }
  }

  async #intoStore(unit: EntityUnit, journal: Journal): Promise<ApiRun & { held?: Held }> {
    const run = await this.#fetchGaps(journal, unit.coverage, { whole: unit.extras.length > 0 });
    await unit.addJournal(journal, run.coverage);
    const { manifest, folder: { path }, writtenRows } = unit;
    if (writtenRows) this.fetching.written.set(path, writtenRows);
    if (!manifest?.records) return run;
    return {
      ...run,
      held: { shards: manifest.shards.length, records: manifest.records, bytes: totalBytes(manifest), path },
    };
  }

  /** The file only grows: what it holds is merged with what comes. */
  async #intoFile(journal: Journal, path: string): Promise<ApiRun & { held?: Held }> {
    const fileBytes = statIfExists(path)?.size ?? 0;
    const { fileBytes: handedOver } = journal.progress;
    // The user has changed or moved the file, so there is no telling what it still covers.
    if (handedOver !== undefined && handedOver !== fileBytes) await journal.clear();
    const run = await this.#fetchGaps(journal, NO_COVERAGE, { whole: true });
    const sources = [{ path, bytes: fileBytes }, journal.records].filter(({ bytes }) => bytes > 0);
    if (sources.length === 0) return run;
    const { ids } = await mergeRecordFiles(sources, path);
    const bytes = Deno.statSync(path).size;
    await journal.handOver(run.coverage, bytes);
    return { ...run, held: { shards: null, records: ids.size, bytes, path } };
  }

  /** After a failure of the API, what was fetched is kept and reported, and then the failure is thrown. */
  async run(report: (fetched: Fetched) => Promise<void>): Promise<void> {
    const { fetching: { conversion, period, extras, imports }, entity, type } = this;
    const { directories } = conversion.workspace;
    const list = conversion.engine.removalList();
    if (list && isForgottenEntity(entity, list.removals.authors)) throw new NoDataError("is on the removal list");
    const folder = unitFolder(directories, { ...entity, type });
    using _writer = await folder.lock();
    const download = await this.#download();
    const about = { name: entity.name, type };
    if (download && !imports) {
      const { bytes, path } = download;
      return await report({ ...about, source: "torrent", fetched: 0, shards: null, records: null, bytes, path });
    }

    const journal = new Journal(directories, entity, type, !imports);
    const unit = imports ? new EntityUnit(conversion, folder, type, extras) : undefined;
    if (download) await unit?.addTorrent(download.path, download.infoHash, period);
    const { fetched, held, failure } = unit
      ? await this.#intoStore(unit, journal)
      : await this.#intoFile(journal, apiFilePath(directories, entity, type));
    if (held) await report({ ...about, source: download ? "torrent+api" : "api", fetched, ...held });
    if (failure) throw failure;
    if (!held) throw new NoDataError("no records");
  }
}

/** A forgotten user, or that user's profile. */
export function isForgottenEntity({ kind, name }: Entity, authors: string[]): boolean {
  return kind === "user" ? authors.includes(name) : name.startsWith("u_") && authors.includes(name.slice(2));
}
