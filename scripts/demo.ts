// Converts a small invented dump in a temporary store and shows the result.

import { join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { corpus } from "./corpus.ts";
import { ARCTIC } from "./launch.ts";

const directory = await Deno.makeTempDir({ prefix: "arctic-demo-" });
try {
  await Deno.writeFile(
    join(directory, "RC_2025-01.zst"),
    zstdCompressSync([...corpus("comments", "2025-01", 20_000)].join("\n")),
  );
  for (
    const line of [
      "process RC_2025-01.zst --fields file,type,shards,records,skipped_lines,bytes",
      "stats --by subreddit -n 5",
    ]
  ) {
    console.log(`\n$ arctic ${line}`);
    const [program, ...args] = [...ARCTIC, ...line.split(" "), "-o", "table", "--data-dir", directory];
    const { success } = await new Deno.Command(program, { args, cwd: directory }).spawn().status;
    if (!success) Deno.exitCode = 1;
  }
} finally {
  await Deno.remove(directory, { recursive: true });
}
