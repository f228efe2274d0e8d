// usage: try-executable.ts PROGRAM [FLAG...]. Proves a build on this system: it converts a dump twice, which swaps the
// folder, and reads it back.

import { deepStrictEqual } from "node:assert";
import { join, resolve } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { corpus } from "./corpus.ts";
import { runProgram } from "./programs.ts";

const [program, ...flags] = Deno.args;
const directory = await Deno.makeTempDir({ prefix: "arctic trial é " });
const arctic = (...args: string[]): Promise<string> =>
  runProgram(resolve(program), ...args, ...flags, "--data-dir", directory);
try {
  const lines = [...corpus("comments", "2025-01", 20_000)];
  const dump = join(directory, "RC_2025-01.zst");
  await Deno.writeFile(dump, zstdCompressSync(lines.join("\n")));
  await arctic("process", dump);
  await arctic("process", dump, "--chunk-lines", "7000");
  const bodies = (jsonl: string[]): unknown[] => jsonl.map((line) => JSON.parse(line).body);
  deepStrictEqual(bodies((await arctic("query")).split("\n")), bodies(lines));
  console.log(`${await arctic("version")} converted ${lines.length} records exactly`);
} finally {
  await Deno.remove(directory, { recursive: true });
}
