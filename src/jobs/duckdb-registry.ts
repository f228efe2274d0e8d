// Only the DuckDB build's entry point names src/duckdb/, so the standard bundle holds none of it.

import type { Batch, ColumnType } from "../records/batch.ts";
import { UsageError } from "../runtime/errors.ts";
import type { Directories } from "../store/layout.ts";
import type { ShardEngine } from "../engine/sinks/write-folder.ts";

export interface SqlResult extends Disposable {
  columns: { name: string; type: ColumnType }[];
  batches: AsyncIterable<Batch>;
}

export interface DuckDb {
  shardEngine: ShardEngine;
  queryStore(directories: Directories, memoryMb: number, sql: string): Promise<SqlResult>;
}

let loader: (() => Promise<DuckDb>) | undefined;

export function registerDuckDb(load: () => Promise<DuckDb>): void {
  loader = load;
}

export function hasDuckDb(): boolean {
  return loader !== undefined;
}

/** `feature` is what the user asked for, as they typed it. */
export function duckDbLoader(feature: string): () => Promise<DuckDb> {
  if (loader) return loader;
  throw new UsageError(
    `${feature} needs the DuckDB build: run "deno task arctic:duckdb" from source, ` +
      'or the arctic-duckdb executable from "deno task compile:duckdb"',
  );
}
