// Counts rows by subreddit and by month while they are written, so that `stats` never opens a shard.

import { heap, heapBytes, heapWords } from "../runtime/kernel.ts";
import { type Column, dictionaryOf, readValues } from "./batch.ts";
import { type Month, monthOf, monthStart } from "./months.ts";

/** Stands for a null subreddit or time. */
const UNKNOWN = "";

/** The arrays run in step with `names`. A time is infinite where no row has one. */
export interface GroupCensus {
  names: string[];
  rows: Uint32Array;
  first: Float64Array;
  last: Float64Array;
  months: Record<Month, number>;
}

export function takeCensus(subreddits: Column, times: Column, rowCount: number): GroupCensus {
  const dictionary = dictionaryOf(subreddits, rowCount)!;
  const names = [...readValues(dictionary.values, dictionary.size) as string[], UNKNOWN];
  const rows = new Uint32Array(names.length);
  const first = new Float64Array(names.length).fill(Infinity);
  const last = new Float64Array(names.length).fill(-Infinity);
  const months: Record<Month, number> = {};

  const codes = heapWords(dictionary.codes, rowCount);
  const [isNamed, isTimed] = [heapBytes(subreddits.valid, rowCount), heapBytes(times.valid, rowCount)];
  const halves = new Int32Array(heap(), times.data, rowCount * 2);
  let run = { month: UNKNOWN, start: NaN, end: NaN, rows: 0 };
  const endRun = (): void => void (run.rows && (months[run.month] = (months[run.month] ?? 0) + run.rows));
  for (let row = 0, named = 0; row < rowCount; row++) {
    const code = isNamed[row] ? codes[named++] : dictionary.size;
    const time = isTimed[row] ? halves[2 * row + 1] * 2 ** 32 + (halves[2 * row] >>> 0) : NaN;
    rows[code]++;
    if (time < first[code]) first[code] = time;
    if (time > last[code]) last[code] = time;
    if (!(time >= run.start && time < run.end)) {
      endRun();
      const month = monthOf(time);
      run = {
        month: month ?? UNKNOWN,
        start: month ? monthStart(month) : NaN,
        end: month ? monthStart(month, 1) : NaN,
        rows: 0,
      };
    }
    run.rows++;
  }
  endRun();
  return { names, rows, first, last, months };
}

export interface TimeSpan {
  /** Epoch seconds; null where no row has a time. */
  first: number | null;
  last: number | null;
}

export type SubredditCount = [name: string, rows: number, shards: number, first: number | null, last: number | null];

const finite = (time: number): number | null => Number.isFinite(time) ? time : null;

/** The sum over a unit's row groups. */
export class Census {
  readonly months: Record<Month, number> = {};
  readonly #subreddits = new Map<
    string,
    { rows: number; shards: number; lastShard: number; first: number; last: number }
  >();
  #shard = 0;
  #first = Infinity;
  #last = -Infinity;

  add({ names, rows, first, last, months }: GroupCensus): void {
    for (const [month, count] of Object.entries(months)) this.months[month] = (this.months[month] ?? 0) + count;
    names.forEach((name, code) => {
      if (rows[code] === 0) return;
      let sum = this.#subreddits.get(name);
      if (!sum) {
        this.#subreddits.set(name, sum = { rows: 0, shards: 0, lastShard: -1, first: Infinity, last: -Infinity });
      }
      sum.rows += rows[code];
      if (sum.lastShard !== this.#shard) sum.shards++;
      sum.lastShard = this.#shard;
      sum.first = Math.min(sum.first, first[code]);
      sum.last = Math.max(sum.last, last[code]);
      this.#first = Math.min(this.#first, first[code]);
      this.#last = Math.max(this.#last, last[code]);
    });
  }

  /** Closes a shard, and returns the times in it. */
  endShard(): TimeSpan {
    const span = { first: finite(this.#first), last: finite(this.#last) };
    this.#shard++;
    [this.#first, this.#last] = [Infinity, -Infinity];
    return span;
  }

  subreddits(): SubredditCount[] {
    return Array.from(
      this.#subreddits,
      ([name, sum]) => [name, sum.rows, sum.shards, finite(sum.first), finite(sum.last)],
    );
  }
}
