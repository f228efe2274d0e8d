// The rows of a count, arranged as the pictures of them need.

import type { Value } from "../../records/batch.ts";
import { NAME_FIELDS } from "../../records/schema.ts";
import {
  isTimeKey,
  periodLabel,
  periodsMeeting,
  periodStart,
  TIME_KEYS,
  type TimeKey,
} from "../../records/time-keys.ts";
import { safeLine } from "../text/safe-text.ts";

export type CountRow = Partial<Record<string, Value>>;

export interface Series {
  label: string;
  records: number;
  /** By the label of the period. One that is not held has none. */
  rows: Map<string, CountRow>;
}

export interface Trend {
  key: TimeKey;
  /** From the first to the last, held or not. */
  periods: string[];
  /** The largest first. */
  series: Series[];
}

export function labelOf(row: CountRow, keys: string[]): string {
  return keys.map((key) => safeLine(String(row[key] ?? "(none)"))).join(" · ");
}

/** What is pictured: the rate, where there is one. */
export function measureOf(rows: CountRow[]): "per_million" | "records" {
  return rows.some((row) => typeof row.per_million === "number") ? "per_million" : "records";
}

/** Undefined where no key is a time. Rows without a time are left out. */
export function trendOf(rows: CountRow[], keys: string[]): Trend | undefined {
  const key = TIME_KEYS.find((name) => keys.includes(name));
  const dated = key ? rows.filter((row) => row[key] !== null) : [];
  if (!key || dated.length === 0) return undefined;
  const others = keys.filter((name) => !isTimeKey(name));
  const identify = (row: CountRow): string =>
    JSON.stringify(
      others.map((name) => NAME_FIELDS.includes(name) ? String(row[name]).toLowerCase() : String(row[name])),
    );
  const series = Array.from(Map.groupBy(dated, identify).values(), (members) => ({
    label: labelOf(members[0], others),
    records: members.reduce((sum, row) => sum + Number(row.records), 0),
    rows: new Map(members.map((row) => [String(row[key]), row])),
  }));
  const starts = Float64Array.from(dated, (row) => periodStart(String(row[key]))).sort();
  const periods = Array.from(
    periodsMeeting(key, [[starts[0], starts.at(-1)! + 1]]),
    (start) => periodLabel(key, start),
  );
  return { key, periods, series: series.sort((a, b) => b.records - a.records) };
}
