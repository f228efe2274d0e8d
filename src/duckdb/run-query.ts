import type { DuckDBResult } from "@duckdb/node-api";
import type { SqlQuery, SqlResult } from "../jobs/duckdb-registry.ts";
import { type Batch, columnOf, toBatch } from "../records/batch.ts";
import { RECORD_TYPES } from "../records/schema.ts";
import { messageOf, UsageError } from "../runtime/errors.ts";
import { withScratch } from "../runtime/kernel.ts";
import { openDatabase } from "./database.ts";
import { readingOf } from "./result-values.ts";
import { streamStatements } from "./statements.ts";
import { createView } from "./views.ts";

/** Failures of the machine or of a shard. Any other is the query's. */
const NOT_THE_QUERY = /^(IO|Out of Memory|INTERNAL|FATAL) Error|\.parquet\b/;

/** Throws a mistake in the query as a UsageError, and any other failure as it is. */
function rethrow(error: unknown): never {
  if (error instanceof UsageError) throw error;
  const message = messageOf(error).replace(/^Failed to extract statements: /, "");
  const isQuery = /^(Parser|Binder|Catalog|Permission) Error/.test(message) || !NOT_THE_QUERY.test(message);
  throw isQuery ? new UsageError(`sql: ${message}`) : error;
}

function readResult(result: DuckDBResult): SqlResult {
  const types = result.columnTypes();
  const columns = result.deduplicatedColumnNames().map((name, index) => ({ name, ...readingOf(types[index]) }));
  async function* batches(): AsyncGenerator<Batch> {
    for (;;) {
      const chunk = await result.fetchChunk().catch(rethrow);
      if (!chunk?.rowCount) return;
      const rows = chunk.rowCount;
      const sources = chunk.getColumns();
      const values = columns.map(({ read }, place) =>
        sources[place].map((value) => value === null ? null : read(value))
      );
      yield withScratch(() => {
        const table = { rows, columns: columns.map(({ name, type }, place) => columnOf(name, type, values[place])) };
        return toBatch(table);
      });
    }
  }
  return { columns, batches: batches() };
}

export async function runQuery(
  { sql, segments, names, memoryMb, scratch, signal }: SqlQuery,
): Promise<SqlResult & Disposable> {
  using stack = new DisposableStack();
  const files = segments.map(({ segment }) => segment.path);
  const { connection } = stack.use(await openDatabase({ memoryMb, scratch, signal, files }));
  for (const type of RECORD_TYPES) await connection.run(createView(type, segments, names));
  const result = readResult(await streamStatements(connection, sql).catch(rethrow));
  const held = stack.move();
  return { ...result, [Symbol.dispose]: () => held.dispose() };
}
