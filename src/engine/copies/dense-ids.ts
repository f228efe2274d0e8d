// A set for ids that mostly rise, and often follow each other, as a dump's do. Each run of 32 keys takes one slot and
// one word of bits. A run that comes after all the others is appended to them, and only a late one is hashed.

import { Buffer } from "node:buffer";
import { type IdKeys, IdSet } from "../../records/id-set.ts";
import { release } from "../../runtime/buffers.ts";
import { HashedRuns, NO_SLOT, RisingRuns, setRunKey } from "./id-runs.ts";

const runKey = new Uint32Array(2);

export class DenseIds implements Disposable {
  /** The ids that `mark` has added. */
  size = 0;

  constructor(readonly rising = new RisingRuns(), readonly late = new HashedRuns()) {}

  get isEmpty(): boolean {
    return this.rising.size === 0;
  }

  /** Sets the byte of `isKnown` for each id that is in the set. With `adds`, the others join it. A null never does. */
  mark(keys: IdKeys, isKnown: Uint8Array, { adds }: { adds: boolean }): void {
    const { rising, late } = this;
    for (let row = 0; row < isKnown.length; row++) {
      const low = keys[2 * row];
      const high = keys[2 * row + 1];
      if ((low | high) === 0) continue;
      setRunKey(runKey, low, high);
      const isHighest = rising.endsBefore(runKey);
      if (isHighest && !adds) continue;

      let slot = isHighest ? rising.append(runKey) : rising.find(runKey);
      const isLate = slot === NO_SLOT;
      if (isLate) slot = adds ? late.place(runKey) : late.find(runKey);
      const bits = isLate ? late.words : rising.words;
      if (slot !== NO_SLOT && bits[slot] & 1 << low) isKnown[row] = 1;
      else if (adds) {
        bits[slot] |= 1 << low;
        this.size++;
      }
    }
  }

  toBytes(): Uint8Array {
    const { rising: { keys, words, size }, late } = this;
    const sizes = Uint32Array.of(size, late.keys.slots);
    const arrays = [sizes, keys.subarray(0, 2 * size), words.subarray(0, size), late.keys.table, late.words];
    return Buffer.concat(arrays.map(({ buffer, byteLength }) => new Uint8Array(buffer, 0, byteLength)));
  }

  /** The result is for searching only. */
  static fromBytes({ buffer }: Uint8Array<ArrayBuffer>): DenseIds {
    const words = new Uint32Array(buffer);
    let read = 0;
    const take = (count: number): Uint32Array<ArrayBuffer> => words.subarray(read, read += count);
    const [size, slots] = take(2);
    const rising = new RisingRuns(take(2 * size), take(size), size);
    const late = new HashedRuns(new IdSet(take(2 * slots), slots), take(slots));
    return new DenseIds(rising, late);
  }

  [Symbol.dispose](): void {
    const { rising, late } = this;
    // Those of a set from bytes share one buffer.
    const buffers = new Set([rising.keys, rising.words, late.keys.table, late.words].map(({ buffer }) => buffer));
    for (const buffer of buffers) release(buffer as ArrayBuffer);
  }
}
