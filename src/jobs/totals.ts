// The job behind `stats`, `sub info` and `user info`. It opens a shard only where units overlap, and only once.

import { type MaskedSegment, Superseded } from "../engine/copies/superseded.ts";
import { Engine } from "../engine/engine.ts";
import { partMayMatch } from "../engine/sources/read-shards.ts";
import { type StorePart, storeParts } from "../engine/sources/store-parts.ts";
import type { Entity } from "../records/names.ts";
import { Inventory } from "../store/inventory.ts";
import { type EntityTotals, type Grouping, type GroupTotals, Totals } from "../store/totals.ts";
import type { Workspace } from "./workspace.ts";

/** Their masks are in memory together. */
const SEGMENTS_AT_ONCE = 256;

/** With `subreddits`, only the counts of those are right. */
async function uniqueTotals(workspace: Workspace, inventory: Inventory, subreddits?: string[]): Promise<Totals> {
  using engine = new Engine(workspace);
  const parts = storeParts(inventory, { subreddits });
  const copies = new Superseded(engine, parts, inventory);
  const asked = parts.filter((part) => partMayMatch({ subreddits }, part));

  const totals = new Totals(inventory);
  const signatures = new Set<string>();
  const pending: MaskedSegment[] = [];
  const subtractPending = async (): Promise<void> => {
    const masked = pending.splice(0);
    const counts = await copies.countsOf(masked);
    masked.forEach(({ segment }, place) => totals.subtract((segment.part as StorePart).unit, counts[place]));
  };
  for await (const masked of copies.masksOf(copies.segmentsWithRivals(asked))) {
    if (masked.signature) signatures.add(masked.signature);
    if (!masked.mask) continue;
    pending.push(masked);
    if (pending.length === SEGMENTS_AT_ONCE) await subtractPending();
  }
  await subtractPending();
  if (!subreddits) inventory.keepOnlySupersededRows(signatures);
  return totals;
}

/** `use` may take the rows one by one, since there can be millions of subreddits. A `limit` of 0 is none. */
export async function totalsBy<Result>(
  workspace: Workspace,
  { grouping, limit }: { grouping: Grouping; limit: number },
  use: (totals: Iterable<GroupTotals>, hasIndex: boolean) => Promise<Result>,
): Promise<Result> {
  using inventory = await Inventory.open(workspace.directories);
  const totals = await uniqueTotals(workspace, inventory);
  const hasIndex = inventory.units().some(({ outline }) => outline.indexed > 0);
  return await use(totals.by(grouping, limit), hasIndex);
}

export async function entityTotals(workspace: Workspace, entity: Entity): Promise<EntityTotals[]> {
  using inventory = await Inventory.open(workspace.directories);
  // A user's totals are those of one unit, which holds each record once.
  const totals = entity.kind === "user"
    ? new Totals(inventory)
    : await uniqueTotals(workspace, inventory, [entity.name]);
  return totals.ofEntity(entity);
}
