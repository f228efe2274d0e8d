// Counts by month, subreddit and type, from what a unit's manifest says, without reading a shard.

import { dirname } from "node:path";
import { Superseded } from "../../engine/copies/superseded.ts";
import { GroupCounts } from "../../engine/groups/group-counts.ts";
import { countGroups } from "../../engine/groups/group-table.ts";
import type { Question } from "../../engine/question.ts";
import { rulesOf, type Selection } from "../../engine/select/selection.ts";
import type { Part } from "../../engine/sources/part.ts";
import { partMayMatch } from "../../engine/sources/read-shards.ts";
import { openPart } from "../../engine/sources/segments.ts";
import type { StorePart } from "../../engine/sources/store-parts.ts";
import { columnOf, type Value, wholeNumberColumn } from "../../records/batch.ts";
import { type SubredditCount, UNKNOWN } from "../../records/census.ts";
import { periodField, timeKeyOf } from "../../records/derived-fields.ts";
import { ALL_TIME, intersect, subtract } from "../../records/intervals.ts";
import { type Month, monthInterval } from "../../records/months.ts";
import type { Partitioned } from "../../records/packed-rows.ts";
import type { RecordType } from "../../records/schema.ts";
import { withScratch } from "../../runtime/kernel.ts";
import { readSubredditCounts } from "../../store/subreddit-counts.ts";
import { ShardRecords } from "../query/shard-records.ts";

const KNOWN_KEYS = ["type", "subreddit", periodField("month"), periodField("year")];
const KNOWN_RULES = ["subreddits", "period"];

/** Either is `UNKNOWN` for a null, and also where the question does not need it. */
type Cell = [month: Month, subreddit: string, records: number];

/** Makes cells of a unit's counts, or of those of its superseded rows. */
type CellsOf = (
  months: Record<Month, number>,
  subreddits: () => Iterable<readonly [string, number, ...unknown[]]>,
) => Cell[];

export function mayBeKnown({ selection }: Question, keys: string[]): boolean {
  return keys.every((key) => KNOWN_KEYS.includes(key)) &&
    rulesOf(selection).every((rule) => KNOWN_RULES.includes(rule)) && !selection.pseudonyms;
}

/** The months that are wanted whole. Undefined where the times cut through the records of one. */
function wantedMonths(part: Part, months: Month[], { period }: Selection): Month[] | undefined {
  if (!period && !part.times) return months;
  const wanted = intersect([period ?? ALL_TIME], part.times ?? [ALL_TIME]);
  const dated = months.filter((month) => month !== UNKNOWN);
  const meeting = dated.filter((month) => intersect([monthInterval(month)], wanted).length > 0);
  return meeting.every((month) => subtract([monthInterval(month)], wanted).length === 0) ? meeting : undefined;
}

/** Undefined where the counts by month and those by subreddit do not tell the counts by both. */
function cellMaker(
  needs: { month: boolean; subreddit: boolean },
  months: Month[],
  soleName: () => string | undefined,
): CellsOf | undefined {
  const byMonth = (name: string): CellsOf => (counts) =>
    Object.entries(counts).map(([month, rows]) => [month, name, rows]);
  if (!needs.subreddit) return byMonth(UNKNOWN);
  if (!needs.month || months.length === 1) {
    return (_, subreddits) => Array.from(subreddits(), ([name, rows]) => [months[0], name, rows]);
  }
  const name = soleName();
  return name === undefined ? undefined : byMonth(name);
}

function withoutCells(cells: Cell[], taken: Cell[]): Cell[] {
  if (taken.length === 0) return cells;
  const keyOf = ([month, name]: Cell): string => `${month} ${name.toLowerCase()}`;
  const left = new Map<string, Cell>();
  for (const cell of cells) left.getOrInsert(keyOf(cell), [cell[0], cell[1], 0])[2] += cell[2];
  for (const cell of taken) if (left.has(keyOf(cell))) left.get(keyOf(cell))![2] -= cell[2];
  return [...left.values()].filter(([, , records]) => records > 0);
}

function countCells(cells: Cell[], type: RecordType, keys: string[], tag?: number): Partitioned {
  const valueOf = (key: string, [month, name]: Cell): Value => {
    if (key === "type") return type;
    if (key === "subreddit") return name || null;
    return (timeKeyOf(key) === "year" ? month.slice(0, 4) : month) || null;
  };
  return withScratch(() => {
    const columns = keys.map((key) => columnOf(key, "text", cells.map((cell) => valueOf(key, cell))));
    return countGroups({
      rows: cells.length,
      columns,
      tag,
      weights: wholeNumberColumn("", cells.map(([, , records]) => records)),
    });
  });
}

/** Adds what is known to `counts`, and resolves to the parts that need not be read. */
export async function addKnownCounts(
  { engine, inventory, parts: all }: ShardRecords,
  { types, selection }: Question,
  counts: GroupCounts,
  tag?: number,
): Promise<Set<Part>> {
  const { subreddits, found } = selection;
  const { keys } = counts;
  const places = subreddits && new Map(subreddits.map((name, place) => [name, place]));
  const parts = all.filter(({ type }) => types.includes(type));
  const copies = new Superseded(engine, parts, inventory);
  const removals = engine.removalDigest();

  const cellsOfPart = async (part: Part): Promise<Cell[] | undefined> => {
    const { manifest, segments, clearedUnder, assertUnchanged } = openPart(part);
    if (!manifest || removals !== undefined && clearedUnder !== removals) return undefined;
    const months = Object.keys(manifest.months);
    const wanted = wantedMonths(part, months, selection);
    // A month has a million subreddits, and the inventory finds a few of them at once.
    const countsBySubreddit = (): Iterable<SubredditCount> =>
      subreddits && "unit" in part
        ? inventory!.subredditCounts((part as StorePart).unit, subreddits)
        : readSubredditCounts(dirname(segments[0].path));
    const soleName = (): string | undefined =>
      part.extent.subreddit && Array.from(countsBySubreddit(), ([name]) => name).sort()[0];
    const needs = {
      month: keys.some(timeKeyOf) || wanted?.length !== months.length,
      subreddit: keys.includes("subreddit") || Boolean(subreddits),
    };
    const cellsOf = wanted && cellMaker(needs, months, soleName);
    if (!cellsOf) return undefined;

    const masked = (await Array.fromAsync(copies.masksOf(segments))).filter(({ mask }) => mask);
    const superseded = (await copies.countsOf(masked)).flatMap((each) => cellsOf(each.months, () => each.subreddits));
    const cells = withoutCells(cellsOf(manifest.months, countsBySubreddit), superseded);
    assertUnchanged();
    return cells.filter(([month, name]) => wanted.includes(month) && (!places || places.has(name.toLowerCase())));
  };

  const known = new Set<Part>();
  for (const part of parts.filter((part) => partMayMatch(selection, part))) {
    const cells = await cellsOfPart(part);
    if (!cells) continue;
    known.add(part);
    if (found?.subreddits) { for (const [, name] of cells) found.subreddits[places!.get(name.toLowerCase())!] = 1; }
    await counts.add(countCells(cells, part.type, keys, tag));
  }
  return known;
}
