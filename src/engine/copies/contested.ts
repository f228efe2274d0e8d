// The rows of some segments that may yet be superseded. Ids mostly follow each other, so they are held by runs of 32:
// an entry has a bit for each id that one segment has in one run. The entries of a run form a linked list.

import type { Rows } from "../../records/column-source.ts";
import type { IdKeys } from "../../records/id-set.ts";
import { emptyMask, type RowMask, setRow } from "../../records/row-mask.ts";
import { release } from "../../runtime/buffers.ts";
import type { Segment } from "../sources/segments.ts";
import { HashedRuns, NO_SLOT } from "./id-runs.ts";
import type { Rivals } from "./rivals.ts";
import { Stretches } from "./stretches.ts";

/** Some rows of a segment, in their order. */
export interface Ids {
  segment: Segment;
  keys: IdKeys;
  positions: Rows;
}

interface AddedRows {
  place: number;
  positions: Rows;
  /** The lowest byte of each word of their keys, which is enough to tell a row's bit. */
  keyBytes: Uint8Array<ArrayBuffer>;
  /** For each stretch, its entry, its bits and its end. */
  claims: Int32Array<ArrayBuffer>;
}

/** It ends a list. */
const NO_ENTRY = 0;
const CLAIM_WORDS = 3;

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

  /** Masks those rows of a stretch that have one of the bits. */
  #supersede({ place, positions, keyBytes }: AddedRows, start: number, end: number, bits: number): void {
    const mask = this.#masks[place] ??= emptyMask(this.losers[place].rows);
    for (let row = start; row < end; row++) if (bits & 1 << keyBytes[2 * row]) setRow(mask, positions[row]);
  }

  /** Segments are added one after the other, so this one's entry can only be the first of its list. */
  #entryInRun(runKey: Uint32Array, place: number): number {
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
    const claims = new Int32Array(CLAIM_WORDS * positions.length);
    const added = { place, positions, keyBytes: new Uint8Array(keys), claims };
    let words = 0;
    for (const stretch = new Stretches(keys); stretch.advance();) {
      const { runKey, bits, start, end } = stretch;
      const entry = this.#entryInRun(runKey, place);
      const repeated = this.#unbeaten[entry] & bits;
      if (mayRepeat && repeated) this.#supersede(added, start, end, repeated);
      this.#unbeaten[entry] |= bits;
      claims[words++] = entry;
      claims[words++] = bits;
      claims[words++] = end;
    }
    added.claims = new Int32Array(claims.buffer.transferToFixedLength(words * claims.BYTES_PER_ELEMENT));
    this.#added.push(added);
  }

  /** Strikes out the ids that these supersede. An entry with none left comes off its list. */
  challenge({ segment: winner, keys }: Ids): void {
    const beaten: (boolean | undefined)[] = new Array(this.losers.length);
    const { words: firsts } = this.#runs;
    const unbeaten = this.#unbeaten;
    for (const stretch = new Stretches(keys); stretch.advance();) {
      const slot = this.#runs.find(stretch.runKey);
      if (slot === NO_SLOT) continue;

      let previous = NO_ENTRY;
      for (let entry = firsts[slot]; entry !== NO_ENTRY; entry = this.#next[entry]) {
        const place = this.#placeOf[entry];
        beaten[place] ??= winner !== this.losers[place] && this.rivals.beats(winner, this.losers[place]);
        if (beaten[place]) unbeaten[entry] &= ~stretch.bits;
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

  #markBeaten(added: AddedRows): void {
    const { claims } = added;
    let start = 0;
    for (let word = 0; word < claims.length; word += CLAIM_WORDS) {
      const entry = claims[word];
      const beaten = claims[word + 1] & ~this.#unbeaten[entry];
      const end = claims[word + 2];
      if (beaten) this.#supersede(added, start, end, beaten);
      start = end;
    }
  }

  [Symbol.dispose](): void {
    this.#runs[Symbol.dispose]();
    const byRow = this.#added.flatMap(({ positions, keyBytes, claims }) => [positions, keyBytes, claims]);
    for (const array of [this.#next, this.#placeOf, this.#unbeaten, ...byRow]) release(array.buffer);
  }
}
