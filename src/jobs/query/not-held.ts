// The months of a range that the store has no whole copy of, so that a part of one never passes for all of it.

import type { Selection } from "../../engine/select/selection.ts";
import type { Part } from "../../engine/sources/part.ts";
import { openPart } from "../../engine/sources/segments.ts";
import { ALL_TIME, intersect, type Interval, subtract } from "../../records/intervals.ts";
import { type Month, monthInterval, monthOf, monthRuns, monthsBetween, REDDIT_BEGAN } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { spellList } from "../../runtime/wording.ts";

export const FIRST_MONTH: Record<RecordType, Month> = { comments: "2005-12", submissions: REDDIT_BEGAN };

export type NotHeld = { type: RecordType; months: Month[] }[];

export function spellMonths(notHeld: NotHeld): string {
  const ofTypes = notHeld.map(({ type, months }) => {
    const runs = monthRuns(months).map(([first, last]) => first === last ? first : `${first}..${last}`);
    return `the ${type} of ${spellList(runs)}`;
  });
  return ofTypes.join(", and ");
}

/** The months that the request speaks of. An open end of a period is that of what is held. */
function monthsAsked(parts: Part[], months: Month[] | undefined, period: Interval | undefined): Month[] {
  if (months || !period) return months ?? [];
  const heldTimes = parts.flatMap(({ extent }) => [extent.first, extent.last]).filter((time) => time !== null);
  const start = period[0] === ALL_TIME[0] ? heldTimes.reduce((a, b) => Math.min(a, b), Infinity) : period[0];
  const last = period[1] === ALL_TIME[1] ? heldTimes.reduce((a, b) => Math.max(a, b), -Infinity) : period[1] - 1;
  const firstMonth = monthOf(Math.max(0, start));
  const lastMonth = monthOf(Math.min(last, Date.now() / 1000));
  return firstMonth && lastMonth ? monthsBetween(firstMonth, lastMonth) : [];
}

/** The times for which every subreddit, or else every author, that is asked for has been fetched by name. */
function fetchedTimes(parts: Part[], { subreddits, authors }: Selection): Interval[] {
  const timesOf = (kind: Part["kind"], names: string[] = []): Interval[] => {
    const fetched = new Map(parts.filter((part) => part.kind === kind).map((part) => [part.name, part]));
    if (names.length === 0 || !names.every((name) => fetched.has(name))) return [];
    const covered = names.map((name) => openPart(fetched.get(name)!).manifest?.coverage?.covered ?? []);
    return covered.reduce(intersect);
  };
  return [...timesOf("subreddit", subreddits), ...timesOf("user", authors)];
}

export function findNotHeld(
  parts: Part[],
  types: readonly RecordType[],
  selection: Selection,
  months?: Month[],
): NotHeld {
  const { period = ALL_TIME } = selection;
  // A fetch covers the time up to its own start, and nobody expects the last day of a month that is still going on.
  const past: Interval = [-Infinity, Date.now() / 1000 - 86_400];
  const asked = monthsAsked(parts, months, selection.period);
  if (asked.length === 0) return [];
  return types.flatMap((type) => {
    const ofType = parts.filter((part) => part.type === type);
    const dumped = new Set(ofType.filter(({ kind }) => kind === "month").map(({ name }) => name));
    const fetched = fetchedTimes(ofType, selection);
    const isMissing = (month: Month): boolean => {
      if (month < FIRST_MONTH[type] || dumped.has(month)) return false;
      const wanted = intersect(intersect([monthInterval(month)], [period]), fetched.length ? [past] : [ALL_TIME]);
      return fetched.reduce((left, times) => subtract(left, [times]), wanted).length > 0;
    };
    const missing = asked.filter(isMissing);
    return missing.length ? [{ type, months: missing }] : [];
  });
}
