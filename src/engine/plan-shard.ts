// From a shard's footer to the reads that a selection needs. Row groups that their statistics rule out are left out.

import { type Group, readFooter } from "../formats/parquet/footer.ts";
import { type Interval, touches } from "../records/intervals.ts";
import type { RecordType } from "../records/schema.ts";
import type { Selection } from "./select/selection.ts";
import type { Wanted } from "./select/selector.ts";

/** Other writers make groups of millions of rows. DuckDB's and arctic's own stay whole. */
const TASK_ROWS = 131_072;

export interface ShardTask {
  path: string;
  /** Where a manifest lists the file, its rows there. */
  rows?: number;
  type: RecordType;
  wanted: Wanted;
}

export interface GroupTask extends Omit<ShardTask, "rows"> {
  group: Group;
  /** Rows of the group, from the first up to the second. */
  range: [number, number];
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

export function planShard({ path, rows, type, wanted }: ShardTask, selection: Selection): GroupTask[] {
  const { type: held, groups } = readFooter(path);
  if (held !== type) {
    throw new Error(`${path} holds ${held}, and the shards beside it ${type}; keep the types in separate folders`);
  }
  if (rows !== undefined && rows !== groups.reduce((sum, group) => sum + group.rows, 0)) {
    throw new Error(`${path} is not the shard that its manifest lists; run the command again, and then arctic check`);
  }
  return groups.filter((group) => mayMatch(group, type, selection, wanted.times)).flatMap((group) =>
    Array.from({ length: Math.ceil(group.rows / TASK_ROWS) }, (_, part): GroupTask => (
      { path, type, group, wanted, range: [part * TASK_ROWS, Math.min(group.rows, (part + 1) * TASK_ROWS)] }
    ))
  );
}
