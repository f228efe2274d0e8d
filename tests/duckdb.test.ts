import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { parquetMetadata } from "hyparquet";
import { corpus } from "../scripts/corpus.ts";
import { currentBundle } from "../scripts/current-bundle.ts";
import { fromBundle } from "../scripts/launch.ts";
import { HubServer } from "./support/hub-server.ts";
import { ALL_CASE_LINES } from "./support/input-cases.ts";
import { importableLines, oddLines } from "./support/odd-lines.ts";
import { assertSoundHistory, bring, hubRows } from "./support/publishing.ts";
import { readFolder } from "./support/readers.ts";
import { jsonl, test, zstd } from "./support/sandbox.ts";

const ARCTIC_DUCKDB = fromBundle(await currentBundle("duckdb"), "duckdb");

const EXTRAS = "permalink,edited,upvote_ratio,ups,stickied,idd,title_length,raw";
const NUMBERS = '0 -0 0.5 1.50 -7 1700000000.0 "12" "" NaN null';
const FLAGS = '0 1 "true" "False" "" true false';
const ANYTHING = `${NUMBERS} ${FLAGS} 1e30 [\t1\t]`;
const TIMES = `${NUMBERS} 1700000000123 "2024-01-01T09:06:40Z"`;
const VALUES = {
  edited: `${FLAGS} ${TIMES}`,
  edited_utc: TIMES,
  upvote_ratio: `${NUMBERS} 1e30`,
  ups: NUMBERS,
  stickied: FLAGS,
  idd: ANYTHING,
  permalink: `${NUMBERS} ${FLAGS}`,
  raw: ANYTHING,
  Score: ANYTHING,
  created_utc: TIMES,
  created_at: TIMES,
  author: '"u/name" "name" "a" 12',
  subreddit: '"/r/name" "name"',
};

const manifestOf = (box, folder) => JSON.parse(box.read(`${folder}/_manifest.json`));
const footerOf = (box, folder) => parquetMetadata(Deno.readFileSync(box.path(folder, "000.parquet")).buffer);
// DuckDB marks text in the older of Parquet's two ways.
const typeOf = (
  { name, type, logical_type, converted_type },
) => [name, type, converted_type === "UTF8" ? "text" : logical_type];

async function mixedLines(type) {
  const odd = importableLines(await oddLines(type, 7, 2500), type);
  let number = 0;
  const extras = Object.entries(VALUES).flatMap(([key, values]) =>
    values.split(" ").map((value) => `{"id":"x${number++}","link_id":"t3_y","${key}":${value}}`)
  );
  const lines = [...odd, ...extras, ...corpus(type, "2025-01", 300), ...corpus(type, "2012-01", 300)];
  return Buffer.concat(lines.flatMap((line) => [Buffer.from(line), Buffer.from("\n")]));
}

test("both engines give the same types, rows, values and counts", async (box) => {
  box.launcher = ARCTIC_DUCKDB;
  box.write("in/RC_cases.jsonl", ALL_CASE_LINES);
  box.write("in/RC_odd.zst", zstd(await mixedLines("comments")));
  box.write("in/RS_odd.zst", zstd(await mixedLines("submissions")));
  const [duck, flags] = ["it's [a]*/id=1", `--chunk-lines 1000 --with ${EXTRAS}`];
  await Promise.all([
    box.ok("process in --out native", flags),
    box.ok("process in --engine duckdb --out", [duck], flags),
  ]);
  for (const stem of ["RC_cases", "RC_odd", "RS_odd"]) {
    const describe = (folder) => {
      const { settings: _, shards, ...rest } = manifestOf(box, folder);
      return {
        ...rest,
        shards: shards.map(({ name, rows, first, last }) => [name, rows, first, last]),
        files: box.files(folder),
        texts: ["_subreddits.json", "_skipped.jsonl"].map((name) => box.read(`${folder}/${name}`)),
        types: footerOf(box, folder).schema.slice(1).map(typeOf),
      };
    };
    const [ours, theirs] = [`native/${stem}`, `${duck}/${stem}`];
    assert.deepEqual(describe(theirs), describe(ours));
    assert.match(footerOf(box, theirs).created_by, /DuckDB/);
    assert.equal(footerOf(box, theirs).row_groups[0].columns[0].meta_data.codec, "ZSTD");
    const [expected, rows] = await Promise.all([ours, theirs].map((folder) => readFolder(box.path(folder))));
    assert.equal(rows.length, expected.length);
    expected.forEach((row, index) => assert.deepEqual(rows[index], row));
  }
  assert.deepEqual(box.files(`${duck}/.arctic`), []);
});

test("DuckDB's shards keep their order, repeat byte for byte, and damage leaves nothing", async (box) => {
  box.launcher = ARCTIC_DUCKDB;
  // Wide enough for several pieces and row groups in one shard.
  const records = Array.from({ length: 900 }, (_, row) => ({ id: `c${row}`, body: `${row} `.repeat(12_000) }));
  const packed = zstd(jsonl(records));
  box.write("in/RC_a.zst", packed);
  box.write("in/RC_b.jsonl", jsonl(records));
  box.write("in/RC_cut.zst", packed.subarray(0, -20));
  await box.exits(4, "process in --out out --engine duckdb");
  assert.deepEqual(manifestOf(box, "out/RC_a").shards, manifestOf(box, "out/RC_b").shards);
  assert.deepEqual(box.files("out").filter((name) => !/^RC_[ab]\/[^/]+$/.test(name)), []);
  assert.ok(footerOf(box, "out/RC_a").row_groups.length > 1);
  const { rows } = await box.ok("query out/RC_a --fields id");
  assert.deepEqual(rows, records.map(({ id }) => ({ id })));
});

