// Asks each unit's index once for each selection, and never again once it has failed.

import { log } from "../../runtime/log.ts";
import { REPAIR } from "../../store/check/problem.ts";
import { indexedShards } from "../../store/manifest.ts";
import { Pool } from "../pool.ts";
import type { Selection } from "../select/selection.ts";
import type { Part } from "../sources/part.ts";
import { type IndexPlace, openPart, type Segment } from "../sources/segments.ts";
import type { GroupHit } from "./look-up-task.ts";

const answers = new WeakMap<Selection, WeakMap<Part, Promise<GroupHit[][] | undefined>>>();
const distrusted = new WeakSet<Part>();

export function distrustIndex(part: Part, fault: string): void {
  if (!distrusted.has(part)) log.warn`${part.path}: its index is not used, since ${fault}; ${REPAIR} builds it again`;
  distrusted.add(part);
}

async function ask(
  pool: Pool,
  selection: Selection,
  part: Part,
  { path, bytes }: IndexPlace,
): Promise<GroupHit[][] | undefined> {
  const { manifest, assertUnchanged } = openPart(part);
  const shards = indexedShards(manifest!).map(({ sha256, rows }) => ({ sha256, rows }));
  const answer = await pool.select("lookUp", selection, { path, bytes, type: part.type, shards });
  if ("groups" in answer) return answer.groups;
  // A writer may have swapped the unit, and then the index is not at fault.
  assertUnchanged();
  distrustIndex(part, answer.fault);
}

/** The groups of each shard that the part's index covers. Undefined where it has none that can be used. */
export function lookUpPart(
  pool: Pool,
  selection: Selection,
  part: Part,
): Promise<GroupHit[][] | undefined> | undefined {
  const { index } = openPart(part);
  if (!index || distrusted.has(part)) return undefined;
  const ofSelection = answers.getOrInsertComputed(selection, () => new WeakMap());
  return ofSelection.getOrInsertComputed(part, () => ask(pool, selection, part, index));
}

/** The segment's groups that can hold a match. Undefined where no index says. */
export function groupsOfSegment(
  ofPart: GroupHit[][] | undefined,
  { shard, firstRow, rows }: Segment,
): GroupHit[] | undefined {
  const ofShard = shard === undefined ? undefined : ofPart?.at(shard);
  return ofShard?.filter((group) => group.firstRow >= firstRow && group.firstRow < firstRow + rows);
}
