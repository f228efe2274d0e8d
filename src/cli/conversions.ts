import { measureBudget } from "../convert/budget.ts";
import type { Conversions } from "../convert/import-dump.ts";
import { Pool } from "../convert/pool.ts";
import { UsageError } from "../runtime/errors.ts";
import type { Context } from "./context.ts";

/** The threads and settings that a command converts with. */
export function startConversions({ settings, screen }: Context, extras: string[] = []): Conversions & Disposable {
  const { engine, shardRows, workers } = settings;
  if (engine === "duckdb") throw new UsageError("--engine duckdb is not in this build");
  const pool = new Pool(measureBudget(workers), {});
  return {
    pool,
    settings: { engine, shardRows, extras },
    startMeter: screen.startMeter,
    [Symbol.dispose]: () => pool[Symbol.dispose](),
  };
}
