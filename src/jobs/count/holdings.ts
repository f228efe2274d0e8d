// The times for which a scope holds records. In those, a count of none is 0. In any other, nothing is known.

import type { Part } from "../../engine/sources/part.ts";
import { openPart } from "../../engine/sources/segments.ts";
import type { TimeSpan } from "../../records/census.ts";
import { parseDumpName } from "../../records/dump-names.ts";
import { type Extent, joinExtents } from "../../records/extent.ts";
import { ALL_TIME, intersect, type Interval } from "../../records/intervals.ts";
import { type Month, monthInterval, monthOf } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { listIn, periodOf, Provenance } from "./provenance.ts";

export interface Holding {
  type: RecordType;
  times: Interval[];
  /** Given where it holds only these. */
  subreddits?: string[];
  authors?: string[];
}

function timesOfExtent(extent: TimeSpan | undefined): Interval[] {
  return extent && extent.first !== null ? [[extent.first, extent.last! + 1]] : [];
}

/** Any file but a month's holds the time from its first record to its last. */
export function holdingOfDump(type: RecordType, month: Month | undefined, extent: Extent | undefined): Holding {
  if (month) return { type, times: [monthInterval(month)] };
  return {
    type,
    times: timesOfExtent(extent),
    subreddits: extent?.subreddit === undefined ? undefined : [extent.subreddit],
  };
}

function holdingOfPart(part: Part, provenance: Provenance): Holding {
  const { kind, name, type, extent } = part;
  if (part.months) return holdingOfDump(type, name, extent);
  const extracted = provenance.of(part);
  if (extracted) {
    const { selection, record } = extracted;
    const { times, subreddits } = holdingOfDump(type, parseDumpName(record.source.name).month, record.extent);
    return {
      type,
      times: intersect(record.times ?? times, [periodOf(selection)]),
      subreddits: listIn(selection, "subreddits") ?? subreddits,
      authors: selection.threads ? undefined : listIn(selection, "authors"),
    };
  }
  const { manifest } = openPart(part);
  if (!manifest) {
    return holdingOfDump(
      type,
      kind === "month" ? monthOf(((extent.first ?? NaN) + extent.last!) / 2) : undefined,
      extent,
    );
  }
  // The shards' own times leave out the records that have none.
  const dated = manifest.shards.filter(({ first }) => first !== null).reduce<Extent | undefined>(
    joinExtents,
    undefined,
  );
  const holding = holdingOfDump(
    type,
    parseDumpName(manifest.source.name).month,
    dated && { ...dated, subreddit: extent.subreddit },
  );
  if (!manifest.coverage) return holding;
  const times = intersect(manifest.coverage.covered, [[dated?.first ?? Infinity, Infinity]]);
  return kind === "user" ? { type, times, authors: part.authors } : { ...holding, times };
}

export function holdingsOfParts(parts: Part[], provenance: Provenance): Holding[] {
  return parts.map((part) => {
    const holding = holdingOfPart(part, provenance);
    return { ...holding, times: intersect(holding.times, part.times ?? [ALL_TIME]) };
  });
}
