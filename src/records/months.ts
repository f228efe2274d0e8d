import { UsageError } from "../runtime/errors.ts";
import type { Interval } from "./intervals.ts";

/** `YYYY-MM`, which sorts as text in time order. */
export type Month = string;

export const REDDIT_BEGAN: Month = "2005-06";

export function isMonth(text: string): boolean {
  return /^\d{4}-(0[1-9]|1[0-2])$/.test(text);
}

export function parseMonth(text: string, flag: string): Month {
  const month = text.trim().replace(/-(\d)$/, "-0$1");
  if (!isMonth(month)) throw new UsageError(`${flag}: "${text}" is not a month; write it as 2024-01`);
  return month;
}

/** Undefined for a time outside the years 0 to 9999. */
export function monthOf(seconds: number): Month | undefined {
  const month = new Date(seconds * 1000).toJSON()?.slice(0, 7);
  return month && isMonth(month) ? month : undefined;
}

/** The epoch second at which the month begins, or with `later` the one that many months after it. */
export function monthStart(month: Month, later = 0): number {
  const start = new Date(`${month}-01T00:00:00Z`);
  return start.setUTCMonth(start.getUTCMonth() + later) / 1000;
}

export function monthsBetween(first: Month, last: Month): Month[] {
  const months: Month[] = [];
  for (let month: Month | undefined = first; month && month <= last; month = monthOf(monthStart(month, 1))) {
    months.push(month);
  }
  return months;
}

export function monthInterval(month: Month): Interval {
  return [monthStart(month), monthStart(month, 1)];
}

/** Months in order, with each unbroken run as its first and last. */
export function monthRuns(months: readonly Month[]): [first: Month, last: Month][] {
  const runs: [Month, Month][] = [];
  for (const month of months) {
    const run = runs.at(-1);
    if (run && monthStart(run[1], 1) === monthStart(month)) run[1] = month;
    else runs.push([month, month]);
  }
  return runs;
}

export function looksLikeMonths(text: string): boolean {
  return /^\d{4}-\d\d?(\s*(,|\.\.).*)?$/s.test(text.trim());
}

export interface MonthChoice {
  /** Each a month, a comma list, or a range such as `2024-01..2024-03`. */
  months?: string[];
  from?: string;
  to?: string;
}

/** In order, each once. An open end of a range is that of `known`; `from` and `to` narrow a list. */
export function resolveMonths({ months = [], from, to }: MonthChoice, known: { first: Month; last: Month }): Month[] {
  const range = (start: string | undefined, end: string | undefined, flags: [string, string]): Month[] => {
    const first = start ? parseMonth(start, flags[0]) : known.first;
    const last = end ? parseMonth(end, flags[1]) : known.last;
    if (start && end && first > last) {
      throw new UsageError(`${flags[0]}: the range from ${first} to ${last} is reversed`);
    }
    return monthsBetween(first, last);
  };
  const bounded = range(from, to, ["--from", "--to"]);
  if (months.length === 0) return bounded;
  const parts = months.flatMap((list) => list.split(",")).filter((part) => part.trim());
  const listed = parts.flatMap((part) => {
    const ends = /^(.*?)\.\.(.*)$/s.exec(part);
    return ends ? range(ends[1], ends[2], ["MONTHS", "MONTHS"]) : [parseMonth(part, "MONTHS")];
  });
  const first = from && parseMonth(from, "--from");
  const last = to && parseMonth(to, "--to");
  const isInBounds = (month: Month): boolean => (!first || month >= first) && (!last || month <= last);
  return [...new Set(listed)].filter(isInBounds).sort();
}
