// From a small invented dump to a look-up and a trend, in a temporary store.

import { join } from "node:path";
import { zstdCompressSync } from "node:zlib";
import { corpus, WORDS } from "./corpus.ts";
import { currentBundle } from "./current-bundle.ts";
import { fromBundle } from "./launch.ts";

const [COMMON_WORD, OTHER_WORD, RARE_WORD] = [WORDS[40], WORDS[90], WORDS[3000]];
const COMMANDS = [
  "process RC_2025-01.zst --index --fields file,type,shards,records,bytes",
  "count --by subreddit -n 5",
  `query --word ${RARE_WORD} --fields created_at,subreddit,author,text -n 5`,
  `count --word ${COMMON_WORD} --word ${OTHER_WORD} --by week,term`,
];

/** A terminal gets bars and sparklines by itself. */
const FORMAT = Deno.stdout.isTerminal() ? [] : ["-o", "table"];

const [program, ...launchArgs] = fromBundle(await currentBundle("arctic"));
const directory = await Deno.makeTempDir({ prefix: "arctic-demo-" });
try {
  const lines = [...corpus("comments", "2025-01", 20_000)];
  await Deno.writeFile(join(directory, "RC_2025-01.zst"), zstdCompressSync(lines.join("\n")));
  for (const command of COMMANDS) {
    console.log(`\n$ arctic ${command}`);
    const args = [...launchArgs, ...command.split(" "), ...FORMAT, "--data-dir", directory];
    const { success } = await new Deno.Command(program, { args, cwd: directory }).spawn().status;
    if (!success) Deno.exitCode = 1;
  }
} finally {
  await Deno.remove(directory, { recursive: true });
}
