// Which times of a subreddit or user need not be asked for again.

import { intersect, type Interval, union } from "../../records/intervals.ts";
import type { Coverage } from "../../store/manifest.ts";

/** Scores settle after 36 hours, and comments have arrived 80 hours late. */
const SETTLING_SECONDS = 7 * 86_400;

export const NO_COVERAGE: Coverage = { covered: [], settled: [], doubtful: [], torrents: {} };

const upTo = (times: Interval[], end: number): Interval[] => intersect(times, [[-Infinity, end]]);

/** The coverage of `times` as a source saw them at the second `seenAt`, when its newest known record was `newest`. */
export function coverageOf(times: Interval[], seenAt: number, newest?: number): Coverage {
  const settled = upTo(times, Math.min(seenAt - SETTLING_SECONDS, (newest ?? -Infinity) + 1));
  return { ...NO_COVERAGE, covered: union(times), settled, newest };
}

/**
 * The coverage once a fetch has ended. The API can lag by months and then looks empty, so a time is settled only a
 * week behind a record that it is known to have. Until the end that week stays settled, so that a fetch which is
 * cut short goes on from where it was.
 */
export function finished(coverage: Coverage): Coverage {
  const settled = upTo(coverage.settled, (coverage.newest ?? -Infinity) - SETTLING_SECONDS);
  return { ...coverage, settled, isUnfinished: false };
}

export function joinCoverage(first: Coverage, second: Coverage): Coverage {
  const hashes = Object.keys({ ...first.torrents, ...second.torrents });
  const takenFrom = (hash: string): Interval[] => union(first.torrents[hash] ?? [], second.torrents[hash] ?? []);
  const newest = [first.newest, second.newest].filter((time) => time !== undefined);
  return {
    covered: union(first.covered, second.covered),
    settled: union(first.settled, second.settled),
    doubtful: [...new Set([...first.doubtful, ...second.doubtful])],
    torrents: Object.fromEntries(hashes.map((hash) => [hash, takenFrom(hash)])),
    newest: newest.length ? Math.max(...newest) : undefined,
    isUnfinished: second.isUnfinished ?? first.isUnfinished,
  };
}

/** Coverage as it was read from disk, where an older version may have settled times that the API did not have yet. */
export function trusted(coverage: Coverage, newestHeld?: number): Coverage {
  return coverage.isUnfinished ? coverage : finished({ ...coverage, newest: coverage.newest ?? newestHeld });
}
