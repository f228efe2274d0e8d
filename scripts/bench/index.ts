// Look-ups in an indexed month, beside DuckDB on its own Parquet and ClickHouse on a table that is made for them.

import { join } from "node:path";
import { clickhouse } from "./clickhouse.ts";
import {
  arctic,
  assertSameRows,
  cost,
  duckdb,
  dumpOf,
  printHeader,
  printRow,
  quote,
  race,
  ratio,
  SCRATCH,
  seconds,
  shell,
  storeOf,
  type Timing,
} from "./harness.ts";
import { madeOnce, printed } from "./narrow.ts";

export const ROWS = 12_000_000;
const UNITS = 200;
const MONTH = "work/months/comments/2025-01";
const QUICK = { rounds: 11, warmGb: 0 };
const NOT_WORD = String.raw`[^\pL\pN\pM]|\p{Han}`;
const SOURCE_FIELDS =
  "id, author, subreddit, body, score, created_utc, link_id, parent_id, distinguished, author_flair_text";

const milliseconds = (timing: Timing): string => `${Math.round(timing.seconds * 1000)} ms`;
export const shardsOf = (store: string): string => `'${join(store, MONTH, "*.parquet")}'`;
const query = (store: string, flags: string): string => arctic(`query ${flags} --data-dir ${quote(store)}`);
const bytesIn = async (path: string): Promise<number> => parseInt(await shell(`du -sb ${quote(path)}`));

/** The value of an expression that comes most nearly so many times. */
function valueWith(rows: number, expression: string, relation: string): Promise<string> {
  return shell(
    duckdb(
      `SELECT value FROM (SELECT ${expression} AS value FROM ${relation}) WHERE regexp_full_match(value, '[a-zA-Z0-9_]{7,}')
    GROUP BY value ORDER BY abs(count(*) - ${rows}), value LIMIT 1`,
    ),
  );
}

interface Sought {
  subreddit: string;
  author: string;
  thread: string;
  word: string;
}

export async function chooseSought(shards: string): Promise<Sought> {
  const path = await madeOnce("index/sought", (path) => `mkdir ${path}`);
  const kept = await Deno.readTextFile(join(path, "sought.json")).catch(() => undefined);
  if (kept) return JSON.parse(kept);
  const sought = {
    subreddit: await valueWith(3000, "subreddit", shards),
    author: await valueWith(63, "author", shards),
    thread: await valueWith(63, "link_id", shards),
    word: await valueWith(500, "unnest(string_split(body, ' '))", shards),
  };
  await Deno.writeTextFile(join(path, "sought.json"), JSON.stringify(sought));
  return sought;
}

/** arctic's flags, and the condition for each peer. The peers are given names in their exact case. */
export function lookUpsOf({ subreddit, author, thread, word }: Sought): Record<string, [string, string, string?]> {
  const wholeWord = `regexp_matches(lower(body), '(^|${NOT_WORD})${word}($|${NOT_WORD})')`;
  return {
    "a subreddit": [`--subreddit ${subreddit}`, `subreddit = '${subreddit}'`],
    "an author": [`--author ${author}`, `author = '${author}'`],
    "a thread": [`--link-id ${thread}`, `link_id = '${thread}'`],
    "a word": [
      `--word ${word}`,
      `contains(lower(body), '${word}') AND ${wholeWord}`,
      `hasToken(lower(body), '${word}')`,
    ],
  };
}

export function indexedCopy(plain: string): Promise<string> {
  return madeOnce(
    "index/store",
    (path) => `cp -al ${quote(plain)} ${path}; rm ${path}/index.db; ${arctic(`index --data-dir ${path}`)}`,
  );
}

async function raceBuilding(label: string, dump: string): Promise<void> {
  const [plain, indexed] = ["converting", "indexing"].map((name) => join(SCRATCH, name, "out"));
  const { converting, indexing } = await race({
    converting: arctic(`process ${quote(dump)} --out out`),
    indexing: `cp -al ${quote(plain)} out; ${arctic("index out")}`,
  });
  const size = ratio(await bytesIn(indexed), await bytesIn(plain));
  printRow(label, seconds(converting), cost(indexing), ratio(indexing.seconds, converting.seconds), size);
}

/** Races on the given dumps, or on a generated one. */
export async function indexing(given: string[]): Promise<void> {
  printHeader("Input", "`process`", "`index`", "Of that", "Size to the plain shards'");
  if (given.length === 0) await raceBuilding("12M comments", await dumpOf("comments", "2025-01", ROWS));
  for (const dump of given) await raceBuilding(dump, dump);
}

