// Pages through the API without losing the records at a page's edge.
//
// The API can only be asked for whole seconds, and promises no order within one. So a second counts as read only once
// a page has gone past it, and each page starts at the first second that is not yet read.

import type { Interval } from "../../records/intervals.ts";
import type { ApiRecord, Page } from "./client.ts";

/** How often a second that no page gets past is asked for before it is reported. */
const TRIES_AT_ONE_SECOND = 3;

export type FetchPage = (after: number, before: number, sort: "asc" | "desc") => Promise<Page>;

export interface Stretch {
  /** Every record of these times, each once, in time order. */
  records: ApiRecord[];
  times: Interval;
  /** The latest time at which a page showed a record, which may lie past `times`. */
  newest?: number;
  /** The one second of this stretch may hold more records than could be read. */
  isDoubtful: boolean;
}

/** Whether pages read from the two ends of a second overlap: both end with the same records, in opposite order. */
function haveMet(rising: ApiRecord[], falling: ApiRecord[]): boolean {
  const overlap = falling.length - falling.findIndex(({ id }) => id === rising.at(-1)!.id);
  return overlap >= 2 && overlap <= falling.length &&
    falling.slice(-overlap).every(({ id }, index) => id === rising.at(-1 - index)?.id);
}

export async function* readStretches(fetchPage: FetchPage, [start, end]: Interval): AsyncGenerator<Stretch> {
  // What has been seen from `start` on.
  let unread = new Map<string, ApiRecord>();
  let tries = 0;
  const remember = (records: ApiRecord[]): void => records.forEach((record) => unread.set(record.id, record));
  const advance = (to: number, isDoubtful = false): Stretch => {
    const seen = [...unread.values()].sort((a, b) => a.time - b.time);
    const records = seen.filter(({ time }) => time < to);
    const stretch: Stretch = { records, times: [start, to], newest: seen.at(-1)?.time, isDoubtful };
    unread = new Map(seen.filter(({ time }) => time >= to).map((record) => [record.id, record]));
    start = to;
    tries = 0;
    return stretch;
  };

  while (start < end) {
    const rising = await fetchPage(start - 1, end, "asc");
    remember(rising.records);
    const last = rising.records.at(-1)?.time ?? end;
    if (last > start) {
      yield advance(last);
      continue;
    }
    // The page stayed within one second. Either that is the end, or the page was too short to get past it.
    let falling = await fetchPage(start - 1, end, "desc");
    const isLastSecond = falling.records.every(({ time }) => time === start);
    if (!isLastSecond) falling = await fetchPage(start - 1, start + 1, "desc");
    remember(falling.records);
    const isAllThere = isLastSecond && !rising.mayBeFull && unread.size === rising.records.length &&
      unread.size === falling.records.length;
    if (isAllThere || haveMet(rising.records, falling.records)) {
      yield advance(isLastSecond ? end : start + 1);
      continue;
    }
    tries++;
    if (tries === TRIES_AT_ONE_SECOND) yield advance(start + 1, true);
  }
}
