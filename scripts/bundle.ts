// usage: deno task bundle [FILE]. Writes the whole program as one file, dist/arctic.js by default.

import { dirname, join, resolve } from "node:path";
import type { BuildInfo } from "../src/runtime/version.ts";
import { type Build, ENTRY_POINTS, ROOT } from "./launch.ts";
import { runProgram } from "./programs.ts";

export const DIST = join(ROOT, "dist");

/** The commit's own date, so that a build can be repeated. */
export async function buildInfo(): Promise<BuildInfo> {
  try {
    const [commit, date] = (await runProgram("git", "log", "-1", "--format=%h %cI")).split(" ");
    return { commit, date };
  } catch {
    // A source archive has no commit.
    return { commit: "unknown", date: "unknown" };
  }
}

export async function bundle(build: Build, path: string): Promise<void> {
  // Most test files find their bundle built, and need not load esbuild.
  const { bundleText } = await import("./bundler/bundle-text.ts");
  const code = await bundleText(ENTRY_POINTS[build]);
  const stamp = `globalThis.ARCTIC_BUILD=${JSON.stringify(await buildInfo())};`;
  await Deno.mkdir(dirname(path), { recursive: true });
  await Deno.writeTextFile(path, `${stamp}\n${code}`);
}

if (import.meta.main) {
  const path = resolve(Deno.args[0] ?? join(DIST, "arctic.js"));
  await bundle("arctic", path);
  console.log(path);
}
