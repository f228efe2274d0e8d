// Every offline command, on a tiny store, a large one, and one of very many shards.

import { join } from "node:path";
import { monthsBetween } from "../../src/records/months.ts";
import { RECORD_TYPES } from "../../src/records/schema.ts";
import { monthlyDumpName } from "../../src/records/dump-names.ts";
import { ifExists } from "../../src/runtime/files.ts";
import { authorName, corpus, SUBREDDITS } from "../corpus.ts";
import { arctic, BENCH_DIR, cost, printHeader, printRow, quote, race, shell, storeOf } from "./harness.ts";

const COMMANDS = [
  "info",
  "catalog",
  "stats",
  "stats --by subreddit",
  `sub info ${SUBREDDITS[0]}`,
  "query -n 10",
  "query --after 2025-01-15 --before 2025-01-16",
  `query r/${SUBREDDITS[30]}`,
  `query --author ${authorName(1)}`,
  "query --contains people --min-score 20 --threads",
  "check",
  "check --deep",
];

/** 490 units of 103 shards each. */
async function manyShards(): Promise<string> {
  const [dumps, store] = [join(BENCH_DIR, "many", "dumps"), join(BENCH_DIR, "many", "store")];
  if (!await ifExists(Deno.stat(dumps))) {
    await Deno.mkdir(dumps, { recursive: true });
    for (const month of monthsBetween("2006-01", "2026-05")) {
      for (const type of RECORD_TYPES) {
        await Deno.writeTextFile(
          join(dumps, monthlyDumpName(type, month).replace(".zst", ".jsonl")),
          [...corpus(type, month, 515)].join("\n"),
        );
      }
    }
  }
  await shell(arctic(`process ${quote(dumps)} --chunk-lines 5 --data-dir ${quote(store)} >/dev/null`));
  return store;
}

export async function commands(): Promise<void> {
  const stores = [await storeOf(1000), await storeOf(12_000_000), await manyShards()];
  printHeader("Command", "1,000 comments", "12M comments", "490 units, 50,470 shards");
  for (const command of COMMANDS) {
    // Exit 3 is an answer too.
    const scripts = stores.map((
      store,
      index,
    ) => [`store${index}`, `${arctic(`${command} --data-dir ${quote(store)}`)} || [ $? = 3 ]`]);
    const timings = Object.values(await race<string>(Object.fromEntries(scripts), { rounds: 1, warmGb: 0 }));
    printRow(`\`${command}\``, ...timings.map(cost));
  }
}
