// The entry point of the build that has DuckDB. The addon loads only when a command needs it.

import { registerDuckDb } from "./src/jobs/duckdb-registry.ts";
import { start } from "./src/start.ts";

registerDuckDb(() => import("./src/duckdb/engine.ts"));
await start(import.meta.url);
