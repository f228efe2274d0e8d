// usage: deno task compile [PLATFORM...]. Writes executables and their checksums to dist/.
// The DuckDB build holds a native library that is installed for this machine, so it is compiled only for this one.

import { createHash } from "node:crypto";
import { join } from "node:path";
import project from "../deno.json" with { type: "json" };
import { bundle, DIST } from "./bundle.ts";
import { DUCKDB_PACKAGE } from "./bundler/duckdb-addon.ts";
import { type Build, launchFlags } from "./launch.ts";
import { deno } from "./programs.ts";

const TARGETS: Record<string, string> = {
  "linux-x64": "x86_64-unknown-linux-gnu",
  "linux-arm64": "aarch64-unknown-linux-gnu",
  "macos-x64": "x86_64-apple-darwin",
  "macos-arm64": "aarch64-apple-darwin",
  "windows-x64": "x86_64-pc-windows-msvc",
};

function executableName(name: string, platform: string): string {
  const extension = platform.startsWith("windows") ? ".exe" : "";
  return `${name}-${platform}${extension}`;
}

function checksumLine(name: string): string {
  const bytes = Deno.readFileSync(join(DIST, name));
  return `${createHash("sha256").update(bytes).digest("hex")}  ${name}\n`;
}

async function writeChecksums(): Promise<void> {
  const names = Array.from(Deno.readDirSync(DIST), ({ name }) => name);
  const released = names.filter((name) => name.startsWith("arctic")).sort();
  await Deno.writeTextFile(join(DIST, "SHA256SUMS"), released.map(checksumLine).join(""));
}

const [build, ...asked] = Deno.args as [Build, ...string[]];
const possible = Object.keys(TARGETS).filter((platform) =>
  build === "arctic" || TARGETS[platform] === Deno.build.target
);
const unknown = asked.find((platform) => !possible.includes(platform));
if (unknown) throw new Error(`cannot compile for "${unknown}"; choose from ${possible.join(", ")}`);

const name = build === "duckdb" ? "arctic-duckdb" : "arctic";
// Outside the checkout, or Deno would embed all of its node_modules.
const stage = await Deno.makeTempDir({ prefix: "arctic-compile-" });
try {
  const program = join(stage, `${name}.js`);
  await bundle(build, program);
  const imports = build === "duckdb" ? { [DUCKDB_PACKAGE]: project.imports[DUCKDB_PACKAGE] } : {};
  const config = join(stage, "deno.json");
  await Deno.writeTextFile(config, JSON.stringify({ imports }));
  await Deno.mkdir(DIST, { recursive: true });
  if (build === "arctic") await Deno.copyFile(program, join(DIST, "arctic.js"));
  for (const platform of asked.length ? asked : possible) {
    const output = join(DIST, executableName(name, platform));
    const flags = ["--no-check", "--config", config, "--target", TARGETS[platform], ...launchFlags(build)];
    // Otherwise only the addon is unpacked, without the library beside it that it loads.
    if (build === "duckdb") flags.push("--self-extracting");
    await deno("compile", ...flags, "--output", output, program);
  }
} finally {
  await Deno.remove(stage, { recursive: true });
}

await writeChecksums();
