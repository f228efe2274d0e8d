// Parquet files as selected rows, in order. Row groups that their statistics rule out are never read.

import { pMapIterable } from "p-map";
import { type Footer, type Group, readFooter } from "../parquet/footer.ts";
import { type Interval, touches } from "../records/intervals.ts";
import type { RecordType } from "../records/schema.ts";
import type { Selection } from "../select/selection.ts";
import type { Selected, Wanted } from "../select/selector.ts";
import type { Pool } from "./pool.ts";
import type { GroupTask } from "./worker-service.ts";

/** Other writers make groups of millions of rows. DuckDB's and arctic's own stay whole. */
const TASK_ROWS = 131_072;

export interface ShardReading {
  path: string;
  /** Where a manifest lists the file, its rows there. */
  rows?: number;
  type: RecordType;
  wanted: Wanted;
  /** For a reader that holds no lock. What it throws explains any failure of the read before it. */
  assertUnchanged?: () => void;
}

function mayMatch(
  { chunks }: Group,
  type: RecordType,
  { period, minScore, ids }: Selection,
  times?: Interval[],
): boolean {
  const [first, last] = [Number(chunks.created_utc?.least ?? -Infinity), Number(chunks.created_utc?.most ?? Infinity)];
  if (period && !touches([period], first, last) || times && !touches(times, first, last)) return false;
  if (minScore !== undefined && Number(chunks.score?.most ?? Infinity) < minScore) return false;
  const { least, most } = chunks.id;
  // Names match in any case, so only the bounds of plain ids say anything.
  const arePlain = typeof least === "string" && typeof most === "string" && /^[a-z\d]+$/.test(least + most);
  return !ids || !arePlain || ids[type].some((id) => id >= least && id <= most);
}

function footerOf({ path, assertUnchanged }: ShardReading): Footer {
  try {
    return readFooter(path);
  } finally {
    assertUnchanged?.();
  }
}

function* tasksOf(shards: Iterable<ShardReading>, selection: Selection): Generator<[GroupTask, ShardReading]> {
  for (const shard of shards) {
    const { path, rows, type, wanted } = shard;
    const { type: held, groups } = footerOf(shard);
    if (held !== type) {
      throw new Error(`${path} holds ${held}, and the shards beside it ${type}; keep the types in separate folders`);
    }
    if (rows !== undefined && rows !== groups.reduce((sum, group) => sum + group.rows, 0)) {
      throw new Error(`${path} is not the shard that its manifest lists; run the command again, and then arctic check`);
    }
    for (const group of groups) {
      if (!mayMatch(group, type, selection, wanted.times)) continue;
      for (let from = 0; from < group.rows; from += TASK_ROWS) {
        yield [{ path, type, group, wanted, range: [from, Math.min(group.rows, from + TASK_ROWS)] }, shard];
      }
    }
  }
}

export function readShards(pool: Pool, shards: Iterable<ShardReading>): AsyncIterable<Selected> {
  return pMapIterable(
    tasksOf(shards, pool.selection),
    ([task, { assertUnchanged }]) => pool.run("readGroup", task).finally(assertUnchanged),
    { concurrency: pool.size + 2 },
  );
}
