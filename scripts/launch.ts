// The commands that run arctic with the permissions that it ships with.

import { join } from "node:path";
import project from "../deno.json" with { type: "json" };

export const ROOT = join(import.meta.dirname!, "..");

export type Build = "arctic" | "duckdb";

export const ENTRY_POINTS: Record<Build, string> = { arctic: "main.ts", duckdb: "main-duckdb.ts" };

function allowFlag(name: string, scope: boolean | string[]): string {
  return Array.isArray(scope) ? `--allow-${name}=${scope.join(",")}` : `--allow-${name}`;
}

/** A permission set of deno.json as flags, for wherever there is no deno.json. The DuckDB build adds only FFI. */
export function permissionFlags(build: Build): string[] {
  const { env, ...others } = project.permissions[build];
  const granted = Object.entries({ ...others, env: env.allow }).map(([name, scope]) => allowFlag(name, scope));
  // Libraries look at all sorts of variables as they load. Those not named read as unset, and are no error.
  if (env.ignore) granted.push("--ignore-env");
  const unstable = project.unstable.map((feature) => `--unstable-${feature}`);
  return ["--no-prompt", ...unstable, ...granted];
}

/** Each thread starts with 8 MB for new objects, which takes 5% off a small query. */
const YOUNG_HEAP_FLAG = "--v8-flags=--min-semi-space-size=8";

/** What arctic is installed and compiled with. */
export function launchFlags(build: Build): string[] {
  return [...permissionFlags(build), YOUNG_HEAP_FLAG];
}

/** `location` is a path or a URL. The DuckDB bundle must lie in the checkout, where it finds DuckDB's package. */
export function fromBundle(location: string, build: Build = "arctic"): string[] {
  const config = build === "duckdb" ? ["--config", join(ROOT, "deno.json")] : ["--no-config"];
  return [Deno.execPath(), "run", "-q", ...config, ...launchFlags(build), location];
}
