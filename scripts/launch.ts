import { join } from "node:path";
import project from "../deno.json" with { type: "json" };

export const ROOT = join(import.meta.dirname!, "..");

export type Build = "arctic" | "duckdb";

/** A permission set of deno.json as flags, for wherever there is no deno.json. The DuckDB build adds only FFI. */
export function permissionFlags(build: Build): string[] {
  const { env, ...others } = project.permissions[build];
  const granted = Object.entries({ ...others, env: env.allow }).map(([name, to]) =>
    `--allow-${name}${to === true ? "" : `=${to}`}`
  );
  // Libraries look at all sorts of variables as they load. Those not named read as unset, and are no error.
  if (env.ignore) granted.push("--ignore-env");
  return ["--no-prompt", ...project.unstable.map((feature) => `--unstable-${feature}`), ...granted];
}

function fromSource(build: Build, entry: string): string[] {
  return [
    Deno.execPath(),
    "run",
    "-q",
    "--no-prompt",
    "--config",
    join(ROOT, "deno.json"),
    `-P=${build}`,
    join(ROOT, entry),
  ];
}

/** The commands that run arctic from source, with the permissions that it ships with. */
export const ARCTIC = fromSource("arctic", "main.ts");
export const ARCTIC_DUCKDB = fromSource("duckdb", "main-duckdb.ts");

export function fromBundle(location: string): string[] {
  return [Deno.execPath(), "run", "-q", "--no-config", ...permissionFlags("arctic"), location];
}
