// An in-memory DuckDB that loads no extension and reaches only the files that it is given.

import { rmSync } from "node:fs";
import { type DuckDBConnection, DuckDBInstance, quotedString } from "@duckdb/node-api";
import { onAbort } from "../runtime/abort.ts";

export interface Confinement {
  memoryMb: number;
  /** DuckDB may read and write here. It is removed afterwards. */
  scratch: string;
  signal: AbortSignal;
  files?: string[];
  /** All the cores, unless given. */
  threads?: number;
}

export interface Database extends Disposable {
  connection: DuckDBConnection;
}

export function textList(texts: string[]): string {
  return `[${texts.map(quotedString).join(", ")}]`;
}

/** DuckDB takes every path that it reads as a pattern. */
const literalPattern = (path: string): string => path.replace(/[*?[]/g, "[$&]");

/** The first arguments of a `read_` function, for exactly these files, whatever their folders are called. */
export function filesArgument(paths: string[]): string {
  return `${textList(paths.map(literalPattern))}, hive_partitioning = false`;
}

export async function openDatabase({ memoryMb, scratch, signal, files = [], threads }: Confinement): Promise<Database> {
  using stack = new DisposableStack();
  const clear = (): void => rmSync(scratch, { recursive: true, force: true });
  stack.defer(clear);
  // At once, since the process may end before the work has unwound.
  stack.use(onAbort(signal, clear));
  const instance = await DuckDBInstance.create(":memory:", {
    autoinstall_known_extensions: "false",
    autoload_known_extensions: "false",
    allow_community_extensions: "false",
    allow_persistent_secrets: "false",
    enable_external_file_cache: "false",
    memory_limit: `${memoryMb}MiB`,
    temp_directory: scratch,
    ...threads && { threads: String(threads) },
  });
  stack.defer(() => instance.closeSync());
  const connection = await instance.connect();
  stack.defer(() => connection.closeSync());
  stack.use(onAbort(signal, () => connection.interrupt()));
  // Access is checked for the pattern, and again for the file that it finds.
  const allowed = (paths: string[]): string => textList([...new Set([...paths, ...paths.map(literalPattern)])]);
  await connection.run(`
    SET TimeZone = 'UTC';
    SET allowed_directories = ${allowed([scratch])};
    SET allowed_paths = ${allowed(files)};
    SET enable_external_access = false;
    SET lock_configuration = true`);
  const held = stack.move();
  return { connection, [Symbol.dispose]: () => held.dispose() };
}
