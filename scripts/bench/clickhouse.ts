// ClickHouse as a peer. Its package is large, so it goes into the benchmark's folder and not into the project.

import { join } from "node:path";
import { quote } from "./harness.ts";
import { madeOnce } from "./narrow.ts";

const PACKAGE = "chdb@3.4.0";
const SCRIPT = join(import.meta.dirname!, "clickhouse.cjs");

/** Resolves to what makes a command of some statements. `database` must be quoted. */
export async function clickhouse(): Promise<(database: string, format: string, ...statements: string[]) => string> {
  const packages = await madeOnce(PACKAGE, (path) => `mkdir ${path}; npm install --silent --prefix ${path} ${PACKAGE}`);
  return (database, format, ...statements) =>
    `node ${quote(SCRIPT)} ${quote(packages)} ${database} ${format} ${statements.map(quote).join(" ")}`;
}
