// What a worker keeps of a row group from one slice to the next, so that the time to read it stays linear.

import type { ChunkProgress } from "./column-reader.ts";
import type { NestedReader } from "./nested-reader.ts";
import type { GroupSlice } from "./slices.ts";

/** A worker may alternate between a few files. It is not told when it has had its last slice of a shared group. */
const MAX_KEPT_GROUPS = 4;

/** By column name. */
export interface GroupProgress {
  chunks: Map<string, ChunkProgress>;
  nested: Map<string, NestedReader>;
}

/** The least recently used comes first. */
const kept = new Map<string, GroupProgress>();

export function progressOf({ groupKey, group, rowInGroup, rows }: GroupSlice): GroupProgress {
  const progress = kept.get(groupKey) ?? { chunks: new Map(), nested: new Map() };
  kept.delete(groupKey);
  const isLastSlice = rowInGroup + rows === group.rows;
  if (!isLastSlice) kept.set(groupKey, progress);
  if (kept.size > MAX_KEPT_GROUPS) kept.delete(kept.keys().next().value!);
  return progress;
}
