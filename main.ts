import { start } from "./src/start.ts";

await start(import.meta.url);
