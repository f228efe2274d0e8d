// What `pull` does before it starts on the whole archive.

import prettyBytes from "pretty-bytes";
import type { Month } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { ifExists } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import { knownRecords } from "../../sources/catalog/counts.ts";
import { dumpSizes } from "../../sources/catalog/sizes.ts";
import type { Downloads } from "../../sources/torrent/downloads.ts";
import { RawFile } from "../../sources/torrent/raw-file.ts";
import { assertRoom } from "../../store/disk.ts";

/** The averages of the bundle of 2005 to 2024, for dumps whose metadata cannot be had at once. */
const BYTES_PER_RECORD: Record<RecordType, number> = { comments: 109, submissions: 311 };

/** Says how much is left to download, and throws if it does not fit. */
export async function announceWholeArchive(
  downloads: Downloads,
  dumps: { type: RecordType; month: Month }[],
): Promise<void> {
  const { catalog, library, options } = downloads;
  const wanted = [];
  let begun = 0;
  for (const { type, month } of dumps) {
    const raw = new RawFile(downloads.localPath(type, month));
    if (await raw.exists()) continue;
    wanted.push({ type, month });
    const parts = await Promise.all(raw.parts().map((part) => ifExists(Deno.stat(part))));
    begun += Math.max(0, ...parts.map((part) => part?.size ?? 0));
  }
  if (wanted.length === 0) return;
  const { bytes } = await dumpSizes(
    wanted.map(({ type, month }) => catalog.monthSources(type, month)),
    (source) => library.read(source, { askPeers: false }),
  );
  const estimates = wanted.map(({ type, month }) => (knownRecords(type, month) ?? 0) * BYTES_PER_RECORD[type]);
  const total = estimates.reduce((sum, estimate, dump) => sum + (bytes[dump] ?? estimate), 0);
  const left = Math.max(0, total - begun);
  const size = `${bytes.includes(undefined) ? "roughly " : ""}${prettyBytes(left)}`;
  log.warn`no months given, so this is the whole archive: ${size} in ${wanted.length} dumps; for less, name months`;
  assertRoom(options.directories.raw, left, options.minFreeBytes);
}
