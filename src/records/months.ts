import { UsageError } from "../runtime/errors.ts";

/** `YYYY-MM`, which sorts as text in time order. */
export type Month = string;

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
