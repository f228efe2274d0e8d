// The last step of every job that changes the store.

import { Superseded } from "../engine/copies/superseded.ts";
import type { Part } from "../engine/sources/part.ts";
import { openPart } from "../engine/sources/segments.ts";
import { storeParts } from "../engine/sources/store-parts.ts";
import { messageOf } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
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
  for await (const _masked of copies.masksOf(open)) engine.pool.signal.throwIfAborted();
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
