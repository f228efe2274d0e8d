// The last step of every job that changes the store.

import { Rivals } from "../engine/copies/rivals.ts";
import { Superseded } from "../engine/copies/superseded.ts";
import { areEditions, type Part } from "../engine/sources/part.ts";
import { openPart } from "../engine/sources/segments.ts";
import { storeParts } from "../engine/sources/store-parts.ts";
import { messageOf } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
import { spellList } from "../runtime/wording.ts";
import { Inventory } from "../store/inventory.ts";
import type { Conversion } from "./conversion.ts";

/** Comparing this many ids takes about a second. */
const ROWS_ALWAYS_COMPARED = 10_000_000;
const COMPARED_PER_WRITTEN = 4;

/** What the job wrote: the rows, by the folder of their unit. */
export type Written = Map<string, number>;

export const warnOfDamage = (error: Error): void => log.warn`${error.message}`;

/**
 * Works out which rows the new units supersede, or lose to, so that no query has to. Where that would cost far more
 * than the writing did, as when one subreddit joins years of months, it is left to the first reader of each shard.
 */
async function settleCopies({ engine }: Conversion, inventory: Inventory, written: Written): Promise<void> {
  const parts = storeParts(inventory);
  const copies = new Superseded(engine, parts, inventory);
  const isConcerned = (part: Part): boolean => {
    const newer = copies.rivals.newerParts(part);
    return written.has(part.path) ? newer.length > 0 : newer.some(({ path }) => written.has(path));
  };
  const concerned = parts.filter(isConcerned).flatMap((part) => openPart(part).segments);
  const open = concerned.filter((segment) => copies.isOpen(segment));
  const openRows = open.reduce((sum, { rows }) => sum + rows, 0);
  const writtenRows = written.values().reduce((sum, rows) => sum + rows, 0);
  if (openRows > Math.max(ROWS_ALWAYS_COMPARED, COMPARED_PER_WRITTEN * writtenRows)) return;
  const beaten = new Set<Part>();
  for await (const { segment, mask } of copies.masksOf(open)) {
    engine.pool.signal.throwIfAborted();
    if (mask) beaten.add(segment.part);
  }
  warnOfTies([...beaten], copies.rivals);
}

/** Where only the order of two files' names has decided whose copies count, the user may know better. */
function warnOfTies(beaten: Part[], rivals: Rivals): void {
  const ties = beaten.flatMap((loser) => {
    const newer = rivals.newerParts(loser);
    const isTie = newer.length > 0 && newer.every((winner) => winner.kind === "file" && !areEditions(winner, loser));
    return loser.kind === "file" && isTie ? [loser] : [];
  });
  if (ties.length === 0) return;
  const losers = spellList(ties.map(({ name }) => name));
  const winners = spellList([...new Set(ties.flatMap((loser) => rivals.newerParts(loser).map(({ name }) => name)))]);
  const remedy = "to let a later export win, give the two one name, or names that differ only in a date";
  log.warn`some records of ${losers} are also in ${winners}, whose copies count; ${remedy}`;
}

/** The job's own work stands even if some other unit is damaged. */
export async function finishWriting(conversion: Conversion, written: Written): Promise<void> {
  const { engine, workspace: { directories, signal }, removalsAtStart } = conversion;
  if (engine.removalDigest() !== removalsAtStart) {
    // `forget` ran meanwhile, and could not reach what this job had open.
    const { clearStore } = await import("./forget/clear-store.ts");
    await clearStore(
      conversion,
      (outcome) => Promise.resolve("error" in outcome ? warnOfDamage(outcome.error as Error) : undefined),
    );
  }
  using inventory = await Inventory.open(directories, warnOfDamage);
  try {
    await settleCopies(conversion, inventory, written);
  } catch (error) {
    signal.throwIfAborted();
    log.debug`left for the next reader: ${messageOf(error)}`;
  }
}
