// Counts, sorts and context, beside DuckDB on the same shards.

import { basename, dirname, join } from "node:path";
import { spellCount } from "../../src/runtime/wording.ts";
import {
  arctic,
  assertSameRows,
  BENCH_DIR,
  cost,
  duckdb,
  printHeader,
  printRow,
  quote,
  race,
  ratio,
  SCRATCH,
  seconds,
  shell,
  storeOf,
} from "./harness.ts";
import { madeOnce, printed } from "./narrow.ts";

const ROWS = 12_000_000;

interface Race {
  flags: string;
  sql: string;
  /** The columns that must agree. */
  compared: string;
}

/** Words that are each in about one comment in a thousand, or fewer. */
async function chooseWords(comments: string): Promise<string[]> {
  const words = `SELECT unnest(string_split(lower(body), ' ')) AS word FROM (FROM ${comments} LIMIT 200000)`;
  const ranked =
    `SELECT word FROM (${words}) WHERE regexp_full_match(word, '[a-z]{4,}') GROUP BY word ORDER BY count(*) DESC, word`;
  return (await shell(duckdb(`${ranked} LIMIT 1000 OFFSET 1000`))).split("\n");
}

async function trendOf(words: string[], comments: string): Promise<Race> {
  const path = join(BENCH_DIR, `${words.length}-words.txt`);
  await Deno.writeTextFile(path, words.join("\n"));
  const terms = `unnest(list_distinct(regexp_extract_all(lower(body), '\\b(${words.join("|")})\\b')))`;
  return {
    flags: `count --word @${quote(path)} --by month,term`,
    sql: `SELECT strftime(created_at, '%Y-%m') AS month, term, count(*) AS records
      FROM (SELECT created_at, ${terms} AS term FROM ${comments}) GROUP BY ALL ORDER BY 1, 3 DESC`,
    // To DuckDB's \b, an underscore is a letter and an accented letter is none, so its counts differ a little.
    compared: "term",
  };
}

async function racesOver(comments: string): Promise<Record<string, Race>> {
  const countBy = (key: string, expression = key): Race => ({
    flags: `count --by ${key}`,
    sql: `SELECT ${expression} AS ${key}, count(*) AS records FROM ${comments} GROUP BY 1 ORDER BY 2 DESC, 1`,
    // Names that differ only in case are one to arctic.
    compared: `lower(${key}), sum(records)`,
  });
  const subreddit = await shell(
    duckdb(`SELECT subreddit FROM ${comments} GROUP BY 1 ORDER BY abs(count(*) - 3000), 1 LIMIT 1`),
  );
  const own = `(FROM ${comments} WHERE subreddit = '${subreddit}')`;
  const words = await chooseWords(comments);
  return {
    "by month": countBy("month", "strftime(created_at, '%Y-%m')"),
    "by subreddit": countBy("subreddit"),
    "by author": countBy("author"),
    "top 100 by score": {
      flags: "query --sort score:desc -n 100",
      sql: `FROM ${comments} ORDER BY score DESC, id LIMIT 100`,
      compared: "id, body",
    },
    "a subreddit with parents": {
      flags: `query r/${subreddit} --with parent_author,parent_text`,
      sql: `SELECT reply.*, parent.author AS parent_author, parent.body AS parent_text
        FROM ${own} AS reply LEFT JOIN ${own} AS parent ON 't1_' || parent.id = reply.parent_id`,
      compared: "id, parent_text::VARCHAR",
    },
    "a trend of 20 words": await trendOf(words.slice(0, 20), comments),
    "a trend of 1,000 words": await trendOf(words, comments),
  };
}

async function raceAll(label: string, store: string, rounds: number): Promise<void> {
  const [shards] = (await shell(`find ${quote(store)} -name 000.parquet`)).split("\n");
  for (
    const [name, { flags, sql, compared }] of Object.entries(await racesOver(`'${join(dirname(shards), "*.parquet")}'`))
  ) {
    const contenders = { ours: arctic(`${flags} --data-dir ${quote(store)}`), theirs: printed(sql) };
    const { ours, theirs } = await race(contenders, { rounds, warmGb: 1 });
    const output = (who: string): string =>
      `(SELECT ${compared} FROM read_json('${join(SCRATCH, who, "stdout")}', sample_size = -1) GROUP BY ALL)`;
    await assertSameRows(output("ours"), output("theirs"));
    printRow(label, name, seconds(ours), seconds(theirs), ratio(theirs.seconds, ours.seconds));
  }
}

/** Races on the given dumps of comments, or on a generated one. */
export async function answers(given: string[]): Promise<void> {
  printHeader("Comments", "Question", "arctic", "DuckDB", "Speed-up");
  if (given.length === 0) await raceAll("12M", await storeOf(ROWS), 3);
  for (const dump of given) {
    const store = await madeOnce(
      `stores/${basename(dump)}`,
      (path) => arctic(`process ${quote(dump)} --data-dir ${path}`),
    );
    await raceAll(basename(dump), store, 5);
  }
}

/** What is set aside on disk, in single runs. */
export async function spills(): Promise<void> {
  const store = await storeOf(ROWS);
  printHeader("Of 12M comments", "Rows", "arctic");
  for (const flags of ["count --by author,parent_author", "count --by author,link_id", "query --sort author"]) {
    const { ours } = await race({ ours: `${arctic(`${flags} --data-dir ${quote(store)}`)} | wc -l` }, {
      rounds: 1,
      warmGb: 0,
    });
    printRow(`\`${flags}\``, spellCount(Number(await Deno.readTextFile(join(SCRATCH, "ours", "stdout")))), cost(ours));
  }
}
