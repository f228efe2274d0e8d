import { join } from "node:path";
import { pMapIterable } from "p-map";
import type { EncodedGroup } from "../../formats/parquet/group-writer.ts";
import { cutRowGroups, type GroupLimits, type PendingGroup, USUAL_LIMITS } from "../../formats/parquet/row-groups.ts";
import { ShardFile } from "../../formats/parquet/shard-file.ts";
import type { Batch } from "../../records/batch.ts";
import type { Census } from "../../records/census.ts";
import type { Field, RecordType } from "../../records/schema.ts";
import { type IndexFile, type Shard, shardName } from "../../store/manifest.ts";
import type { Pool } from "../pool.ts";

/** One decoder cannot feed more encoders than this. */
const MAX_GROUPS_AHEAD = 4;

export interface ShardWriting {
  directory: string;
  type: RecordType;
  fields: Field[];
  shardRows: number;
  /** A shard ends early once it has this many bytes. It may have twice as many by then. */
  maxShardBytes?: number;
  census: Census;
  /** The number of the first shard. */
  firstShard: number;
  /** For a writer that makes an index too, once that is on disk. */
  onIndex(index: IndexFile): void;
}

export interface GroupEncoding<Encoded extends EncodedGroup> {
  limits?: GroupLimits;
  /** It gets the groups in order. */
  encode(group: PendingGroup): Promise<Encoded>;
  /** `start` is where the group stands in its shard. */
  onWritten?(group: Encoded, start: number): void;
}

/** Yields each shard once it is on disk. Conversion waits while the caller holds one. */
export function writeShards(pool: Pool, batches: AsyncIterable<Batch>, writing: ShardWriting): AsyncGenerator<Shard> {
  return writeEncoded(pool, batches, writing, { encode: (group) => pool.call("encode", group) });
}

export async function* writeEncoded<Encoded extends EncodedGroup>(
  pool: Pool,
  batches: AsyncIterable<Batch>,
  { directory, fields, shardRows, maxShardBytes = Infinity, census, firstShard }: ShardWriting,
  { limits: wanted = USUAL_LIMITS, encode, onWritten }: GroupEncoding<Encoded>,
): AsyncGenerator<Shard> {
  const concurrency = Math.min(pool.size, MAX_GROUPS_AHEAD);
  const limits = { ...wanted, bytes: Math.min(wanted.bytes, maxShardBytes) };
  const groups = pMapIterable(cutRowGroups(batches, shardRows, limits), encode, { concurrency });
  let count = firstShard;
  let rows = 0;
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
      const start = await file.append(group);
      onWritten?.(group, start);
      rows += group.rows;
      if (rows % shardRows === 0 || file.bytes >= maxShardBytes) yield await finish(file);
    }
    if (file) yield await finish(file);
  } finally {
    file?.[Symbol.dispose]();
  }
}
