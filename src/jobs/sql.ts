// The job behind `sql`: DuckDB over the rows that `query` would read.

import { join } from "node:path";
import { writeFolder } from "../engine/sinks/write-folder.ts";
import { type Part, partOfFolder } from "../engine/sources/part.ts";
import { liveSegments } from "../engine/sources/read-shards.ts";
import { openPart, type Segment } from "../engine/sources/segments.ts";
import { fieldNames, RECORD_TYPES } from "../records/schema.ts";
import { removeTree } from "../runtime/files.ts";
import { Inventory } from "../store/inventory.ts";
import { ShardFolder } from "../store/shard-folder.ts";
import { type Conversion, startConversion } from "./conversion.ts";
import { loadDuckDb, type SqlQuery, type SqlResult } from "./duckdb-registry.ts";
import { openInventory, type Scope, ShardRecords } from "./query/shard-records.ts";
import type { Workspace } from "./workspace.ts";

export interface SqlRequest {
  sql: string;
  scope: Scope;
  /** The subreddit or the user that the scope names. */
  selection: SqlQuery["names"];
}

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

/** Writes the rows that the `copied` parts of one type give, as shards that DuckDB can read as they are. */
async function copyParts(
  { engine, workspace: { shardRows, minFreeBytes } }: Conversion,
  { parts: all, inventory: cache, question: { selection } }: ShardRecords,
  copied: Part[],
  scratch: string,
): Promise<Segment[]> {
  const [{ type }] = copied;
  const fields = fieldNames(type, copied.flatMap((part) => part.fields));
  const originals = all.filter((part) => part.type === type);
  const parts = originals.map((part) => ({ ...part, fields }));
  const skipped = new Set(parts.filter((_, place) => !copied.includes(originals[place])));
  const rows = engine.run(engine.plan({ kind: "shards", parts }, selection, { kind: "rows" }), {
    cache,
    skipped,
    label: "copying",
  });
  const folder = new ShardFolder(join(scratch, type));
  const settings = { engine: "native", shardRows, extras: fields } as const;
  const description = { type, madeBy: "extract", verified: false, source: { name: type }, settings } as const;
  const manifest = await writeFolder(engine.pool, { folder, description, minFreeBytes }, rows);
  return openPart(partOfFolder(folder.path, { directory: folder.path, manifest })).segments;
}

export async function runSql<Result>(
  workspace: Workspace,
  { sql, scope, selection }: SqlRequest,
  use: (result: SqlResult) => Promise<Result>,
): Promise<Result> {
  const { directories, budget, signal } = workspace;
  const { runQuery } = await loadDuckDb("sql");
  using conversion = await startConversion(workspace, { convertsDumps: false });
  const { engine } = conversion;
  if (scope.kind === "store") await finishForgetting(conversion);
  using cache = await openInventory(workspace, scope);
  const records = new ShardRecords(engine, scope, cache, { types: RECORD_TYPES, selection });
  const removals = engine.removalDigest();
  // Another writer's values need converting, and a folder may hold what has been forgotten since it was written.
  const needsCopy = (part: Part): boolean =>
    Boolean(part.file ?? part.times ?? (removals && openPart(part).clearedUnder !== removals));
  const copied = records.shapes.filter(needsCopy);
  const segments = await Array.fromAsync(
    liveSegments(engine, records.parts, selection, { cache, skipped: new Set(copied) }),
  );
  const parts = new Set(segments.map(({ segment }) => segment.part));
  const assertUnchanged = (): void => parts.forEach((part) => openPart(part).assertUnchanged());

  const scratch = join(directories.data, `.sql-${crypto.randomUUID()}`);
  try {
    for (const ofType of Map.groupBy(copied, ({ type }) => type).values()) {
      for (const segment of await copyParts(conversion, records, ofType, scratch)) segments.push({ segment });
    }
    using result = await runQuery({
      sql,
      segments,
      names: selection,
      scratch,
      signal,
      memoryMb: budget.duckdbMemoryMb,
    });
    assertUnchanged();
    return await use(result);
  } finally {
    await removeTree(scratch);
    // It also explains a failure to read a shard.
    assertUnchanged();
  }
}