test("sql sees each held record once, less the removal list", async (box) => {
  box.launcher = ARCTIC_DUCKDB;
  box.env.ARCTIC_DATA_DIR = box.path("o'neil [1]/score=7");
  const comment = (id, author, body) => ({ id, author, body, subreddit: "s", score: 2, created_utc: 1704067200 });
  box.write("RC_2024-01.jsonl", jsonl([comment("a", "Ann", "old"), comment("b", "Bob", "b"), comment("c", null, "c")]));
  box.write("s_comments.jsonl", jsonl([{ ...comment("a", "Ann", "\ufeffnew"), ups: 5 }, comment("d", "Di", "d")]));
  await Promise.all([
    box.ok("process RC_2024-01.jsonl --engine duckdb"),
    box.ok("process s_comments.jsonl --with ups"),
  ]);
  // The list of another store, so that these shards still hold the rows.
  await box.run("forget --author BOB --id t1_d --data-dir other");
  Deno.copyFileSync(box.path("other/forget.json"), `${box.env.ARCTIC_DATA_DIR}/forget.json`);

  const sql = (code, query, flags = "-q") => box.exits(code, "sql", [query], flags);
  // First, since `sql` clears the shards, and a reader stops when its unit is replaced.
  const queried = await box.ok("query");
  const [held, csv, endless] = await Promise.all([
    sql(0, "SELECT * FROM comments ORDER BY id"),
    sql(0, "SELECT sum(score) AS total, 1, list(score) AS scores, 0.5 AS half FROM comments", "-o csv"),
    sql(0, "FROM range(100000000000)", "-n 2 -o json"),
    sql(3, "SELECT title, over_18 FROM submissions"),
  ]);
  assert.deepEqual(held.rows.map(({ id, body, ups }) => [id, body, ups]), [["a", "\ufeffnew", 5], ["c", "c", null]]);
  assert.deepEqual(held.rows, queried.rows.map(({ type: _, ...row }) => ({ ups: null, ...row })));
  assert.equal(csv.stdout.replaceAll("\r", ""), 'total,1,scores,half\n4,1,"[2,2]",0.5\n');
  assert.deepEqual(JSON.parse(endless.stdout), [{ range: 0 }, { range: 1 }]);

  const quotedShard = `${box.env.ARCTIC_DATA_DIR}/work/months/comments/2024-01/000.parquet`.replaceAll("'", "''");
  const overwrite = `COPY (SELECT 1 WHERE false) TO '${quotedShard}' (USE_TMP_FILE false)`;
  const refusals = {
    "SELEC 1": /syntax error/,
    "SELECT CASE WHEN range = 3000000 THEN error('late') END AS x FROM range(4000000) WHERE range % 3 = 0": /late/,
    [`FROM read_text('${box.path("s_comments.jsonl")}')`]: /Permission Error/,
    [`COPY comments TO '${box.path("copy.csv")}'`]: /nothing that writes/,
    [overwrite]: /nothing that writes/,
    [`SELECT 1; /* first */ ${overwrite}; SELECT 2`]: /nothing that writes/,
    [`EXPLAIN ANALYZE ${overwrite}`]: /nothing that writes/,
    [`SELECT 1 AS "a--b", $$'$$, e'\\''; EXPLAIN ANALYZE ${overwrite}`]: /nothing that writes/,
    [`PREPARE later AS ${overwrite}; EXECUTE later`]: /nothing that writes/,
    [`ATTACH '${quotedShard}' AS other`]: /nothing that writes/,
    [`CALL enable_logging(storage = 'file', storage_path = '${quotedShard}')`]: /nothing that writes/,
    "SET autoinstall_known_extensions = true": /locked/,
  };
  await Promise.all(
    Object.entries(refusals).map(async ([query, message]) => assert.match((await sql(2, query)).stderr, message)),
  );
  await box.ok("check --deep");
  const steps =
    "CREATE TABLE mine AS FROM comments; CREATE MACRO twice(x) AS 2 * x; SELECT twice(count(*)) AS n FROM mine";
  assert.deepEqual((await sql(0, steps)).rows, [{ n: 4 }]);
});

test("the standard build names the other one", async (box) => {
  const available = async () => (await box.ok("info")).rows[0].duckdb_available;
  box.write("RC_x.jsonl", jsonl([{ id: "a" }]));
  for (const args of [["process RC_x.jsonl --engine duckdb"], ["sql", ["SELECT 1"]]]) {
    assert.match((await box.exits(2, ...args)).stderr, /deno task arctic:duckdb.*arctic-duckdb/);
  }
  assert.equal(await available(), false);
  box.launcher = ARCTIC_DUCKDB;
  assert.equal(await available(), true);
});

test("publish uploads DuckDB's shards", async (box) => {
  box.launcher = ARCTIC_DUCKDB;
  await using hub = await HubServer.start(box);
  const expected = bring(box, "comments", "2031-01", 250);
  const { rows: [month] } = await box.ok(
    "publish 2031-01 --type comments --force --commit --chunk-lines 100 --engine duckdb",
  );
  assert.equal(month.shards, 3);
  assert.deepEqual(await hubRows(hub, "comments", "2031-01"), expected);
  assertSoundHistory(hub);
});
