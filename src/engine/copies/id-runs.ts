// Two ways to keep runs of 32 ids, each with a word of its own. A run's key is two words, the low one first.

import { IdSet } from "../../records/id-set.ts";
import { release } from "../../runtime/buffers.ts";

const MIN_RUNS = 1024;
/** Growing in long steps moves the runs less often. */
const GROWTH = 3;
export const NO_SLOT = -1;
export const RUN_BITS = 5;

/** Makes `key` that of an id's run. Runs count from 1, since 0 is no key. */
export function setRunKey(key: Uint32Array, idLow: number, idHigh: number): void {
  key[0] = idLow >>> RUN_BITS | idHigh << (32 - RUN_BITS);
  key[1] = (idHigh >>> RUN_BITS) + 1;
}

/** Runs in rising order. Adding one touches only the end, which is in the processor's cache. */
export class RisingRuns {
  constructor(
    public keys = new Uint32Array(2 * MIN_RUNS),
    public words = new Uint32Array(MIN_RUNS),
    public size = 0,
  ) {}

  /** Positive where the key comes after the one in that slot. */
  #compare(key: Uint32Array, slot: number): number {
    return key[1] - this.keys[2 * slot + 1] || key[0] - this.keys[2 * slot];
  }

  endsBefore(key: Uint32Array): boolean {
    return this.size === 0 || this.#compare(key, this.size - 1) > 0;
  }

  /** For a key that it ends before. */
  append(key: Uint32Array): number {
    if (this.size === this.words.length) {
      this.keys = new Uint32Array(this.keys.buffer.transfer(this.keys.byteLength * GROWTH));
      this.words = new Uint32Array(this.words.buffer.transfer(this.words.byteLength * GROWTH));
    }
    this.keys[2 * this.size] = key[0];
    this.keys[2 * this.size + 1] = key[1];
    return this.size++;
  }

  /** It looks at the last run first, where a dump's next id mostly belongs. */
  find(key: Uint32Array): number {
    let low = 0;
    let high = this.size - 1;
    for (let slot = high; low <= high; slot = (low + high) >> 1) {
      const order = this.#compare(key, slot);
      if (order === 0) return slot;
      if (order > 0) low = slot + 1;
      else high = slot - 1;
    }
    return NO_SLOT;
  }
}

/** Runs in any order. */
export class HashedRuns implements Disposable {
  constructor(public keys = IdSet.withRoomFor(MIN_RUNS), public words = new Uint32Array(keys.slots)) {}

  #grow(): void {
    const { keys, words } = this;
    this.keys = IdSet.withRoomFor(keys.size * GROWTH);
    this.words = new Uint32Array(this.keys.slots);
    for (let slot = 0; slot < words.length; slot++) {
      if (words[slot]) this.words[this.keys.place(keys.table, slot)] = words[slot];
    }
    keys[Symbol.dispose]();
  }

  /** The run is added if need be. */
  place(key: Uint32Array): number {
    if (this.keys.isFull) this.#grow();
    return this.keys.place(key, 0);
  }

  find(key: Uint32Array): number {
    return this.keys.find(key, 0);
  }

  [Symbol.dispose](): void {
    this.keys[Symbol.dispose]();
    release(this.words.buffer);
  }
}
