// Whole threads are two plans in a row: one finds the threads that hold a match, and one takes all of each.

import { IdSet } from "../records/id-set.ts";
import type { RecordType } from "../records/schema.ts";
import type { Collected, Sink } from "./plan.ts";
import { rewritingOf, type Selection } from "./select/selection.ts";

export const THREADS_SINK: Sink = { kind: "threads" };

export class FoundThreads {
  readonly ids = new IdSet();
  readonly orphans = new IdSet();

  add({ keys, orphanKeys }: Pick<Collected, "keys" | "orphanKeys">): void {
    if (keys) this.ids.addAll(keys);
    if (orphanKeys) this.orphans.addAll(orphanKeys);
  }
}

/**
 * The selection of the second plan. `search` runs the first on the `types`, with `THREADS_SINK`, and adds to `found`.
 * What the user ruled out stays out. The rest of the selection has done its work.
 */
export async function widenToThreads(
  selection: Selection,
  types: readonly RecordType[],
  search: (found: FoundThreads) => Promise<void>,
): Promise<Selection> {
  const { subreddits, excludedAuthors, dropDeleted, dropBots } = selection;
  const found = new FoundThreads();
  await search(found);
  const threads = { ids: found.ids.share(), orphans: found.orphans.share(), subreddits };
  const matching = selection.matching && { selection: { ...selection, matching: undefined, found: undefined }, types };
  return { threads, excludedAuthors, dropDeleted, dropBots, matching, ...rewritingOf(selection) };
}
