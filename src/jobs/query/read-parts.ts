import type { Pool } from "../../engine/pool.ts";
import { readShards } from "../../engine/sources/read-shards.ts";
import { filterBatch, valuesOf } from "../../records/batch.ts";
import { touches } from "../../records/intervals.ts";
import type { RecordType } from "../../records/schema.ts";
import { IdSet } from "../../engine/select/id-set.ts";
import type { Selected, Wanted } from "../../engine/select/selector.ts";
import type { Part } from "./scope.ts";

/** The selected rows of every part, in order. A record that an earlier part gave is not given again. */
export async function* readParts(
  pool: Pool,
  parts: Part[],
  wantedOf: (part: Part) => Wanted,
): AsyncGenerator<Selected> {
  const shardsOf = (part: Part, wanted: Wanted): Parameters<typeof readShards>[1] =>
    part.shards.map((shard) => ({ ...shard, type: part.type, wanted: { ...wanted, times: part.times } }));
  const given: Record<RecordType, IdSet> = { comments: new IdSet(), submissions: new IdSet() };
  for (let at = 0; at < parts.length;) {
    // Parts that share nothing are read as one stream, which keeps the workers busy between them.
    const sharing = parts.findIndex((part, index) => index >= at && part.shared.length > 0);
    const alone = parts.slice(at, sharing < 0 ? undefined : sharing);
    yield* readShards(pool, alone.values().flatMap((part) => shardsOf(part, wantedOf(part))));
    if (sharing < 0) return;
    at = sharing + 1;

    const part = parts[sharing];
    const isLast = !parts.slice(at).some(({ type, shared }) =>
      type === part.type && shared.some(([start, end]) => touches(part.shared, start, end - 1))
    );
    const fields = [...new Set([...wantedOf(part).fields, "id", "created_utc"])];
    const added = new IdSet();
    for await (const { batch: whole, dropped } of readShards(pool, shardsOf(part, { fields }))) {
      const batch = whole && filterBatch(whole, "id", (id) => !given[part.type].has(String(id)));
      if (batch && !isLast) {
        const times = valuesOf(batch, "created_utc");
        valuesOf(batch, "id").forEach((id, row) =>
          (times[row] === null || touches(part.shared, Number(times[row]))) && added.add(String(id))
        );
      }
      yield { rows: batch?.rows ?? 0, dropped, batch };
    }
    for (const id of added) given[part.type].add(id);
  }
}
