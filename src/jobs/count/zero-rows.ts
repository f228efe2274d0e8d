// A series has a row for every period that is held, also where it has no match.

import { EVERYTHING } from "../../engine/engine.ts";
import { GroupCounts, seriesKey } from "../../engine/groups/group-counts.ts";
import { countGroups, shapeOfField } from "../../engine/groups/group-table.ts";
import type { Question } from "../../engine/question.ts";
import { columnOf, nullColumn, type Value, wholeNumberColumn } from "../../records/batch.ts";
import { timeKeyOf } from "../../records/derived-fields.ts";
import { ALL_TIME, intersect, type Interval, union } from "../../records/intervals.ts";
import { monthStart, REDDIT_BEGAN } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { periodsMeeting, TIME_KEYS, type TimeKey, timeKeyColumn } from "../../records/time-keys.ts";
import { withScratch } from "../../runtime/kernel.ts";
import type { Holding } from "./holdings.ts";

/** Past this many, a series has rows only where it has records, unless the selection lists it. */
const MAX_SERIES = 1000;
const MAX_LISTED_SERIES = 100_000;
const ROWS_AT_ONCE = 100_000;

type Series = Value[];

export interface ZeroRows {
  question: Question;
  /** The types that are held. */
  types: RecordType[];
  holdings: Holding[];
  /** How many terms each group is counted by, or 1. */
  terms: number;
}

/** The series that the question itself names. */
function listedSeries(keys: string[], { types, question: { selection } }: ZeroRows): Series[] {
  // A pseudonym is not known here.
  const { subreddits, authors } = selection.pseudonyms ? EVERYTHING : selection;
  const lists = keys.map((key) =>
    new Map([["type", types], ["subreddit", subreddits], ["author", authors]]).get(key) ?? []
  );
  if (lists.reduce((count, list) => count * list.length, 1) > MAX_LISTED_SERIES) return [];
  return lists.reduce<Series[]>((series, list) => series.flatMap((start) => list.map((value) => [...start, value])), [
    [],
  ]);
}

/** The result gives the times that are held of a series. */
function heldTimesFinder(
  keys: string[],
  { holdings, types, question: { selection } }: ZeroRows,
): (series: Series) => Interval[] {
  // A stray time must not add decades of zeros.
  const bounds = intersect([[monthStart(REDDIT_BEGAN), Date.now() / 1000]], [selection.period ?? ALL_TIME]);
  const sets = holdings.map((holding) => ({
    ...holding,
    lists: [[holding.type], holding.subreddits, holding.authors].map((list) => list && new Set(list)),
  }));
  return (series) => {
    const ownValue = (key: string): string[] | undefined =>
      keys.includes(key) ? [String(series[keys.indexOf(key)]).toLowerCase()] : undefined;
    const asked = [
      ownValue("type") ?? types,
      ownValue("subreddit") ?? selection.subreddits,
      selection.pseudonyms ? undefined : ownValue("author") ?? selection.authors,
    ];
    const covering = sets.filter(({ lists }) =>
      lists.every((list, place) => !list || !asked[place] || asked[place].some((name) => list.has(name)))
    );
    return intersect(union(...covering.map(({ times }) => times)), bounds);
  };
}

/** The shortest of the periods, or a day where weeks would straddle the others. */
function stepOf(timeKeys: TimeKey[]): TimeKey {
  const shortest = TIME_KEYS.find((key) => timeKeys.includes(key))!;
  return shortest === "week" && timeKeys.length > 1 ? "day" : shortest;
}

export async function addZeroRows(counts: GroupCounts, zeros: ZeroRows): Promise<void> {
  const timeKeys = counts.keys.flatMap((key) => timeKeyOf(key) ?? []);
  const otherKeys = counts.keys.filter((key) => !timeKeyOf(key));
  const found = timeKeys.length && otherKeys.length ? await counts.series({ keys: otherKeys, max: MAX_SERIES }) : [];
  // Where a series is both listed and found, its records' spelling stands.
  const all = new Map(
    [...listedSeries(otherKeys, zeros), ...found ?? []].map((series) => [seriesKey(otherKeys, series), series]),
  );

  const pending: { series: Series; start: number; term: number }[] = [];
  const flush = (): Promise<void> =>
    counts.add(withScratch(() => {
      const cells = pending.splice(0);
      const rows = cells.length;
      const starts = wholeNumberColumn("", cells.map(({ start }) => start));
      const columns = counts.keys.map((key) => {
        const timeKey = timeKeyOf(key);
        if (timeKey) return timeKeyColumn(key, timeKey, starts, rows);
        return columnOf(key, shapeOfField(key).type, cells.map(({ series }) => series[otherKeys.indexOf(key)]));
      });
      return countGroups({
        rows,
        columns,
        tags: wholeNumberColumn("", cells.map(({ term }) => term)),
        weights: nullColumn("", "int64", rows),
      });
    }));
  const heldTimesOf = heldTimesFinder(otherKeys, zeros);
  for (const series of all.values()) {
    for (const start of timeKeys.length ? periodsMeeting(stepOf(timeKeys), heldTimesOf(series)) : [0]) {
      for (let term = 0; term < zeros.terms; term++) pending.push({ series, start, term });
      if (pending.length >= ROWS_AT_ONCE) await flush();
    }
  }
  await flush();
}
