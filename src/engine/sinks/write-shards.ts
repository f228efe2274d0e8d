import { join } from "node:path";
import { pMapIterable } from "p-map";
import { cutRowGroups } from "../../formats/parquet/row-groups.ts";
import { ShardFile } from "../../formats/parquet/shard-file.ts";
import type { Batch } from "../../records/batch.ts";
import type { Census } from "../../records/census.ts";
import type { Field, RecordType } from "../../records/schema.ts";
import { type Shard, shardName } from "../../store/manifest.ts";
import type { Pool } from "../pool.ts";

/** One decoder cannot feed more encoders than this. */
const MAX_GROUPS_AHEAD = 4;

export interface ShardWriting {
  directory: string;
  type: RecordType;
  fields: Field[];
  shardRows: number;
  census: Census;
  /** The number of the first shard. */
  firstShard: number;
}

/** Yields each shard once it is on disk. Conversion waits while the caller holds one. */
export async function* writeShards(
  pool: Pool,
  batches: AsyncIterable<Batch>,
  { directory, fields, shardRows, census, firstShard }: ShardWriting,
): AsyncGenerator<Shard> {
  const concurrency = Math.min(pool.size, MAX_GROUPS_AHEAD);
  const groups = pMapIterable(cutRowGroups(batches, shardRows), (group) => pool.encode(group), {
    concurrency,
  });
  let count = firstShard;
  let file: ShardFile | undefined;
  const finish = async (open: ShardFile): Promise<Shard> => {
    using closing = open;
    file = undefined;
    const { bytes, sha256 } = await closing.finish();
    return { name: shardName(count++), rows: closing.rows, bytes, sha256, ...census.endShard() };
  };
  try {
    for await (const group of groups) {
      file ??= new ShardFile(await Deno.create(join(directory, shardName(count))), fields);
      census.add(group.census);
      await file.append(group);
      if (file.rows === shardRows) yield await finish(file);
    }
    if (file) yield await finish(file);
  } finally {
    file?.[Symbol.dispose]();
  }
}
