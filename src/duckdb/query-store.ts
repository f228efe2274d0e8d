import { randomUUID } from "node:crypto";
import { join } from "node:path";
import type { DuckDBResult } from "@duckdb/node-api";
import type { SqlResult } from "../jobs/duckdb-registry.ts";
import { storeParts } from "../jobs/query/scope.ts";
import { type Batch, columnOf, toBatch } from "../records/batch.ts";
import { RECORD_TYPES } from "../records/schema.ts";
import { messageOf, UsageError } from "../runtime/errors.ts";
import { withScratch } from "../runtime/kernel.ts";
import type { Directories } from "../store/layout.ts";
import { readRemovalList } from "../store/removal-list.ts";
import { openDatabase } from "./database.ts";
import { readingOf } from "./result-values.ts";
import { createView } from "./views.ts";

/** Failures of the machine or of a shard. Any other is the query's. */
const NOT_THE_QUERY = /^(IO|Out of Memory|INTERNAL|FATAL) Error|\.parquet\b/;

function blame(error: unknown): never {
  const message = messageOf(error).replace(/^Failed to extract statements: /, "");
  const isQuery = /^(Parser|Binder|Catalog|Permission) Error/.test(message) || !NOT_THE_QUERY.test(message);
  throw isQuery ? new UsageError(`sql: ${message}`) : error;
}

function readResult(result: DuckDBResult): Omit<SqlResult, typeof Symbol.dispose> {
  const types = result.columnTypes();
  const columns = result.deduplicatedColumnNames().map((name, index) => ({ name, ...readingOf(types[index]) }));
  async function* batches(): AsyncGenerator<Batch> {
    for (let chunk; (chunk = await result.fetchChunk().catch(blame))?.rowCount;) {
      const [rows, values] = [chunk.rowCount, chunk.getColumns()];
      yield withScratch(() =>
        toBatch({
          rows,
          columns: columns.map(({ name, type, read }, index) =>
            columnOf(name, type, values[index].map((value) => value === null ? null : read(value)))
          ),
        })
      );
    }
  }
  return { columns, batches: batches() };
}

export async function queryStore(directories: Directories, memoryMb: number, sql: string): Promise<SqlResult> {
  const parts = await storeParts(directories, {});
  const removals = readRemovalList(directories)?.removals;
  using stack = new DisposableStack();
  const { connection } = stack.use(
    await openDatabase({
      memoryMb,
      // DuckDB makes this folder only when a query outgrows its memory.
      scratch: join(directories.data, `.sql-${randomUUID()}`),
      files: parts.flatMap(({ shards }) => shards.map(({ path }) => path)),
    }),
  );
  for (const type of RECORD_TYPES) await connection.run(createView(type, parts, removals));
  const result = readResult(await connection.stream(sql).catch(blame));
  const held = stack.move();
  return { ...result, [Symbol.dispose]: () => held.dispose() };
}
