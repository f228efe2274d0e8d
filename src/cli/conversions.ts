import { measureBudget } from "../convert/budget.ts";
import type { Conversions } from "../convert/import-dump.ts";
import { Pool } from "../convert/pool.ts";
import { UsageError } from "../runtime/errors.ts";
import { readRemovalList } from "../store/removal-list.ts";
import type { Context } from "./context.ts";

/** The threads and settings that a command converts with. */
export function startConversions(
  { settings, screen }: Context,
  extras: string[] = [],
  engine = settings.engine,
): Conversions & Disposable {
  const { shardRows, workers } = settings;
  if (engine === "duckdb") throw new UsageError("--engine duckdb is not in this build");
  const list = readRemovalList(settings.directories);
  const pool = new Pool(measureBudget(workers), { removals: list?.removals });
  return {
    pool,
    settings: { engine, shardRows, extras, ...list && { removals: list.digests.at(-1) } },
    startMeter: screen.startMeter,
    [Symbol.dispose]: () => pool[Symbol.dispose](),
  };
}
