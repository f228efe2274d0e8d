// Works out which rows of some segments are superseded, by comparing their ids with those of their rivals.

import type { RowMask } from "../../records/row-mask.ts";
import { release } from "../../runtime/buffers.ts";
import { EVERYTHING } from "../engine.ts";
import type { Pool } from "../pool.ts";
import { readSegments } from "../sources/read-segments.ts";
import type { Segment } from "../sources/segments.ts";
import { Contested, type Ids } from "./contested.ts";
import type { Rivals } from "./rivals.ts";

/** The most rows that are compared at once. Each takes 7 bytes where ids follow each other, and 70 where none do. */
export const MAX_COMPARED_ROWS = 2_900_000;

async function* readIds(pool: Pool, segments: Segment[]): AsyncGenerator<Ids> {
  const plan = { selection: EVERYTHING, sink: { kind: "ids" }, ignoresScope: true } as const;
  for await (const { segment, result } of readSegments(pool, plan, segments.map((segment) => ({ segment })))) {
    if (result.rows) yield { segment, keys: result.keys!, positions: result.positions! };
  }
}

/** For each of `losers`, the rows that a newer copy supersedes, if there are any. */
export async function compareIds(pool: Pool, rivals: Rivals, losers: Segment[]): Promise<(RowMask | undefined)[]> {
  const winners = new Set(rivals.winnersOver(losers));
  const onlyWinners = winners.difference(new Set(losers));
  using contested = new Contested(losers, rivals);
  // These are losers and winners both, and are read once.
  const heldIds: Ids[] = [];
  for await (const ids of readIds(pool, [...losers, ...onlyWinners])) {
    if (onlyWinners.has(ids.segment)) {
      contested.challenge(ids);
      release(ids.keys.buffer);
      release(ids.positions.buffer);
      continue;
    }
    contested.add(ids);
    if (winners.has(ids.segment)) heldIds.push(ids);
    else release(ids.keys.buffer);
  }
  for (const ids of heldIds) {
    contested.challenge(ids);
    release(ids.keys.buffer);
  }
  return contested.masks();
}
