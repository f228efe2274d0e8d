// Whole threads are two plans in a row: one finds the threads that hold a match, and one takes all of each.

import { IdSet } from "../records/id-set.ts";
import type { Collected, Sink } from "./plan.ts";
import type { Selection } from "./select/selection.ts";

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
 * The selection of the second plan. `search` runs the first, with `THREADS_SINK`, and adds its results to `found`.
 * What the user ruled out stays out. The rest of the selection has done its work.
 */
export async function widenToThreads(
  { subreddits, excludedAuthors, dropDeleted, pseudonyms }: Selection,
  search: (found: FoundThreads) => Promise<void>,
): Promise<Selection> {
  const found = new FoundThreads();
  await search(found);
  const threads = { ids: found.ids.share(), orphans: found.orphans.share(), subreddits };
  return { threads, excludedAuthors, dropDeleted, pseudonyms };
}
