// The rows of some segments that may yet be superseded. Ids mostly follow each other, so they are held by runs of 32:
// an entry has a bit for each id that one segment has in one run. The entries of a run form a linked list.

import type { Rows } from "../../records/column-source.ts";
import type { IdKeys } from "../../records/id-set.ts";
import { emptyMask, type RowMask, setRow } from "../../records/row-mask.ts";
import { release } from "../../runtime/buffers.ts";
import type { Segment } from "../sources/segments.ts";
import { HashedRuns, NO_SLOT, RUN_BITS, setRunKey } from "./id-runs.ts";
import type { Rivals } from "./rivals.ts";

/** Some rows of a segment, in their order. */
export interface Ids {
  segment: Segment;
  keys: IdKeys;
  positions: Rows;
}

interface AddedRows {
  place: number;
  positions: Rows;
  /** For each row, its entry and, in the low bits, which of the entry's bits it has. */
  claims: Uint32Array<ArrayBuffer>;
}

/** It ends a list, and is the entry of a row without an id. */
const NO_ENTRY = 0;
const BIT_IN_RUN = 2 ** RUN_BITS - 1;

const runKey = new Uint32Array(2);

export class Contested implements Disposable {
  /** A run's word is its first entry. */
  readonly #runs = new HashedRuns();
  // By entry. There is room for one a row, which costs no memory until it is used.
  readonly #next: Uint32Array<ArrayBuffer>;
  readonly #placeOf: Uint16Array<ArrayBuffer>;
  readonly #unbeaten: Uint32Array<ArrayBuffer>;
  #entries = 0;
  readonly #places: Map<Segment, number>;
  readonly #added: AddedRows[] = [];
  readonly #masks: (RowMask | undefined)[] = [];

  constructor(readonly losers: Segment[], readonly rivals: Rivals) {
    const room = losers.reduce((sum, { rows }) => sum + rows, 1);
    this.#next = new Uint32Array(room);
    this.#placeOf = new Uint16Array(room);
    this.#unbeaten = new Uint32Array(room);
    this.#places = new Map(losers.map((segment, place) => [segment, place]));
  }

  #supersede(place: number, position: number): void {
    setRow(this.#masks[place] ??= emptyMask(this.losers[place].rows), position);
  }

  /** Segments are added one after the other, so this one's entry can only be the first of its list. */
  #entryInRun(place: number): number {
    const slot = this.#runs.place(runKey);
    const first = this.#runs.words[slot];
    if (first !== NO_ENTRY && this.#placeOf[first] === place) return first;
    const entry = ++this.#entries;
    this.#placeOf[entry] = place;
    this.#next[entry] = first;
    return this.#runs.words[slot] = entry;
  }

  /** It keeps `positions`. Within one segment, the earlier row wins. */
  add({ segment, keys, positions }: Ids): void {
    const place = this.#places.get(segment)!;
    const mayRepeat = this.rivals.beats(segment, segment);
    const claims = new Uint32Array(positions.length);
    const unbeaten = this.#unbeaten;
    let entry = NO_ENTRY;
    for (let row = 0; row < positions.length; row++) {
      const low = keys[2 * row];
      const high = keys[2 * row + 1];
      if ((low | high) === 0) continue;
      const isOtherRun = setRunKey(runKey, low, high);
      if (isOtherRun || entry === NO_ENTRY) entry = this.#entryInRun(place);
      if (mayRepeat && unbeaten[entry] & 1 << low) this.#supersede(place, positions[row]);
      unbeaten[entry] |= 1 << low;
      claims[row] = entry << RUN_BITS | low & BIT_IN_RUN;
    }
    this.#added.push({ place, positions, claims });
  }

  /** Strikes out the ids that these supersede. An entry with none left comes off its list. */
  challenge({ segment: winner, keys }: Ids): void {
    const beaten: boolean[] = [];
    const { words: firsts } = this.#runs;
    const unbeaten = this.#unbeaten;
    let slot: number | undefined;
    for (let row = 0; row < keys.length / 2; row++) {
      const low = keys[2 * row];
      const high = keys[2 * row + 1];
      if ((low | high) === 0) continue;
      const isOtherRun = setRunKey(runKey, low, high);
      if (isOtherRun || slot === undefined) slot = this.#runs.find(runKey);
      if (slot === NO_SLOT) continue;

      let previous = NO_ENTRY;
      for (let entry = firsts[slot]; entry !== NO_ENTRY; entry = this.#next[entry]) {
        const place = this.#placeOf[entry];
        beaten[place] ??= winner !== this.losers[place] && this.rivals.beats(winner, this.losers[place]);
        if (beaten[place]) unbeaten[entry] &= ~(1 << low);
        if (unbeaten[entry] !== 0) previous = entry;
        else if (previous === NO_ENTRY) firsts[slot] = this.#next[entry];
        else this.#next[previous] = this.#next[entry];
      }
    }
  }

  /** For each segment, the rows that are superseded, if there are any. */
  masks(): (RowMask | undefined)[] {
    for (const rows of this.#added) this.#markBeaten(rows);
    return this.#masks;
  }

  #markBeaten({ place, positions, claims }: AddedRows): void {
    for (let row = 0; row < claims.length; row++) {
      const entry = claims[row] >>> RUN_BITS;
      const isUnbeaten = this.#unbeaten[entry] & 1 << claims[row];
      if (entry !== NO_ENTRY && !isUnbeaten) this.#supersede(place, positions[row]);
    }
  }

  [Symbol.dispose](): void {
    this.#runs.keys[Symbol.dispose]();
    const byRow = this.#added.flatMap(({ positions, claims }) => [positions, claims]);
    for (const array of [this.#runs.words, this.#next, this.#placeOf, this.#unbeaten, ...byRow]) release(array.buffer);
  }
}
