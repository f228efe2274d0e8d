// Only the DuckDB build's entry point names src/duckdb/, so the standard bundle holds none of it.

import type { Selection } from "../engine/select/selection.ts";
import type { ShardWriter } from "../engine/sinks/write-folder.ts";
import type { LiveSegment } from "../engine/sources/read-shards.ts";
import type { Batch, ColumnType } from "../records/batch.ts";
import { UsageError } from "../runtime/errors.ts";

export interface SqlQuery {
  sql: string;
  /** What the views hold. */
  segments: LiveSegment[];
  /** Of their rows, only those with these names. */
  names: Pick<Selection, "subreddits" | "authors">;
  memoryMb: number;
  /** A folder of its own, for a query that outgrows its memory. */
  scratch: string;
  signal: AbortSignal;
}

export interface SqlResult {
  columns: { name: string; type: ColumnType }[];
  batches: AsyncIterable<Batch>;
}

export interface DuckDb {
  writeShards: ShardWriter;
  runQuery(query: SqlQuery): Promise<SqlResult & Disposable>;
}

let loader: (() => Promise<DuckDb>) | undefined;

export function registerDuckDb(load: () => Promise<DuckDb>): void {
  loader = load;
}

export function hasDuckDb(): boolean {
  return loader !== undefined;
}

/** `feature` is what the user asked for. */
export function loadDuckDb(feature: string): Promise<DuckDb> {
  if (loader) return loader();
  throw new UsageError(
    `${feature} needs the DuckDB build: run "deno task arctic:duckdb" from source, ` +
      'or the arctic-duckdb executable from "deno task compile:duckdb"',
  );
}
