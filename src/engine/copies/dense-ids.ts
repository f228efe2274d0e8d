// A set for ids that mostly follow each other, as a dump's do. Each run of 32 keys takes one slot and one word of
// bits, so a million ids stay in the processor's cache.

import { type IdKeys, IdSet } from "../../records/id-set.ts";

const RUN_BITS = 5;
const MIN_RUNS = 1024;
/** One subreddit's ids are far apart, and each takes a run. Growing in long steps moves them less often. */
const GROWTH = 3;

/** The key of a run. It counts from 1, since 0 is no key. */
const runKey = new Uint32Array(2);

export class DenseIds implements Disposable {
  /** The ids that it holds. */
  size = 0;

  constructor(public runs = IdSet.withRoomFor(MIN_RUNS), public bits = new Uint32Array(runs.slots)) {}

  #grow(): void {
    const { runs, bits } = this;
    this.runs = IdSet.withRoomFor(runs.size * GROWTH);
    this.bits = new Uint32Array(this.runs.slots);
    for (let slot = 0; slot < bits.length; slot++) {
      if (bits[slot]) this.bits[this.runs.place(runs.table, slot)] = bits[slot];
    }
    runs[Symbol.dispose]();
  }

  /** Sets the byte of `isKnown` for each id that is in the set. With `adds`, the others join it. A null never does. */
  mark(keys: IdKeys, isKnown: Uint8Array, { adds }: { adds: boolean }): void {
    for (let row = 0; row < isKnown.length; row++) {
      const low = keys[2 * row];
      const high = keys[2 * row + 1];
      if ((low | high) === 0) continue;
      runKey[0] = low >>> RUN_BITS | high << (32 - RUN_BITS);
      runKey[1] = (high >>> RUN_BITS) + 1;
      if (adds && this.runs.isFull) this.#grow();
      const slot = adds ? this.runs.place(runKey, 0) : this.runs.find(runKey, 0);
      if (slot >= 0 && this.bits[slot] & 1 << low) isKnown[row] = 1;
      else if (adds) {
        this.bits[slot] |= 1 << low;
        this.size++;
      }
    }
  }

  toBytes(): Uint8Array {
    return Buffer.concat([Buffer.from(this.runs.table.buffer), Buffer.from(this.bits.buffer)]);
  }

  /** The result is for searching only. */
  static fromBytes({ buffer }: Uint8Array<ArrayBuffer>): DenseIds {
    const slots = buffer.byteLength / 12;
    return new DenseIds(new IdSet(new Uint32Array(buffer, 0, 2 * slots), slots), new Uint32Array(buffer, 8 * slots));
  }

  [Symbol.dispose](): void {
    this.runs[Symbol.dispose]();
  }
}
