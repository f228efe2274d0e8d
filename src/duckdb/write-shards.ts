// Shards written by DuckDB. Lines go to disk a piece at a time, each piece becomes a small Parquet file, and one COPY
// joins a shard's pieces. So the text on disk is bounded, however many rows a shard has.

import { createHash } from "node:crypto";
import { join, resolve } from "node:path";
import { quotedString } from "@duckdb/node-api";
import pLimit, { type LimitFunction } from "p-limit";
import { type Budget, MIB } from "../engine/budget.ts";
import type { Pool } from "../engine/pool.ts";
import type { ShardWriting } from "../engine/sinks/write-shards.ts";
import { cutRowGroups, type PendingGroup } from "../formats/parquet/row-groups.ts";
import { type Batch, type Column, joinColumn } from "../records/batch.ts";
import { type GroupCensus, takeCensus } from "../records/census.ts";
import type { Field } from "../records/schema.ts";
import { release } from "../runtime/buffers.ts";
import { writeAll } from "../runtime/files.ts";
import { withScratch } from "../runtime/kernel.ts";
import { type Shard, shardName } from "../store/manifest.ts";
import { openDatabase } from "./database.ts";
import { linesOf, selectFromLines, selectFromPieces } from "./schema-sql.ts";

/** TIMESTAMP_MS is DuckDB's only time in milliseconds, and has no zone of its own. */
const SHARD = "FORMAT parquet, COMPRESSION zstd, TIMESTAMP_IS_ADJUSTED_TO_UTC true, " +
  "ROW_GROUP_SIZE 100000, ROW_GROUP_SIZE_BYTES '32MiB'";
const PIECE = "FORMAT parquet, COMPRESSION lz4";
const MIN_READ_BYTES = 4 * MIB;
const STATEMENT_MB = 1024;

const limiters = new WeakMap<Budget, LimitFunction>();

/** Conversions that run side by side share the budget: only so many of their statements run at once. */
function statementLimiter(budget: Budget): LimitFunction {
  const count = Math.max(1, Math.min(budget.maxProcess, Math.floor(budget.duckdbMemoryMb / STATEMENT_MB)));
  if (!limiters.has(budget)) limiters.set(budget, pLimit(count));
  return limiters.get(budget)!;
}

function censusOf({ batches, rows }: PendingGroup): GroupCensus {
  const column = (name: string): Column =>
    joinColumn(batches, batches[0].columns.findIndex((column) => column.name === name), rows);
  return withScratch(() => takeCensus(column("subreddit"), column("created_utc"), rows));
}

/** Returns a length that no line exceeds. */
async function writeLines(path: string, { batches }: PendingGroup, fields: Field[]): Promise<number> {
  using file = await Deno.create(path);
  let maxLineBytes = 0;
  for (const batch of batches) {
    for (const lines of linesOf(batch, fields)) {
      maxLineBytes = Math.max(maxLineBytes, lines.length);
      await writeAll(file, lines);
      release(lines.buffer);
    }
    release(batch.buffer);
  }
  return maxLineBytes;
}

async function syncAndHash(path: string): Promise<Pick<Shard, "bytes" | "sha256">> {
  const file = await Deno.open(path, { read: true, write: true });
  await file.sync();
  const hash = createHash("sha256");
  let bytes = 0;
  for await (const chunk of file.readable) {
    hash.update(chunk);
    bytes += chunk.length;
  }
  return { bytes, sha256: hash.digest("hex") };
}

export async function* writeShards(
  { budget, signal }: Pool,
  batches: AsyncIterable<Batch>,
  { directory, fields, shardRows, census, firstShard }: ShardWriting,
): AsyncGenerator<Shard> {
  const scratch = resolve(directory, "pieces");
  const limiter = statementLimiter(budget);
  await Deno.mkdir(scratch);
  // One thread keeps the order, and makes the same bytes on every machine.
  using database = await openDatabase({
    memoryMb: Math.floor(budget.duckdbMemoryMb / limiter.concurrency),
    scratch,
    signal,
    threads: 1,
  });
  const copy = (query: string, path: string, options: string): Promise<unknown> =>
    limiter(() => database.connection.run(`COPY (${query}) TO ${quotedString(path)} (${options})`));

  let pieces: string[] = [];
  let converting: Promise<unknown> = Promise.resolve();
  let rows = 0;
  let count = firstShard;
  const finish = async (): Promise<Shard> => {
    await converting;
    const name = shardName(count++);
    await copy(selectFromPieces(pieces, fields), join(scratch, name), SHARD);
    await Promise.all(pieces.map((piece) => Deno.remove(piece)));
    await Deno.rename(join(scratch, name), join(directory, name));
    const shard = { name, rows, ...await syncAndHash(join(directory, name)), ...census.endShard() };
    pieces = [];
    rows = 0;
    return shard;
  };
  try {
    for await (const group of cutRowGroups(batches, shardRows)) {
      const [lines, piece] = ["jsonl", "parquet"].map((ending) => join(scratch, `piece-${pieces.length}.${ending}`));
      census.add(censusOf(group));
      const readBytes = Math.max(MIN_READ_BYTES, await writeLines(lines, group, fields));
      await converting;
      // DuckDB converts this piece while the next is written. A failure shows at the next wait.
      converting = copy(selectFromLines(lines, readBytes, fields), piece, PIECE)
        .then(() => Deno.remove(lines));
      converting.catch(() => {});
      pieces.push(piece);
      rows += group.rows;
      if (rows === shardRows) yield await finish();
    }
    if (rows) yield await finish();
  } finally {
    await converting.catch(() => {});
  }
}
