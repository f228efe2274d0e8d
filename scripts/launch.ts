import { join } from "node:path";

export const ROOT = join(import.meta.dirname!, "..");

/** The command that runs arctic from source, with the permissions that it ships with. */
export const ARCTIC = [
  Deno.execPath(),
  "run",
  "-q",
  "--no-prompt",
  "--config",
  join(ROOT, "deno.json"),
  "-P=arctic",
  join(ROOT, "main.ts"),
];
