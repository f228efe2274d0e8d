// The smallest jobs, where starting is all the cost.

import { join } from "node:path";
import { fromBundle } from "../launch.ts";
import { arctic, BENCH_DIR, duckdb, dumpOf, printHeader, printRow, quote, race, ratio, storeOf } from "./harness.ts";

const EMPTY_WORKER = `if (self.name) postMessage("");
  else new Worker(import.meta.url, { type: "module", name: "empty" }).onmessage = () => Deno.exit();`;

export async function startup(): Promise<void> {
  const store = await storeOf(1_500_000);
  const emptyWorker = join(BENCH_DIR, "empty-worker.js");
  await Deno.writeTextFile(emptyWorker, EMPTY_WORKER);
  const timings = await race({
    version: arctic("version"),
    worker: fromBundle(emptyWorker).map(quote).join(" "),
    query: arctic(`query -n 1 --data-dir ${quote(store)}`),
    duckdb: duckdb(`FROM '${join(store, "work", "months", "comments", "2025-01", "*.parquet")}' LIMIT 1`),
    process: arctic(`process ${quote(await dumpOf("comments", "2025-01", 1000))} --data-dir .`),
  }, { rounds: 31, warmGb: 0 });
  const time = (name: keyof typeof timings): string => `${Math.round(timings[name].seconds * 1000)} ms`;
  const { version, worker, query, duckdb: peer } = timings;
  printHeader("Command", "Time", "Against", "Its time", "Of that");
  printRow("`version`", time("version"), "an empty worker", time("worker"), ratio(version.seconds, worker.seconds));
  printRow("`query -n 1`", time("query"), "DuckDB, one row", time("duckdb"), ratio(query.seconds, peer.seconds));
  printRow("`process`, 1,000 rows", time("process"), "", "", "");
}
