// Sets of ids, packed so that millions take little memory and threads can share them.
//
// An id is a 64-bit key (see kernel/id-keys.ts), held as two 32-bit words, the low one first. A set is a hash table of
// such pairs with linear probing, in which the key 0 marks a free slot.

import { release } from "../runtime/buffers.ts";
import { heapWords, kernel, withScratch } from "../runtime/kernel.ts";
import { type Column, columnOf } from "./batch.ts";

/** Two words for each id. */
export type IdKeys = Uint32Array<ArrayBuffer>;

/** A finished set, as plain data. Sending it to a thread copies nothing. */
export interface SharedIds {
  size: number;
  table: Uint32Array<SharedArrayBuffer>;
}

const WORD = 2 ** 32;
const MIN_SLOTS = 16;
const MAX_LOAD = 0.7;
/** Ids come nearly in order, so eight that follow each other share a cache line. */
const RUN_BITS = 3;
const KEY_BASE = 37n;
const KEY_DIGITS = " 0123456789abcdefghijklmnopqrstuvwxyz";
const HASHED = 1n << 63n;

export function keysOfColumn({ offsets, data }: Column, rows: number): IdKeys {
  return withScratch(() => {
    const keys = kernel.allocate(rows * 8);
    kernel.packIds(offsets, data, rows, keys);
    return heapWords(keys, rows * 2).slice();
  });
}

export function keysOfIds(ids: readonly string[]): IdKeys {
  return withScratch(() => keysOfColumn(columnOf("id", "text", ids), ids.length));
}

/** Undefined for an id so long or so odd that its key is a hash. */
export function idOfKey(key: bigint): string | undefined {
  if (key >= HASHED) return undefined;
  let id = "";
  for (; key > 0n; key /= KEY_BASE) id = KEY_DIGITS[Number(key % KEY_BASE)] + id;
  return id;
}

export class IdSet implements Disposable {
  /** No key is above this. Ids rise with time, so it answers most searches of an older set. */
  #ceiling = Infinity;

  constructor(public table: Uint32Array = new Uint32Array(MIN_SLOTS * 2), public size = 0) {
    if (size === 0) this.#ceiling = 0;
  }

  /** A set that takes this many ids without moving any to another slot. */
  static withRoomFor(ids: number): IdSet {
    const slots = 2 ** Math.ceil(Math.log2(Math.max(MIN_SLOTS, (ids + 1) / MAX_LOAD)));
    return new IdSet(new Uint32Array(slots * 2));
  }

  static of({ table, size }: SharedIds): IdSet {
    return new IdSet(table, size);
  }

  static ofIds(ids: readonly string[]): IdSet {
    const set = IdSet.withRoomFor(ids.length);
    set.addAll(keysOfIds(ids));
    return set;
  }

  get slots(): number {
    return this.table.length / 2;
  }

  /** Whether one more id would move the others to new slots. */
  get isFull(): boolean {
    return this.size + 1 > this.slots * MAX_LOAD;
  }

  /** The slot that has the key, or else the free one where it belongs. */
  #probe(low: number, high: number): number {
    const { table } = this;
    const mask = (table.length >>> 1) - 1;
    const run = Math.imul((low >>> RUN_BITS) ^ Math.imul(high, 0x85ebca6b), 0x9e3779b1);
    let slot = (((run ^ run >>> 15) << RUN_BITS) + low) & mask;
    for (;;) {
      const heldLow = table[2 * slot];
      const heldHigh = table[2 * slot + 1];
      if (heldLow === low && heldHigh === high || (heldLow | heldHigh) === 0) return slot;
      slot = slot + 1 & mask;
    }
  }

  isFree(slot: number): boolean {
    return (this.table[2 * slot] | this.table[2 * slot + 1]) === 0;
  }

  /** The slot of the id at `index` in `keys`, or -1. */
  find(keys: Uint32Array, index: number): number {
    const low = keys[2 * index];
    const high = keys[2 * index + 1];
    if (high * WORD + low > this.#ceiling) return -1;
    const slot = this.#probe(low, high);
    return this.isFree(slot) ? -1 : slot;
  }

  /** Adds the id at `index` in `keys`. False if it was there already. A null is never there, and is not added. */
  add(keys: Uint32Array, index: number): boolean {
    const low = keys[2 * index];
    const high = keys[2 * index + 1];
    if ((low | high) === 0) return true;
    const slot = this.#probe(low, high);
    if (!this.isFree(slot)) return false;
    this.#fill(slot, low, high);
    if (this.size > this.slots * MAX_LOAD) this.#grow();
    return true;
  }

  #fill(slot: number, low: number, high: number): void {
    this.table[2 * slot] = low;
    this.table[2 * slot + 1] = high;
    this.#ceiling = Math.max(this.#ceiling, high * WORD + low);
    this.size++;
  }

  /** The slot of the id at `index` in `keys`, which is added if need be. The set must not be full. */
  place(keys: Uint32Array, index: number): number {
    const low = keys[2 * index];
    const high = keys[2 * index + 1];
    const slot = this.#probe(low, high);
    if (this.isFree(slot)) this.#fill(slot, low, high);
    return slot;
  }

  addAll(keys: Uint32Array): void {
    for (let index = 0; index < keys.length / 2; index++) this.add(keys, index);
  }

  #grow(): void {
    const old = this.table;
    this.table = new Uint32Array(old.length * 2);
    this.size = 0;
    this.addAll(old);
    release(old.buffer as ArrayBuffer);
  }

  /** In rising order, so that equal sets give equal bytes. */
  sortedKeys(): BigUint64Array<ArrayBuffer> {
    const keys = new Uint32Array(this.size * 2);
    for (let slot = 0, count = 0; slot < this.slots; slot++) {
      if (this.isFree(slot)) continue;
      keys[count++] = this.table[2 * slot];
      keys[count++] = this.table[2 * slot + 1];
    }
    return new BigUint64Array(keys.buffer).sort();
  }

  /** Moves the set to shared memory. This one cannot be used afterwards. */
  share(): SharedIds {
    const table = new Uint32Array(new SharedArrayBuffer(this.table.byteLength));
    table.set(this.table);
    this[Symbol.dispose]();
    return { size: this.size, table };
  }

  [Symbol.dispose](): void {
    if (this.table.buffer instanceof ArrayBuffer) release(this.table.buffer);
  }
}
