// usage: deno task bundle [FILE]. Writes the whole program as one file, dist/arctic.js by default.

import { dirname, join, resolve } from "node:path";
import { ROOT } from "./launch.ts";
import { deno, runProgram } from "./programs.ts";

export const DIST = join(ROOT, "dist");

/** The commit's own date, so that a build can be repeated. A source archive has no commit. */
async function buildInfo(): Promise<{ commit: string; date: string }> {
  const [commit = "unknown", date = "unknown"] = await runProgram("git", "log", "-1", "--format=%h %cI").then(
    (line) => line.split(" "),
    () => [],
  );
  return { commit, date };
}

/** `external` packages stay imports. */
export async function bundle(
  path = join(DIST, "arctic.js"),
  entry = "main.ts",
  external: string[] = [],
): Promise<string> {
  await Deno.mkdir(dirname(path), { recursive: true });
  await deno("bundle", "-q", "--minify", ...external.flatMap((name) => ["--external", name]), "--output", path, entry);
  // `require` serves only Node's built-in modules, but refuses to be made for an http address.
  const code = (await Deno.readTextFile(path)).replace("createRequire(import.meta.url)", 'createRequire("/")');
  await Deno.writeTextFile(path, `globalThis.ARCTIC_BUILD=${JSON.stringify(await buildInfo())};\n${code}`);
  return path;
}

if (import.meta.main) console.log(await bundle(Deno.args[0] && resolve(Deno.args[0])));
