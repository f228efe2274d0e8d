// Some ranges of a file, in memory. A read of any other notes what is missing, and throws.

import type { Interval } from "../../records/intervals.ts";
import type { RandomAccess } from "../../runtime/files.ts";
import { lastNotAbove } from "../../runtime/sorted.ts";

export interface FetchedRange {
  start: number;
  bytes: Uint8Array<ArrayBuffer>;
}

export class NotFetched extends Error {}

export class SparseFile implements RandomAccess {
  /** What has been asked for in vain. */
  readonly missing: Interval[] = [];
  #ranges: FetchedRange[] = [];
  #starts: number[] = [];
  #position = 0;

  constructor(readonly size: number, ranges: FetchedRange[] = []) {
    this.add(ranges);
  }

  /** They must not overlap those that it has. */
  add(ranges: FetchedRange[]): void {
    this.#ranges = [...this.#ranges, ...ranges].sort((a, b) => a.start - b.start);
    this.#starts = this.#ranges.map(({ start }) => start);
  }

  /** Gives up all that it has. */
  takeRanges(): FetchedRange[] {
    this.#starts = [];
    return this.#ranges.splice(0);
  }

  /** The parts of the range that are not here. */
  gapsIn([start, end]: Interval): Interval[] {
    const gaps: Interval[] = [];
    end = Math.min(end, this.size);
    for (let place = Math.max(0, lastNotAbove(this.#starts, start)); start < end; place++) {
      const { start: next = Infinity, bytes } = this.#ranges.at(place) ?? {};
      if (next > start) gaps.push([start, Math.min(next, end)]);
      start = Math.max(start, next + (bytes?.length ?? 0));
    }
    return gaps;
  }

  expect(ranges: Interval[]): void {
    const gaps = ranges.flatMap((range) => this.gapsIn(range));
    for (const gap of gaps) this.missing.push(gap);
    if (gaps.length) throw new NotFetched("some of it has not been fetched");
  }

  seekSync(offset: number | bigint, whence: Deno.SeekMode): number {
    return this.#position = [0, this.#position, this.size][whence] + Number(offset);
  }

  readSync(target: Uint8Array): number | null {
    if (this.#position >= this.size || target.length === 0) return null;
    this.expect([[this.#position, this.#position + target.length]]);
    const { start, bytes } = this.#ranges[lastNotAbove(this.#starts, this.#position)];
    const part = bytes.subarray(this.#position - start, this.#position - start + target.length);
    target.set(part);
    this.#position += part.length;
    return part.length;
  }
}
