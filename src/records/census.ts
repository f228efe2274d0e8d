// Counts rows by subreddit and by month while they are written, so that `stats` never opens a shard.

import { heapBytes, heapWords } from "../runtime/kernel.ts";
import { type Column, dictionaryOf, minMaxOf, numbersOf, readValues } from "./batch.ts";
import type { Extent } from "./extent.ts";
import { type Month, monthInterval, monthOf } from "./months.ts";

/** Stands for a null subreddit or time. */
export const UNKNOWN = "";

/** The arrays run in step with `names`. A time is infinite where no row has one. */
export interface GroupCensus {
  names: string[];
  rows: Uint32Array;
  first: Float64Array;
  last: Float64Array;
  months: Record<Month, number>;
}

export interface TimeSpan {
  /** Epoch seconds; null where no row has a time. */
  first: number | null;
  last: number | null;
}

export type SubredditCount = [name: string, rows: number, shards: number, first: number | null, last: number | null];

function countByMonth(seconds: Float64Array): Record<Month, number> {
  const months: Record<Month, number> = {};
  // Neighbouring rows are nearly always of one month, so it is worked out once for each run of them.
  for (let from = 0, to = 0; from < seconds.length; from = to) {
    const month = monthOf(seconds[from]);
    const [start, end] = month ? monthInterval(month) : [NaN, NaN];
    to = from + 1;
    while (to < seconds.length && seconds[to] >= start && seconds[to] < end) to++;
    months[month ?? UNKNOWN] = (months[month ?? UNKNOWN] ?? 0) + to - from;
  }
  return months;
}

export function takeCensus(
  subreddits: Column,
  times: Column,
  rowCount: number,
  dictionary = dictionaryOf(subreddits, rowCount)!,
): GroupCensus {
  const names = [...readValues(dictionary.values, dictionary.size) as string[], UNKNOWN];
  const rows = new Uint32Array(names.length);
  const first = new Float64Array(names.length).fill(Infinity);
  const last = new Float64Array(names.length).fill(-Infinity);
  const seconds = numbersOf(times, rowCount);
  const codes = heapWords(dictionary.codes, rowCount);
  const isNamed = heapBytes(subreddits.valid, rowCount);
  for (let row = 0, named = 0; row < rowCount; row++) {
    const code = isNamed[row] ? codes[named++] : dictionary.size;
    rows[code]++;
    if (seconds[row] < first[code]) first[code] = seconds[row];
    if (seconds[row] > last[code]) last[code] = seconds[row];
  }
  return { names, rows, first, last, months: countByMonth(seconds) };
}

/** Both are null where any row has no time. There must be a row. */
function spanOf(times: Column, rows: number): TimeSpan {
  if (heapBytes(times.valid, rows).includes(0)) return { first: null, last: null };
  const [first, last] = minMaxOf(times, rows).map(Number);
  return { first, last };
}

/** There must be a row. */
export function extentOf(subreddits: Column, times: Column, rows: number): Extent {
  const sole = heapBytes(subreddits.valid, rows).includes(0) ? undefined : dictionaryOf(subreddits, rows, 1);
  const subreddit = sole && String(readValues(sole.values, 1)[0]).toLowerCase();
  return { ...spanOf(times, rows), subreddit };
}

const finite = (time: number): number | null => Number.isFinite(time) ? time : null;

/** The sum over a unit's row groups. It keeps arrays of numbers, since there may be millions of subreddits. */
export class Census {
  readonly months: Record<Month, number> = {};
  readonly #places = new Map<string, number>();
  readonly #rows: number[] = [];
  readonly #shards: number[] = [];
  readonly #lastShard: number[] = [];
  readonly #first: number[] = [];
  readonly #last: number[] = [];
  #shard = 0;
  #shardFirst = Infinity;
  #shardLast = -Infinity;

  #placeOf(name: string): number {
    let place = this.#places.get(name);
    if (place !== undefined) return place;
    place = this.#places.size;
    this.#places.set(name, place);
    this.#rows.push(0);
    this.#shards.push(0);
    this.#lastShard.push(-1);
    this.#first.push(Infinity);
    this.#last.push(-Infinity);
    return place;
  }

  #addMonths(months: Record<Month, number>, sign: 1 | -1): void {
    for (const [month, count] of Object.entries(months)) {
      this.months[month] = (this.months[month] ?? 0) + sign * count;
      if (this.months[month] === 0) delete this.months[month];
    }
  }

  add({ names, rows, first, last, months }: GroupCensus): void {
    this.#addMonths(months, 1);
    names.forEach((name, code) => {
      if (rows[code] === 0) return;
      const place = this.#placeOf(name);
      this.#rows[place] += rows[code];
      if (this.#lastShard[place] !== this.#shard) this.#shards[place]++;
      this.#lastShard[place] = this.#shard;
      this.#first[place] = Math.min(this.#first[place], first[code]);
      this.#last[place] = Math.max(this.#last[place], last[code]);
      this.#shardFirst = Math.min(this.#shardFirst, first[code]);
      this.#shardLast = Math.max(this.#shardLast, last[code]);
    });
  }

  /** Adds the totals of whole shards or, with a `sign` of -1, takes their counts away. Times only ever widen. */
  addTotals(counts: Iterable<SubredditCount>, months: Record<Month, number>, sign: 1 | -1): void {
    this.#addMonths(months, sign);
    for (const [name, rows, shards, first, last] of counts) {
      const place = this.#placeOf(name);
      this.#rows[place] += sign * rows;
      this.#shards[place] += sign * shards;
      this.#first[place] = Math.min(this.#first[place], first ?? Infinity);
      this.#last[place] = Math.max(this.#last[place], last ?? -Infinity);
    }
  }

  /** Closes a shard, and returns the times in it. */
  endShard(): TimeSpan {
    const span = { first: finite(this.#shardFirst), last: finite(this.#shardLast) };
    this.#shard++;
    this.#shardFirst = Infinity;
    this.#shardLast = -Infinity;
    return span;
  }

  *subreddits(): Generator<SubredditCount> {
    for (const [name, place] of this.#places) {
      if (this.#rows[place] === 0) continue;
      yield [name, this.#rows[place], this.#shards[place], finite(this.#first[place]), finite(this.#last[place])];
    }
  }
}
