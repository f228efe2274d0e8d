import { measureBudget } from "../engine/budget.ts";
import { duckDbLoader } from "../jobs/duckdb-registry.ts";
import type { Conversions } from "../jobs/import/import-dump.ts";
import { Pool } from "../engine/pool.ts";
import { readRemovalList } from "../store/removal-list.ts";
import type { Context } from "./context.ts";

/** The threads and settings that a command converts with. */
export function startConversions(
  { settings, screen }: Context,
  extras: string[] = [],
  engine = settings.engine,
): Conversions & Disposable {
  const { shardRows, workers } = settings;
  const loadDuckDb = engine === "duckdb" ? duckDbLoader("--engine duckdb") : undefined;
  const list = readRemovalList(settings.directories);
  const pool = new Pool(measureBudget(workers), { removals: list?.removals });
  return {
    pool,
    loadDuckDb,
    minFreeBytes: settings.minFreeBytes,
    settings: { engine, shardRows, extras, ...list && { removals: list.digests.at(-1) } },
    startMeter: screen.startMeter,
    [Symbol.dispose]: () => pool[Symbol.dispose](),
  };
}