export async function lookUps(): Promise<void> {
  const plain = await storeOf(ROWS);
  const indexed = await indexedCopy(plain);
  const shards = shardsOf(plain);
  const parquet = await madeOnce(
    "index/duckdb.parquet",
    (path) => duckdb(`COPY (FROM ${shards}) TO ${path} (COMPRESSION zstd)`),
  );
  const house = await clickhouse();
  const table = `CREATE TABLE comments (id String, author String, subreddit String, body String, score Int64,
      created_utc Int64, created_at DateTime64(3), body_length Int32, link_id String, parent_id String,
      distinguished Nullable(String), author_flair_text Nullable(String),
      INDEX authors author TYPE bloom_filter GRANULARITY 1,
      INDEX words lower(body) TYPE text(tokenizer = splitByNonAlpha))
    ENGINE MergeTree ORDER BY (subreddit, created_utc)`;
  const loading = [table, `INSERT INTO comments SELECT * FROM file('${parquet}')`, "OPTIMIZE TABLE comments FINAL"];
  const database = await madeOnce("index/clickhouse", (path) => house(path, "CSV", ...loading));

  printHeader("Look-up", "Rows", "arctic", "Without the index", "DuckDB", "Speed-up", "ClickHouse", "Speed-up");
  for (const [name, [flags, where, inClickHouse = where]] of Object.entries(lookUpsOf(await chooseSought(shards)))) {
    const { ours, unindexed, duck, click } = await race({
      ours: query(indexed, flags),
      unindexed: query(plain, flags),
      duck: printed(`FROM '${parquet}' WHERE ${where}`),
      click: house(quote(database), "JSONEachRow", `SELECT * FROM comments WHERE ${inClickHouse}`),
    }, { ...QUICK, rounds: 5 });
    const output = (who: string): string => `(SELECT id, body FROM read_json('${join(SCRATCH, who, "stdout")}'))`;
    await assertSameRows(output("ours"), output("duck"));
    const rows = await shell(`wc -l < ${quote(join(SCRATCH, "ours", "stdout"))}`);
    const against = (peer: Timing): string[] => [milliseconds(peer), ratio(peer.seconds, ours.seconds)];
    printRow(name, rows, milliseconds(ours), milliseconds(unindexed), ...against(duck), ...against(click));
  }
}

/** The same look-ups, with the same results, in five times the rows and in many units. */
export async function lookUpGrowth(): Promise<void> {
  const plain = await storeOf(ROWS);
  const shards = shardsOf(plain);
  const sought = await chooseSought(shards);
  const renamed = ["id", "author", "subreddit", "link_id"].map((name) => `${name} || copy AS ${name}`);
  const copies =
    `SELECT * EXCLUDE copy REPLACE (${renamed}, if(copy = '', body, replace(body, '${sought.word}', 'x')) AS body)
    FROM (SELECT ${SOURCE_FIELDS} FROM ${shards}), unnest(['', 'x1', 'x2', 'x3', 'x4']) AS copies(copy)`;
  const fivefold = await madeOnce(
    "index/fivefold",
    (path) => `${printed(copies)} | ${arctic(`process - --type comments --index --out ${path}/files/comments`)}`,
  );
  const many = await madeOnce(
    "index/many",
    (path) =>
      `mkdir ${path}.in; ${printed(`SELECT ${SOURCE_FIELDS} FROM ${shards}`)} | split -l ${ROWS / UNITS} - ${path}.in/
      ${arctic(`process ${path}.in --type comments --index --data-dir ${path}`)}; rm -r ${path}.in`,
  );
  const indexed = await indexedCopy(plain);

  printHeader("Look-up", "12M comments", "60M", "Of that", `12M in ${UNITS} units`, "Of that");
  for (const [name, [flags]] of Object.entries(lookUpsOf(sought))) {
    const { usual, ...others } = await race({
      usual: query(indexed, flags),
      large: query(fivefold, flags),
      spread: query(many, flags),
    }, QUICK);
    const output = (who: string): string => `(SELECT id FROM read_json('${join(SCRATCH, who, "stdout")}'))`;
    for (const other of Object.keys(others)) await assertSameRows(output("usual"), output(other));
    printRow(
      name,
      milliseconds(usual),
      ...Object.values(others).flatMap((timing) => [milliseconds(timing), ratio(timing.seconds, usual.seconds)]),
    );
  }
}

/** What the index cannot narrow, or only a little. */
export async function scans(): Promise<void> {
  const plain = await storeOf(ROWS);
  const indexed = await indexedCopy(plain);
  const listOf = (field: string, rows: number): Promise<string> =>
    madeOnce(
      `index/${field}-${rows}.txt`,
      (path) => `${duckdb(`SELECT ${field} FROM ${shardsOf(plain)} ORDER BY hash(id) LIMIT ${rows}`)} >${path}`,
    );
  const queries = {
    "everything": "",
    "two columns": "--fields id,score",
    "a common word": "--word the",
    "a regex without a literal": "--regex '[0-9]{4}-'",
    "a sample": "--sample 0.001",
    "5,000 authors": `--author @${await listOf("author", 5000)}`,
    "5,000 ids": `--id @${await listOf("id", 5000)}`,
    "one week": "--after 2025-01-15 --before 2025-01-22",
    "one day": "--after 2025-01-15 --before 2025-01-16",
    "one hour": "--after 2025-01-15 --before 2025-01-15T01:00",
  };
  printHeader("Query", "Without the index", "With it", "Of that");
  for (const [name, flags] of Object.entries(queries)) {
    const run = (store: string): string => `${query(store, flags)} >/dev/null || [ $? = 3 ]`;
    const { without, withIndex } = await race({ without: run(plain), withIndex: run(indexed) }, { warmGb: 0 });
    printRow(name, seconds(without), seconds(withIndex), ratio(withIndex.seconds, without.seconds));
  }
}
