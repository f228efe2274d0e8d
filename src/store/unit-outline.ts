// The little that a reader must know of a unit to decide whether to open it.

import { type SubredditCount, UNKNOWN } from "../records/census.ts";
import { ANYWHERE, type Extent, joinExtents } from "../records/extent.ts";
import type { Month } from "../records/months.ts";
import { isCurrentlyWritten } from "./already-done.ts";
import { indexedShards, type Manifest } from "./manifest.ts";

export interface UnitOutline {
  records: number;
  extras: string[];
  extent: Extent;
  /** The months of its records' times. */
  months: Month[];
  /** Whether it is of the current revision, and so holds no record twice. */
  isCurrent: boolean;
  /** The digest of the removal list that its shards have been cleared under. */
  removals?: string;
  /** The records that its index covers. */
  indexed: number;
}

/** The subreddit that all the counts are of, if there is one. It reads no further than it must. */
function soleSubreddit(counts: Iterable<SubredditCount>): string | undefined {
  let sole: string | undefined;
  for (const [name] of counts) {
    sole ??= name.toLowerCase();
    if (name === UNKNOWN || name.toLowerCase() !== sole) return undefined;
  }
  return sole;
}

export function outlineOf(manifest: Manifest, counts: Iterable<SubredditCount>): UnitOutline {
  const { records, settings, shards, months } = manifest;
  const span = months[UNKNOWN] ? ANYWHERE : shards.reduce<Extent | undefined>(joinExtents, undefined) ?? ANYWHERE;
  return {
    records,
    extras: settings.extras,
    extent: { first: span.first, last: span.last, subreddit: soleSubreddit(counts) },
    months: Object.keys(months).filter((month) => month !== UNKNOWN),
    isCurrent: isCurrentlyWritten(manifest),
    removals: settings.removals,
    indexed: indexedShards(manifest).reduce((sum, { rows }) => sum + rows, 0),
  };
}
