// What the store holds of one subreddit or user, from the index alone.

import type { TimeSpan } from "../records/census.ts";
import { type Month, monthOf } from "../records/months.ts";
import type { Entity } from "../records/names.ts";
import { RECORD_TYPES, type RecordType } from "../records/schema.ts";
import { StoreIndex } from "./index-db.ts";
import type { Directories, Unit } from "./layout.ts";

interface Share extends Unit, TimeSpan {
  id: number;
  shards: number;
  records: number;
  bytes: number;
  isWholeUnit: number;
}

export interface EntityTotals extends TimeSpan {
  type: RecordType;
  shards: number;
  records: number;
  bytes: number;
  months: Record<Month, number>;
}

const OF_SUBREDDIT = `
  SELECT id, kind, units.name, type, part.shards, part.records, first, last,
    CAST(round(1.0 * bytes * part.records / units.records) AS INTEGER) AS bytes, part.records = units.records AS isWholeUnit
  FROM units CROSS JOIN subreddits AS part ON unit = id AND part.name = ? WHERE kind != 'user'`;
const OF_USER = `
  SELECT units.*, min(first) AS first, max(last) AS last, 1 AS isWholeUnit
  FROM units JOIN subreddits ON unit = id WHERE kind = 'user' AND units.name = ? GROUP BY id`;

/**
 * The index cannot see which records two units share. So where the entity was fetched by name, that unit stands for
 * its span of time, and a dump adds only if it lies outside.
 */
function withoutOverlap(shares: Share[], kind: Entity["kind"]): Share[] {
  const own = shares.find((share) => share.kind === kind);
  return shares.filter((share) =>
    !own || share === own || Number(share.last) < Number(own.first) || Number(share.first) > Number(own.last)
  );
}

export async function entityTotals(directories: Directories, { kind, name }: Entity): Promise<EntityTotals[]> {
  using index = await StoreIndex.open(directories);
  const all = index.all<Share>(kind === "user" ? OF_USER : OF_SUBREDDIT, name);
  return RECORD_TYPES.flatMap((type) => {
    const shares = withoutOverlap(all.filter((share) => share.type === type), kind);
    const sum = (key: "shards" | "records" | "bytes"): number => shares.reduce((sum, share) => sum + share[key], 0);
    const times = shares.flatMap(({ first, last }) => [first, last]).filter((time) => time !== null).sort((a, b) =>
      a - b
    );
    const months: Record<Month, number> = {};
    for (const { id, isWholeUnit, records, first } of shares) {
      const counts = isWholeUnit
        ? index.all<{ month: Month; records: number }>("SELECT month, records FROM months WHERE unit = ?", id)
        : [{ month: monthOf(first ?? NaN), records }];
      for (const { month, records } of counts) if (month) months[month] = (months[month] ?? 0) + records;
    }
    const totals = { type, shards: sum("shards"), records: sum("records"), bytes: sum("bytes"), months };
    return shares.length ? [{ ...totals, first: times.at(0) ?? null, last: times.at(-1) ?? null }] : [];
  });
}
