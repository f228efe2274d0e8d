// "Can anything here match?" One answer for a unit, a shard and a row group alike, from what each says of itself.
//
// A summary only has to be safe. For instance, a row group with times from 100 to 200 cannot match a period that
// begins at 300, and one that does not give its times always can.

import type { TimeSpan } from "../records/census.ts";
import { idOfKey, IdSet, type SharedIds } from "../records/id-set.ts";
import { type Interval, touches } from "../records/intervals.ts";
import type { RecordType } from "../records/schema.ts";
import type { Selection } from "./select/selection.ts";

/** What is left out is unknown. */
export interface Summary {
  type: RecordType;
  time?: [min: number, max: number];
  score?: [min: number, max: number];
  id?: [min: string, max: string];
  /** No row has a subreddit that the selection names and that is not among these. */
  subreddits?: string[];
  /** Every row's author is among these. */
  authors?: string[];
}

/** So many ids are sure to fall within any bounds, so looking is not worth it. */
const MAX_IDS_TO_COMPARE = 1000;
const spelledIds = new WeakMap<SharedIds, (string | undefined)[]>();

export function timeBounds({ first, last }: TimeSpan): Summary["time"] {
  return first === null || last === null ? undefined : [first, last];
}

function mayHaveId(ids: SharedIds, bounds: Summary["id"]): boolean {
  if (ids.size === 0) return false;
  // Ids match in any case, so only the bounds of plain ones say anything.
  if (!bounds || !/^[a-z\d]+$/.test(bounds.join("")) || ids.size > MAX_IDS_TO_COMPARE) return true;
  if (!spelledIds.has(ids)) spelledIds.set(ids, Array.from(IdSet.of(ids).sortedKeys(), idOfKey));
  return spelledIds.get(ids)!.some((id) => id === undefined || id >= bounds[0] && id <= bounds[1]);
}

function mayHaveName(asked?: string[], held?: string[]): boolean {
  return !asked || !held || held.some((name) => asked.includes(name));
}

/** `times` narrows the selection. */
export function mayMatch(selection: Selection, summary: Summary, times?: Interval[]): boolean {
  const { period, minScore, maxScore, ids, subreddits, authors, threads, range } = selection;
  const { type, time, score } = summary;
  if (time && period && !touches([period], ...time)) return false;
  if (time && times && !touches(times, ...time)) return false;
  if (score && minScore !== undefined && score[1] < minScore) return false;
  if (score && maxScore !== undefined && score[0] > maxScore) return false;
  const bounds = range?.field === "score" ? score : range?.field === "created_utc" ? time : undefined;
  if (bounds && (bounds[1] < range!.min || bounds[0] > range!.max)) return false;
  if (ids && !mayHaveId(ids[type], summary.id)) return false;
  if (threads && threads.ids.size + threads.orphans.size === 0) return false;
  return mayHaveName(subreddits ?? threads?.subreddits, summary.subreddits) && mayHaveName(authors, summary.authors);
}
