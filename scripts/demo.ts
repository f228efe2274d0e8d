// Converts a small invented dump in a temporary store and shows the result.

import { join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { corpus } from "./corpus.ts";
import { currentBundle } from "./current-bundle.ts";
import { fromBundle } from "./launch.ts";

const COMMANDS = [
  "process RC_2025-01.zst --fields file,type,shards,records,skipped_lines,bytes",
  "stats --by subreddit -n 5",
];

const [program, ...launchArgs] = fromBundle(await currentBundle("arctic"));
const directory = await Deno.makeTempDir({ prefix: "arctic-demo-" });
try {
  const lines = [...corpus("comments", "2025-01", 20_000)];
  await Deno.writeFile(join(directory, "RC_2025-01.zst"), zstdCompressSync(lines.join("\n")));
  for (const command of COMMANDS) {
    console.log(`\n$ arctic ${command}`);
    const args = [...launchArgs, ...command.split(" "), "-o", "table", "--data-dir", directory];
    const { success } = await new Deno.Command(program, { args, cwd: directory }).spawn().status;
    if (!success) Deno.exitCode = 1;
  }
} finally {
  await Deno.remove(directory, { recursive: true });
}
