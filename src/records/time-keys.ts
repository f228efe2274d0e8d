// The periods that records are counted by. Each is spelled so that its text sorts as its time does.

import { copyIn } from "../runtime/kernel.ts";
import { type Column, columnOf, numbersOf, takeRows } from "./batch.ts";
import type { Interval } from "./intervals.ts";
import { monthInterval, monthOf, monthStart } from "./months.ts";

export const TIME_KEYS = ["hour", "day", "week", "month", "year"] as const;
export type TimeKey = typeof TIME_KEYS[number];

const HOUR = 3600;
const DAY = 24 * HOUR;
const WEEK = 7 * DAY;
/** 1970 began on a Thursday. */
const FIRST_MONDAY = 4 * DAY;
const LABEL_LENGTHS: Record<TimeKey, number> = { hour: 13, day: 10, week: 10, month: 7, year: 4 };

export function isTimeKey(name: string): name is TimeKey {
  return (TIME_KEYS as readonly string[]).includes(name);
}

/** Undefined for a time outside the years 0 to 9999. */
export function periodAround(key: TimeKey, seconds: number): Interval | undefined {
  const month = monthOf(seconds);
  if (!month) return undefined;
  if (key === "month") return monthInterval(month);
  if (key === "year") return [monthStart(`${month.slice(0, 4)}-01`), monthStart(`${month.slice(0, 4)}-01`, 12)];
  const length = { hour: HOUR, day: DAY, week: WEEK }[key];
  const start = Math.floor((seconds - FIRST_MONDAY) / length) * length + FIRST_MONDAY;
  return [start, start + length];
}

export function periodLabel(key: TimeKey, start: number): string {
  return new Date(start * 1000).toISOString().slice(0, LABEL_LENGTHS[key]);
}

export function periodStart(label: string): number {
  return Date.parse(label.length === LABEL_LENGTHS.hour ? `${label}:00Z` : label) / 1000;
}

/** The starts of the periods that have any of these times, in order. */
export function* periodsMeeting(key: TimeKey, times: Interval[]): Generator<number> {
  let reached = -Infinity;
  for (const [start, end] of times) {
    for (let time = Math.max(start, reached); time < end; time = reached) {
      const period = periodAround(key, time);
      if (!period) break;
      yield period[0];
      reached = period[1];
    }
  }
}

export function timeKeyColumn(name: string, key: TimeKey, times: Column, rows: number): Column {
  const seconds = numbersOf(times, rows);
  const labels: (string | null)[] = [null];
  const codesByLabel = new Map<string, number>();
  // Every period is whole days or one hour, so each of those is looked into once.
  const step = key === "hour" ? HOUR : DAY;
  const codesByStep = new Map<number, number>();
  const codeOf = (number: number): number => {
    const period = periodAround(key, number * step);
    if (!period) return 0;
    return codesByLabel.getOrInsertComputed(periodLabel(key, period[0]), (label) => labels.push(label) - 1);
  };
  const codes = new Uint32Array(rows);
  for (let row = 0, last = NaN, code = 0; row < rows; row++) {
    const number = Math.floor(seconds[row] / step);
    if (number !== last) code = codesByStep.getOrInsertComputed(number, codeOf);
    codes[row] = code;
    last = number;
  }
  return takeRows(columnOf(name, "text", labels), copyIn(codes), rows);
}
