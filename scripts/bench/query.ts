import { join } from "node:path";
import { authorName, SUBREDDITS, WORDS } from "../corpus.ts";
import {
  arctic,
  assertSameRows,
  BENCH_DIR,
  duckdb,
  dumpOf,
  printHeader,
  printRow,
  quote,
  race,
  ratio,
  SCRATCH,
  seconds,
  storeOf,
} from "./harness.ts";

const SOME_SUBREDDITS = Array.from({ length: 50 }, (_, index) => SUBREDDITS[100 + index * 97]);
const KEYWORDS = Array.from({ length: 1000 }, (_, index) => WORDS[10_000 + index * 17]);

/** DuckDB's own `\b` knows only ASCII. */
const NOT_WORD = String.raw`[^\pL\pN\pM_]`;

/** Each is arctic's flags, then the same in SQL. DuckDB is given names in their exact case, which is its fastest. */
const QUERIES: Record<string, [flags: string, where: string, format?: string]> = {
  "text": [`--contains ${KEYWORDS[0]}`, `contains(lower(body), '${KEYWORDS[0]}')`],
  "regex": [`--regex '\\bgood [a-z]+ing\\b'`, `regexp_matches(body, '(^|${NOT_WORD})good [a-z]+ing($|${NOT_WORD})')`],
  "50 subreddits": [`--subreddit ${SOME_SUBREDDITS}`, `subreddit IN (${SOME_SUBREDDITS.map((name) => `'${name}'`)})`],
  "author": [`--author ${authorName(20_001)}`, `author = '${authorName(20_001)}'`],
  "one hour": [
    "--after 2025-01-15 --before 2025-01-15T01:00",
    "created_utc >= 1736899200 AND created_utc < 1736902800",
  ],
  "all, as jsonl": ["", "true"],
  "all, as csv": ["-o csv --verbatim", "true", "csv"],
};

export async function query(): Promise<void> {
  printHeader("Comments", "Query", "arctic", "DuckDB", "Speed-up");
  for (const rows of [1_500_000, 12_000_000]) {
    const store = await storeOf(rows);
    const shards = `'${join(store, "work", "months", "comments", "2025-01", "*.parquet")}'`;
    for (const [name, [flags, where, format = "json"]] of Object.entries(QUERIES)) {
      if (where === "true" && rows > 1_500_000) continue;
      const { ours, theirs } = await race({
        ours: arctic(`query ${flags} --data-dir ${quote(store)}`),
        theirs: duckdb(`COPY (FROM ${shards} WHERE ${where}) TO '/dev/stdout' (FORMAT ${format})`),
      }, { warmGb: 1 });
      const output = (who: string): string =>
        `(SELECT id, body FROM read_${format}('${join(SCRATCH, who, "stdout")}'))`;
      await assertSameRows(output("ours"), output("theirs"));
      printRow(rows.toLocaleString("en"), name, seconds(ours), seconds(theirs), ratio(theirs.seconds, ours.seconds));
    }
  }
}

/** Other ways to print a month, beside the plain export. Takes a store of your own too. */
export async function outputs([given]: string[]): Promise<void> {
  const store = given ?? await storeOf(1_500_000);
  const key = join(BENCH_DIR, "study.key");
  await Deno.writeTextFile(key, "0123456789abcdef".repeat(4));
  const printing = (flags: string): string => `${arctic(`query ${flags} --data-dir ${quote(store)}`)} >/dev/null`;
  const { jsonl, ...others } = await race({
    jsonl: printing(""),
    "-o table": printing("-o table"),
    "-o url": printing("-o url"),
    "--pseudonymize": printing(`--pseudonymize ${quote(key)}`),
  }, { warmGb: 1 });
  printHeader("Output", "Time", "Of a jsonl export's");
  for (const [flags, timing] of Object.entries(others)) {
    printRow(`\`${flags}\``, seconds(timing), ratio(timing.seconds, jsonl.seconds));
  }
}

export async function extract(): Promise<void> {
  const terms = join(BENCH_DIR, "terms.txt");
  printHeader("Comments", "`zstd -t`", "50 subreddits", "Of that", "1,000 keywords", "Of that");
  for (const rows of [1_500_000, 12_000_000]) {
    const dump = quote(await dumpOf("comments", "2025-01", rows));
    await Deno.writeTextFile(terms, KEYWORDS.join("\n"));
    const { floor, ...ours } = await race({
      floor: `zstd -qt --long=31 ${dump}`,
      subreddits: arctic(`extract ${dump} --subreddit ${SOME_SUBREDDITS} --out out --data-dir .`),
      keywords: arctic(`extract ${dump} --contains @${quote(terms)} --out out --data-dir .`),
    }, rows > 1_500_000 ? { rounds: 1 } : {});
    printRow(
      rows.toLocaleString("en"),
      seconds(floor),
      ...Object.values(ours).flatMap((timing) => [seconds(timing), ratio(timing.seconds, floor.seconds)]),
    );
  }
}
