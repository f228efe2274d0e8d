// Before a job starts, it says how much it will download.

import prettyBytes from "pretty-bytes";
import type { Month } from "../records/months.ts";
import type { RecordType } from "../records/schema.ts";
import { statIfExists } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import { estimatedRecords } from "../sources/catalog/counts.ts";
import { dumpSizes } from "../sources/catalog/sizes.ts";
import { Downloads } from "../sources/torrent/downloads.ts";
import { JobProgress } from "../sources/torrent/job-progress.ts";
import { RawFile } from "../sources/torrent/raw-file.ts";

/** The averages of the bundle of 2005 to 2024, for dumps whose metadata cannot be had at once. */
const BYTES_PER_RECORD: Record<RecordType, number> = { comments: 109, submissions: 311 };

export interface MonthlyDump {
  month: Month;
  type: RecordType;
}

/** From then on, the progress of all of them together is shown too. Resolves to the bytes that are left. */
export async function announceDownloads(
  downloads: Downloads,
  dumps: MonthlyDump[],
  { isWholeArchive = false } = {},
): Promise<number> {
  const { catalog, library, options } = downloads;
  const wanted = dumps.map((dump) => ({ ...dump, raw: new RawFile(downloads.localPath(dump.type, dump.month)) }))
    .filter(({ type, month, raw }) => catalog.has(type, month) && !statIfExists(raw.path));
  if (wanted.length === 0) return 0;

  const sources = wanted.map(({ type, month }) => catalog.monthSources(type, month));
  const { bytes } = await dumpSizes(sources, (source) => library.read(source, { askPeers: false }));
  const sizes = wanted.map(({ type, month }, place) =>
    bytes[place] ?? estimatedRecords(type, month) * BYTES_PER_RECORD[type]
  );
  const begun = wanted.map(({ raw }) => Math.max(0, ...raw.parts().map((part) => statIfExists(part)?.size ?? 0)));
  const left = sizes.reduce((sum, size, place) => sum + Math.max(0, size - begun[place]), 0);

  const amount = `${bytes.includes(undefined) ? "roughly " : ""}${prettyBytes(left)} in ${wanted.length} dump${
    wanted.length > 1 ? "s" : ""
  }`;
  if (isWholeArchive) log.warn`no months given, so this is the whole archive: ${amount}; for less, name months`;
  else log.info`this downloads ${amount}`;
  if (wanted.length > 1) {
    downloads.progress = new JobProgress(
      new Map(wanted.map(({ raw }, place) => [raw.name, sizes[place]])),
      options.startMeter,
    );
  }
  return left;
}
