// Parquet files as selected rows, in order.

import { pMapIterable } from "p-map";
import type { Selected } from "../select/selector.ts";
import { planShard, type ShardTask } from "../plan-shard.ts";
import type { Pool } from "../pool.ts";

/** Planning a shard this small costs as much as reading it, so workers take such shards whole, several at once. */
const SMALL_SHARD_ROWS = 200;
const SMALL_SHARDS_AT_ONCE = 32;

export interface ShardReading extends ShardTask {
  /** For a reader that holds no lock. What it throws explains any failure of the read before it. */
  assertUnchanged?: () => void;
}

type Job = () => Promise<Selected[]>;

function* jobsOf(pool: Pool, shards: Iterable<ShardReading>): Generator<Job> {
  const small: ShardReading[] = [];
  const takeSmall = (some = small.splice(0)): Job => () =>
    pool.run("readWhole", some.map(({ assertUnchanged: _, ...task }) => task))
      .finally(() => new Set(some.map((shard) => shard.assertUnchanged)).forEach((check) => check?.()));
  for (const shard of shards) {
    const isSmall = (shard.rows ?? Infinity) <= SMALL_SHARD_ROWS;
    if (small.length === SMALL_SHARDS_AT_ONCE || small.length && !isSmall) yield takeSmall();
    if (isSmall) {
      small.push(shard);
      continue;
    }
    let tasks;
    try {
      tasks = planShard(shard, pool.selection);
    } finally {
      shard.assertUnchanged?.();
    }
    for (const task of tasks) yield async () => [await pool.run("readGroup", task).finally(shard.assertUnchanged)];
  }
  if (small.length) yield takeSmall();
}

export async function* readShards(pool: Pool, shards: Iterable<ShardReading>): AsyncGenerator<Selected> {
  for await (const results of pMapIterable(jobsOf(pool, shards), (job) => job(), { concurrency: pool.size + 2 })) {
    yield* results;
  }
}
