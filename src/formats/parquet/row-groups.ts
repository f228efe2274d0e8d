// Cuts batches into row groups and shards. The cuts depend on the rows alone, never on how they were batched, so the
// same records give the same files from any container and with any number of workers.

import { type Batch, dataBytes, rowsThatFill, sliceBatch } from "../../records/batch.ts";
import { release } from "../../runtime/buffers.ts";

export interface GroupLimits {
  /** A dictionary covers at most half of these, and its codes must fit 16 bits. */
  rows: number;
  /** Bounds memory, and stays far below the 300 MB that the Hub's viewer reads. */
  bytes: number;
}

export const USUAL_LIMITS: GroupLimits = { rows: 100_000, bytes: 32 * 1024 * 1024 };

export interface PendingGroup {
  batches: Batch[];
  rows: number;
}

export async function* cutRowGroups(
  batches: AsyncIterable<Batch>,
  shardRows: number,
  limits = USUAL_LIMITS,
): AsyncGenerator<PendingGroup> {
  let group: PendingGroup = { batches: [], rows: 0 };
  let groupBytes = 0;
  let rowsCut = 0;
  for await (const batch of batches) {
    let isSliced = false;
    for (let from = 0, to; from < batch.rows; from = to) {
      const fullRows = Math.min(limits.rows, shardRows - rowsCut % shardRows);
      const rowLimit = Math.min(batch.rows, from + fullRows - group.rows);
      to = rowsThatFill(batch, from, rowLimit, limits.bytes - groupBytes);
      isSliced = to - from < batch.rows;
      group.batches.push(isSliced ? sliceBatch(batch, from, to) : batch);
      group.rows += to - from;
      groupBytes += dataBytes(batch, from, to);
      if (group.rows < fullRows && groupBytes < limits.bytes) continue;
      rowsCut += group.rows;
      yield group;
      group = { batches: [], rows: 0 };
      groupBytes = 0;
    }
    if (isSliced) release(batch.buffer);
  }
  if (group.rows) yield group;
}
