import pMap from "p-map";
import type { DumpSource } from "./catalog.ts";
import { findFile, type Metadata } from "../torrent/metadata.ts";

const REQUESTS_AT_ONCE = 4;

export interface Sizes {
  /** For each dump, its size in the first of its torrents that could be read. */
  bytes: (number | undefined)[];
  /** Why sizes are missing, by info hash. */
  failures: Map<string, unknown>;
}

/** Each dump is given as its sources. A torrent is read once, and only if a size depends on it. */
export async function dumpSizes(
  dumps: DumpSource[][],
  read: (source: DumpSource) => Promise<Metadata>,
): Promise<Sizes> {
  const bytes: Sizes["bytes"] = dumps.map(() => undefined);
  const failures: Sizes["failures"] = new Map();
  for (let rank = 0; dumps.some((sources) => sources[rank]); rank++) {
    const unsized = dumps.flatMap((sources, dump) => {
      const source = sources[rank];
      const isWorthReading = bytes[dump] === undefined && source && !failures.has(source.infoHash);
      return isWorthReading ? [{ dump, source }] : [];
    });
    const byTorrent = Map.groupBy(unsized, ({ source }) => source.infoHash);
    await pMap(byTorrent, async ([infoHash, wanted]) => {
      try {
        const metadata = await read(wanted[0].source);
        for (const { dump, source } of wanted) bytes[dump] = findFile(metadata, source.name)?.length;
      } catch (error) {
        failures.set(infoHash, error);
      }
    }, { concurrency: REQUESTS_AT_ONCE });
  }
  const sourcesOfUnsized = dumps.filter((_, dump) => bytes[dump] === undefined).flat();
  const missed = new Set(sourcesOfUnsized.map(({ infoHash }) => infoHash));
  return { bytes, failures: new Map([...failures].filter(([infoHash]) => missed.has(infoHash))) };
}
