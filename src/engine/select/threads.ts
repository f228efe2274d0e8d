// `--threads` takes two passes: one finds the discussions that hold a match, and one takes all of each.

import { type Batch, valuesOf } from "../../records/batch.ts";
import type { RecordType } from "../../records/schema.ts";
import { IdSet } from "./id-set.ts";
import { type Selection, THREAD_FIELD } from "./selection.ts";
import type { Wanted } from "./selector.ts";

export type ThreadIds = NonNullable<Selection["threads"]>;

export class FoundThreads {
  readonly #ids = new IdSet();
  readonly #loners = new IdSet();

  static wanted(type: RecordType): Wanted {
    return { fields: [...new Set(["id", THREAD_FIELD[type]])] };
  }

  addMatches(type: RecordType, batch?: Batch): void {
    if (!batch?.rows) return;
    const ids = valuesOf(batch, "id");
    const bare = (id: unknown): string => String(id).replace(/^t\d_/, "").toLowerCase();
    valuesOf(batch, THREAD_FIELD[type]).forEach((thread, row) =>
      thread ? this.#ids.add(bare(thread)) : this.#loners.add(bare(ids[row]))
    );
  }

  add({ ids, loners }: ThreadIds): void {
    for (const id of ids) this.#ids.add(id);
    for (const id of loners) this.#loners.add(id);
  }

  list(): ThreadIds {
    return { ids: [...this.#ids].sort(), loners: [...this.#loners].sort() };
  }
}

/** What the user ruled out stays out. The rest of the selection has done its work. */
export function widened(
  { removals, excludedAuthors, dropDeleted, pseudonymKey }: Selection,
  threads: ThreadIds,
): Selection {
  return { threads, removals, excludedAuthors, dropDeleted, pseudonymKey };
}
