// Comments of a few short fields, which DuckDB makes by the million. What grows with the row count shows in them.

import { dirname, join } from "node:path";
import { statIfExists } from "../../src/runtime/files.ts";
import { arctic, BENCH_DIR, duckdb, quote, shell } from "./harness.ts";

export const NARROW_DIR = join(BENCH_DIR, "narrow");
const JANUARY_2024 = 1_704_067_200;
const MONTH_SECONDS = 31 * 86_400;

export interface Narrow {
  rows: number;
  /** SQL over the row's number `n`. */
  subreddit?: string;
  where?: string;
}

const idOf = (number: string): string => `lower(to_base(${36 ** 6} + ${number}, 36))`;

/** Each comment is in a discussion of its own, and they span January 2024 in order. */
export function narrowQuery({ rows, subreddit = "'sub' || n % 1000", where = "true" }: Narrow): string {
  return `SELECT ${idOf("n")} AS id, 'user' || hash(n) % 100000 AS author, ${subreddit} AS subreddit,
      'comment ' || hash(n) % 1000000 AS body, n % 50 AS score,
      ${JANUARY_2024} + n * ${MONTH_SECONDS} // ${rows} AS created_utc,
      't3_' || ${idOf("n")} AS link_id, 't3_' || ${idOf("n")} AS parent_id
    FROM range(${rows}) AS numbers(n) WHERE ${where}`;
}

/** Runs `script`, given the quoted path to make, unless an earlier run made it. */
export async function madeOnce(name: string, script: (path: string) => string): Promise<string> {
  const path = join(NARROW_DIR, name);
  if (statIfExists(`${path}.done`)) return path;
  await shell(`rm -rf ${quote(path)}; mkdir -p ${quote(dirname(path))}; ${script(quote(path))}`);
  await Deno.writeTextFile(`${path}.done`, "");
  return path;
}

export function printed(query: string, options = "FORMAT json"): string {
  return duckdb(`COPY (${query}) TO '/dev/stdout' (${options})`);
}

export function narrowDump(name: string, narrow: Narrow): Promise<string> {
  return madeOnce(name, (path) => `${printed(narrowQuery(narrow))} | zstd -q -1 -o ${path}`);
}

export function narrowMonth(rows: number): Promise<string> {
  return narrowDump(`${rows}/RC_2024-01.zst`, { rows });
}

/** Gives the flag that names a store of these dumps. */
export async function storeFlag(name: string, dumps: string[]): Promise<string> {
  const flag = `--data-dir ${quote(join(NARROW_DIR, name))}`;
  await shell(arctic(`process ${dumps.map(quote).join(" ")} ${flag} >/dev/null`));
  return flag;
}
