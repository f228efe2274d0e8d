// Parquet readers that share no decoding with arctic.

import { join } from "node:path";
import { DuckDBInstance } from "@duckdb/node-api";
import { decompress } from "fzstd";
import { parquetReadObjects } from "hyparquet";

/** Times become milliseconds, and integers numbers where that is exact. */
export function plain(row) {
  const simple = (value) =>
    value instanceof Date
      ? value.getTime()
      : typeof value === "bigint" && Number.isSafeInteger(Number(value))
      ? Number(value)
      : value ?? null;
  return Object.fromEntries(Object.entries(row).map(([name, value]) => [name, simple(value)]));
}

export async function readShard(bytes) {
  const file = new Uint8Array(bytes).buffer;
  return (await parquetReadObjects({ file, compressors: { ZSTD: (page) => decompress(page) } })).map(plain);
}

/** Every row of a folder's shards, in order. */
export async function readFolder(directory) {
  const names = [...Deno.readDirSync(directory)].map(({ name }) => name).filter((name) => name.endsWith(".parquet"));
  const shards = names.sort((a, b) => parseInt(a) - parseInt(b)).map((name) =>
    readShard(Deno.readFileSync(join(directory, name)))
  );
  return (await Promise.all(shards)).flat();
}

export async function duckdb(sql) {
  const instance = await DuckDBInstance.create(":memory:", { autoinstall_known_extensions: "false" });
  const connection = await instance.connect();
  try {
    return (await connection.runAndReadAll(sql)).getRowObjectsJS().map(plain);
  } finally {
    connection.closeSync();
    instance.closeSync();
  }
}
