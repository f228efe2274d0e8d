// The job behind `sql`: DuckDB over the rows that `query` would read.

import { join } from "node:path";
import { EVERYTHING } from "../engine/engine.ts";
import { liveSegments } from "../engine/sources/read-shards.ts";
import { openPart } from "../engine/sources/segments.ts";
import { storeParts } from "../engine/sources/store-parts.ts";
import { Inventory } from "../store/inventory.ts";
import { type Conversion, startConversion } from "./conversion.ts";
import { loadDuckDb, type SqlResult } from "./duckdb-registry.ts";
import type { Workspace } from "./workspace.ts";

/** DuckDB reads shards as they are, so they must hold nothing that is forgotten. An interrupted `forget` ends here. */
async function finishForgetting(conversion: Conversion): Promise<void> {
  const removals = conversion.engine.removalDigest();
  if (removals === undefined) return;
  {
    using inventory = await Inventory.open(conversion.workspace.directories);
    // An older revision left a forgotten name in other people's records.
    if (inventory.units().every(({ outline }) => outline.removals === removals && outline.isCurrent)) return;
  }
  const { clearStore } = await import("./forget/clear-store.ts");
  await clearStore(conversion, (outcome) => "error" in outcome ? Promise.reject(outcome.error) : Promise.resolve());
}

export async function runSql<Result>(
  workspace: Workspace,
  sql: string,
  use: (result: SqlResult) => Promise<Result>,
): Promise<Result> {
  const { directories, budget, signal } = workspace;
  const { runQuery } = await loadDuckDb("sql");
  using conversion = await startConversion(workspace, { convertsDumps: false });
  await finishForgetting(conversion);
  using inventory = await Inventory.open(directories);
  const segments = await Array.fromAsync(liveSegments(conversion.engine, storeParts(inventory), EVERYTHING, inventory));
  const parts = new Set(segments.map(({ segment }) => segment.part));
  const assertUnchanged = (): void => parts.forEach((part) => openPart(part).assertUnchanged());

  const scratch = join(directories.data, `.sql-${crypto.randomUUID()}`);
  try {
    using result = await runQuery({ sql, segments, scratch, signal, memoryMb: budget.duckdbMemoryMb });
    assertUnchanged();
    return await use(result);
  } finally {
    // It also explains a failure to read a shard.
    assertUnchanged();
  }
}
