import { intersect, type Interval, union } from "../../records/intervals.ts";
import type { Coverage } from "../../store/manifest.ts";

/** Scores settle after 36 hours, and comments have arrived 80 hours late. */
const SETTLING_SECONDS = 7 * 86_400;

export const NO_COVERAGE: Coverage = { covered: [], settled: [], doubtful: [], torrents: {} };

/** The coverage of `times` as a source saw them at the second `seenAt`. */
export function coverageOf(times: Interval[], seenAt: number): Coverage {
  return { ...NO_COVERAGE, covered: union(times), settled: intersect(times, [[-Infinity, seenAt - SETTLING_SECONDS]]) };
}

export function joinCoverage(first: Coverage, second: Coverage): Coverage {
  const hashes = Object.keys({ ...first.torrents, ...second.torrents });
  return {
    covered: union(first.covered, second.covered),
    settled: union(first.settled, second.settled),
    doubtful: [...new Set([...first.doubtful, ...second.doubtful])],
    torrents: Object.fromEntries(
      hashes.map((hash) => [hash, union(first.torrents[hash] ?? [], second.torrents[hash] ?? [])]),
    ),
  };
}
