// Spark, DuckDB and pandas move a column into folder names, as in subreddit=pics/part-0.parquet.

import { dirname } from "node:path";
import type { Partition } from "./record-columns.ts";

const PARTITION_FOLDER = /^(\w+)=(.*)$/s;
/** How Spark and pyarrow, and how DuckDB, name the folder of nulls. */
const NULLS = ["__HIVE_DEFAULT_PARTITION__", "NULL"];

export function partitionOf(path: string): Partition {
  const values = new Map<string, string>();
  for (const folder of dirname(path).split(/[/\\]/)) {
    const [, name, escaped] = PARTITION_FOLDER.exec(folder) ?? [];
    if (name === undefined || NULLS.includes(escaped)) continue;
    const value = escaped.replace(/(%[0-9a-f]{2})+/gi, (bytes) => new URLSearchParams(`v=${bytes}`).get("v")!);
    values.set(name.toLowerCase(), value);
  }
  return Object.fromEntries(values);
}
