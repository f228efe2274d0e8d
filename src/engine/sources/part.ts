// What a plan over Parquet reads: units that arctic wrote, and other writers' files.

import type { Footer } from "../../formats/parquet/footer.ts";
import type { Extent } from "../../records/extent.ts";
import type { Interval } from "../../records/intervals.ts";
import type { Month } from "../../records/months.ts";
import type { Partition } from "../../records/record-columns.ts";
import { fieldNames } from "../../records/schema.ts";
import type { UnitKind } from "../../store/layout.ts";
import { parsePlace } from "../../store/places.ts";
import type { HeldFolder } from "../../store/shard-folder.ts";
import { readSubredditCounts } from "../../store/subreddit-counts.ts";
import { outlineOf, type UnitOutline } from "../../store/unit-outline.ts";
import type { Summary } from "../prune.ts";

export interface Part extends Pick<Summary, "type" | "subreddits" | "authors"> {
  kind: UnitKind;
  /** A unit's name or a file's path. Parts of one kind are read in this order. */
  name: string;
  /** A unit's folder, or a file. */
  path: string;
  records: number;
  /** How many of them its index covers. */
  indexed?: number;
  /** The columns that it has. */
  fields: string[];
  extent: Extent;
  /** For a monthly dump in the store: the months that its records are in, strays included. */
  months?: Month[];
  /** Whether it may hold a record twice. */
  mayRepeat: boolean;
  /** Narrows the selection for this part. */
  times?: Interval[];
  /** For a unit: read only the shards of these names. */
  shards?: string[];
  /** For another writer's file. */
  file?: { footer: Footer; partition: Partition };
}

/** What was fetched is newer than any other file, and that than a monthly dump. */
const NEWEST_FIRST: UnitKind[] = ["subreddit", "user", "file", "month"];

const compareText = (a: string, b: string): number => a < b ? -1 : Number(a > b);

type Ranked = Pick<Part, "kind" | "name">;

export function compareReadingOrder(a: Ranked, b: Ranked): number {
  return NEWEST_FIRST.indexOf(a.kind) - NEWEST_FIRST.indexOf(b.kind) || compareText(a.name, b.name);
}

/** Pushshift's daily dumps, such as RC_2019-12-01, are named after their records' day and not after their own. */
const DATE_IN_NAME = /(?<!\d|R[CS]_)(20\d\d)[-_.]?(0[1-9]|1[0-2])[-_.]?([0-3]\d)(?!\d)/g;

/** Editions of one file have one name, but for its dates and its number. */
function parseEdition(name: string): { series: string; dates: string; number: number } {
  const { stem, number } = parsePlace(name);
  const dates = Array.from(stem.matchAll(DATE_IN_NAME), (date) => date.slice(1).join("")).join();
  return { series: stem.replace(DATE_IN_NAME, "DATE"), dates, number };
}

export function areEditions(a: Ranked, b: Ranked): boolean {
  return parseEdition(a.name).series === parseEdition(b.name).series;
}

/** Negative where `a`'s copy of a record wins. Of two editions of a file, the later one's does. */
export function compareNewestFirst(a: Ranked, b: Ranked): number {
  const first = parseEdition(a.name);
  const second = parseEdition(b.name);
  const bySeries = compareReadingOrder({ ...a, name: first.series }, { ...b, name: second.series });
  return bySeries || compareText(second.dates, first.dates) || second.number - first.number;
}

export function partOfOutline(unit: Pick<Part, "kind" | "name" | "type" | "path">, outline: UnitOutline): Part {
  const { records, indexed, extras, extent, isCurrent } = outline;
  return { ...unit, records, indexed, extent, fields: fieldNames(unit.type, extras), mayRepeat: !isCurrent };
}

/** A unit on its own, wherever it is. */
export function partOfFolder(path: string, { directory, manifest }: HeldFolder, kind: UnitKind = "file"): Part {
  const outline = outlineOf(manifest, readSubredditCounts(directory));
  return partOfOutline({ kind, name: path, type: manifest.type, path }, outline);
}
