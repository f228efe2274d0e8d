// The bundle that tests and benchmarks run. It is named for a hash of its sources, so it is built once and never stale.

import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { buildInfo, bundle, DIST } from "./bundle.ts";
import { type Build, ENTRY_POINTS, ROOT } from "./launch.ts";

const CACHE = join(DIST, "cache");
const LOCK_NAME = "lock";
/** A run that began before the sources changed may still be using an older bundle. */
const KEEP_MS = 24 * 60 * 60 * 1000;

/** All that decides a bundle's text, beside the commit. The lock file stands for the packages. */
const SOURCES = [
  ...Object.values(ENTRY_POINTS),
  "src",
  "stubs",
  "deno.json",
  "deno.lock",
  "scripts/bundle.ts",
  "scripts/bundler",
];

function filesAt(path: string): string[] {
  if (Deno.statSync(join(ROOT, path)).isFile) return [path];
  // An editor's lock file can be a link to nothing.
  const entries = [...Deno.readDirSync(join(ROOT, path))].filter(({ name }) => !name.startsWith("."));
  return entries.flatMap(({ name }) => filesAt(join(path, name)));
}

async function hashSources(): Promise<string> {
  const hash = createHash("sha256").update(JSON.stringify(await buildInfo()));
  for (const path of SOURCES.flatMap(filesAt).sort()) {
    const content = Deno.readFileSync(join(ROOT, path));
    hash.update(`${path}\0${content.length}\0`).update(content);
  }
  return hash.digest("hex").slice(0, 16);
}

function removeOldBundles(): void {
  for (const { name } of Deno.readDirSync(CACHE)) {
    const path = join(CACHE, name);
    const age = Date.now() - Deno.statSync(path).mtime!.getTime();
    if (name !== LOCK_NAME && age > KEEP_MS) Deno.removeSync(path);
  }
}

/** Resolves to the bundle's path. Of callers in parallel, one builds and the others wait. */
export async function currentBundle(build: Build): Promise<string> {
  await Deno.mkdir(CACHE, { recursive: true });
  using lock = await Deno.open(join(CACHE, LOCK_NAME), { create: true, write: true });
  await lock.lock(true);
  for (;;) {
    const hash = await hashSources();
    const path = join(CACHE, `${build}-${hash}.js`);
    if (existsSync(path)) return path;

    removeOldBundles();
    const unfinished = join(CACHE, "unfinished.js");
    await bundle(build, unfinished);
    // A file that was saved during the build may or may not be in it.
    if (await hashSources() === hash) await Deno.rename(unfinished, path);
  }
}
