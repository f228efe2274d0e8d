// Works out which rows of some segments are superseded, by comparing their ids with those of their rivals.

import type { Rows } from "../../records/column-source.ts";
import { type IdKeys, IdSet } from "../../records/id-set.ts";
import { emptyMask, type RowMask, setRow } from "../../records/row-mask.ts";
import { release } from "../../runtime/buffers.ts";
import { EVERYTHING } from "../engine.ts";
import type { Pool } from "../pool.ts";
import type { Selection } from "../select/selection.ts";
import { readSegments } from "../sources/read-segments.ts";
import type { Segment } from "../sources/segments.ts";
import type { Rivals } from "./rivals.ts";

/** The most rows that are compared at once. Their table takes about 110 MB. */
export const MAX_COMPARED_ROWS = 2_900_000;
const NONE = -1;

interface Ids {
  segment: Segment;
  keys: IdKeys;
  positions: Rows;
}

const rowsIn = (segments: Segment[]): number => segments.reduce((sum, { rows }) => sum + rows, 0);

async function* readIds(pool: Pool, segments: Segment[], selection = EVERYTHING): AsyncGenerator<Ids> {
  const plan = { selection, sink: { kind: "ids" }, ignoresScope: true } as const;
  for await (const { segment, result } of readSegments(pool, plan, segments.map((segment) => ({ segment })))) {
    if (result.rows) yield { segment, keys: result.keys!, positions: result.positions! };
  }
}

/** The rows that may yet be superseded. Those with one id form a linked list, which starts at the id's slot. */
class Contested implements Disposable {
  readonly #ids: IdSet;
  readonly #heads: Int32Array<ArrayBuffer>;
  readonly #next: Int32Array<ArrayBuffer>;
  readonly #segments: Uint16Array<ArrayBuffer>;
  readonly #positions: Uint32Array<ArrayBuffer>;
  readonly #places: Map<Segment, number>;
  #count = 0;
  readonly masks: (RowMask | undefined)[] = [];

  constructor(readonly losers: Segment[], readonly rivals: Rivals, rows: number) {
    this.#ids = IdSet.withRoomFor(rows);
    this.#heads = new Int32Array(this.#ids.slots).fill(NONE);
    this.#next = new Int32Array(rows);
    this.#segments = new Uint16Array(rows);
    this.#positions = new Uint32Array(rows);
    this.#places = new Map(losers.map((segment, place) => [segment, place]));
  }

  add({ segment, keys, positions }: Ids): void {
    const place = this.#places.get(segment)!;
    for (let row = 0; row < positions.length; row++) {
      this.#ids.add(keys, row);
      const slot = this.#ids.find(keys, row);
      if (slot === NONE) continue;
      const entry = this.#count++;
      this.#segments[entry] = place;
      this.#positions[entry] = positions[row];
      this.#next[entry] = this.#heads[slot];
      this.#heads[slot] = entry;
    }
  }

  /** Marks the rows that these supersede, and takes them off their lists. */
  challenge({ segment: winner, keys, positions }: Ids): void {
    const ownPlace = this.#places.get(winner);
    const beaten: boolean[] = [];
    for (let row = 0; row < positions.length; row++) {
      const slot = this.#ids.find(keys, row);
      if (slot === NONE) continue;
      let previous = NONE;
      for (let entry = this.#heads[slot]; entry !== NONE; entry = this.#next[entry]) {
        const place = this.#segments[entry];
        beaten[place] ??= this.rivals.beats(winner, this.losers[place]);
        const isSuperseded = beaten[place] && (place !== ownPlace || positions[row] < this.#positions[entry]);
        if (!isSuperseded) {
          previous = entry;
          continue;
        }
        setRow(this.masks[place] ??= emptyMask(this.losers[place].rows), this.#positions[entry]);
        if (previous === NONE) this.#heads[slot] = this.#next[entry];
        else this.#next[previous] = this.#next[entry];
      }
    }
  }

  [Symbol.dispose](): void {
    this.#ids[Symbol.dispose]();
    for (const array of [this.#heads, this.#next, this.#segments, this.#positions]) release(array.buffer);
  }
}

/** A selection of the only rows that these ids can supersede, so that workers pass over the rest. */
function contestedBy(winnerIds: Ids[]): Selection {
  const set = new IdSet();
  for (const { keys } of winnerIds) set.addAll(keys);
  const ids = set.share();
  return { ids: { comments: ids, submissions: ids } };
}

/** For each of `losers`, the rows that a newer copy supersedes, if there are any. */
export async function compareIds(pool: Pool, rivals: Rivals, losers: Segment[]): Promise<(RowMask | undefined)[]> {
  const winners = rivals.winnersOver(losers);
  const isLoser = new Set(losers);
  // As when a subreddit meets a month, which has a thousand times its rows.
  const areWinnersFew = rowsIn(winners) * 8 < rowsIn(losers) && !winners.some((winner) => isLoser.has(winner));
  const fewIds = areWinnersFew ? await Array.fromAsync(readIds(pool, winners)) : undefined;
  const loserIds = await Array.fromAsync(readIds(pool, losers, fewIds && contestedBy(fewIds)));

  using contested = new Contested(losers, rivals, loserIds.reduce((sum, { positions }) => sum + positions.length, 0));
  for (const ids of loserIds) contested.add(ids);
  const isWinner = new Set(winners);
  const unread = winners.filter((winner) => !isLoser.has(winner));
  if (loserIds.length) {
    for await (const ids of fewIds ?? readIds(pool, unread)) {
      contested.challenge(ids);
      releaseIds(ids);
    }
  }
  for (const ids of loserIds) {
    if (isWinner.has(ids.segment)) contested.challenge(ids);
    releaseIds(ids);
  }
  return contested.masks;
}

function releaseIds({ keys, positions }: Ids): void {
  release(keys.buffer);
  release(positions.buffer);
}
