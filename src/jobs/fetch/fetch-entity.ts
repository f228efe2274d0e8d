// Brings one subreddit's or user's records of one type up to date: from a torrent where there is one, then the API.

import { join } from "node:path";
import type { Conversions } from "../import/import-dump.ts";
import { intersect, type Interval, subtract, union } from "../../records/intervals.ts";
import { monthStart } from "../../records/months.ts";
import type { Entity } from "../../records/names.ts";
import type { RecordType } from "../../records/schema.ts";
import { messageOf, NoDataError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import type { Meter } from "../../runtime/progress.ts";
import type { ArcticShift, Search } from "../../sources/arctic-shift/client.ts";
import type { Downloads } from "../../sources/torrent/downloads.ts";
import { readStretches } from "../../sources/arctic-shift/paging.ts";
import { type Directories, unitFolder, unitLabel } from "../../store/layout.ts";
import { totalBytes } from "../../store/manifest.ts";
import { coverageOf } from "./coverage.ts";
import { EntityUnit } from "./entity-unit.ts";
import { Journal } from "./journal.ts";

/** Reddit's first month. The API refuses a time of 0. */
const BEGINNING = monthStart("2005-06");
/** Some thousands of requests to a free service. */
const POLITE_RECORDS = 1_000_000;

export interface Fetching {
  directories: Directories;
  conversions: Conversions;
  api: ArcticShift;
  /** Missing when only the API is to be used. */
  downloads?: Downloads;
  period?: Interval;
  imports: boolean;
}

export type Fetched = {
  source: string;
  /** Records that the API gave in this run. */
  fetched: number;
  shards: number | null;
  records: number | null;
  bytes: number;
  path: string;
};

async function fetchGaps(
  api: ArcticShift,
  search: Search,
  gaps: Interval[],
  journal: Journal,
  meter: Meter,
): Promise<void> {
  const label = unitLabel({ ...search.entity, type: search.type });
  const now = Math.floor(Date.now() / 1000);
  let hasAdvised = search.entity.kind === "user";
  for (const gap of gaps) {
    for await (const { records, times, isDoubtful } of readStretches((...range) => api.page(search, ...range), gap)) {
      await journal.append(records, { ...coverageOf([times], now), doubtful: isDoubtful ? [times[0]] : [] });
      meter.done += records.length;
      meter.detail = `at ${new Date(times[1] * 1000).toISOString().slice(0, 10)}`;
      if (isDoubtful) {
        log.warn`${label}: second ${times[0]} has more records than a page of the API; some may be missing`;
      }
      const expected = records.length / (times[1] - (records[0]?.time ?? 0)) * (gap[1] - times[1]);
      if (hasAdvised || records.length < 90 || expected < POLITE_RECORDS) continue;
      hasAdvised = true;
      const command = `arctic extract FIRST..LAST --pull --subreddit ${search.entity.name} --out DIR`;
      log.warn`${label}: this looks like over a million records, a lot to ask of a free API. Use the dumps: ${command}`;
    }
  }
}

/** Returns the dump's path, or undefined when the API must do. */
async function useTorrent(
  { downloads, period, imports }: Fetching,
  entity: Entity,
  unit: EntityUnit,
): Promise<string | undefined> {
  if (!downloads) return undefined;
  const label = unitLabel({ ...entity, type: unit.type });
  if (!downloads.catalog.hasSubreddit(entity.name, unit.type)) {
    return void log.info`${label}: no torrent in the catalog; using the API`;
  }
  const download = await downloads.subreddit(entity.name, unit.type).catch((error) => {
    log.warn`${label}: the torrent failed (${messageOf(error)}); using the API`;
  });
  if (download && imports) {
    await unit.addTorrent(download.path, download.infoHash, period);
  }
  return download?.path;
}

/** After a failure of the API, what was fetched is imported and reported, and then the failure is thrown. */
export async function fetchEntity(
  fetching: Fetching,
  entity: Entity,
  type: RecordType,
  report: (result: Fetched) => Promise<unknown>,
): Promise<void> {
  const { directories, conversions, api, period, imports } = fetching;
  const folder = unitFolder(directories, { ...entity, type });
  using _writer = await folder.lock();
  const unit = new EntityUnit(conversions, folder, type, (await folder.read())?.manifest);
  const fileName = `${encodeURIComponent(entity.name)}_${type}`;
  // The user's file has a journal of its own, which no import clears, so that the file can only grow.
  const journal = await Journal.open(
    join(directories.work, "fetching", `${entity.kind}s`, imports ? fileName : `${fileName}.whole`),
  );

  const dump = await useTorrent(fetching, entity, unit);
  if (dump && !imports) {
    return void await report({
      source: "torrent",
      fetched: 0,
      shards: null,
      records: null,
      bytes: (await Deno.stat(dump)).size,
      path: dump,
    });
  }
  const everything: Interval = [BEGINNING, Math.floor(Date.now() / 1000) + 1];
  // A file for the user must hold the whole period, whatever the store has.
  const settled = union(imports ? unit.coverage.settled : [], journal.progress.coverage.settled);
  const gaps = subtract(intersect([everything], [period ?? everything]), settled);
  const meter = conversions.startMeter(unitLabel({ ...entity, type }), "rows");
  const failure = await fetchGaps(api, { entity, type, whole: !imports }, gaps, journal, meter).catch((error: Error) =>
    error
  );
  meter[Symbol.dispose]();

  const about = { source: dump ? "torrent+api" : "api", fetched: meter.done };
  const path = join(directories.raw, "api", `${entity.kind}s`, `${fileName}.jsonl`);
  if (imports) await unit.addJournal(journal);
  if (imports && unit.manifest?.records) {
    const { shards, records } = unit.manifest;
    await report({ ...about, shards: shards.length, records, bytes: totalBytes(unit.manifest), path: folder.path });
  } else if (!imports && journal.progress.bytes) {
    const { size: records } = await journal.writeSorted(path);
    await report({ ...about, shards: null, records, bytes: (await Deno.stat(path)).size, path });
  } else if (!failure) throw new NoDataError("no records");
  if (failure) throw failure;
}
