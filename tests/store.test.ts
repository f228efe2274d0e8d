import assert from "node:assert/strict";
import { DatabaseSync } from "node:sqlite";
import { corpus } from "../scripts/corpus.ts";
import { readFolder } from "./support/readers.ts";
import { jsonl, test, until, zstd } from "./support/sandbox.ts";

const MONTH = "data/work/months/comments/2020-01";
const comments = (rows) => jsonl([...corpus("comments", "2020-01", rows)]);
const counts = async (box, by) =>
  (await box.ok(`stats --by ${by}`)).rows.map((row) => [row[by], row.type, row.shards, row.records]);

test("stats counts by month, type and subreddit without any shard", async (box) => {
  await box.exits(3, "stats");
  const record = (id, subreddit, created_utc) => ({ id, subreddit, created_utc });
  box.write(
    "in/RC_2020-01.jsonl",
    jsonl([record(1, "Aa", 1577836800), record(2, "b", 1577836801), record(3, "Aa", 1), record(4)]),
  );
  box.write("in/more/aa_posts.jsonl", jsonl([record(5, "aa", 1580515199), record(6, "aa", 1580515200)]));
  const { rows } = await box.ok("process in --chunk-lines 2");
  for (const name of box.files("data").filter((name) => name.endsWith(".parquet"))) {
    Deno.removeSync(box.path("data", name));
  }

  assert.deepEqual(await counts(box, "type"), [["comments", "comments", 2, 4], ["submissions", "submissions", 1, 2]]);
  assert.deepEqual(await counts(box, "month"), [["2020-01", "comments", 2, 4], ["2020-01", "submissions", 1, 1], [
    "2020-02",
    "submissions",
    1,
    1,
  ]]);
  assert.deepEqual(await counts(box, "subreddit"), [["Aa", "comments", 2, 2], ["aa", "submissions", 1, 2], [
    null,
    "comments",
    1,
    1,
  ], ["b", "comments", 1, 1]]);
  assert.equal((await box.ok("stats --by type")).rows[0].bytes, rows.find(({ type }) => type === "comments").bytes);
});

test("the index is a cache: lost, garbled or stale, it is rebuilt", async (box) => {
  await box.ok("process", box.write("RC_2020-01.jsonl", comments(50)));
  const db = new DatabaseSync(box.path("data/index.db"));
  assert.equal(db.prepare("SELECT records FROM units").get().records, 50);
  db.close();
  for (
    const damage of [
      () => Deno.removeSync(box.path("data/index.db")),
      () => box.write("data/index.db", "garbage".repeat(999)),
    ]
  ) {
    damage();
    assert.deepEqual(await counts(box, "month"), [["2020-01", "comments", 1, 50]]);
  }
  Deno.removeSync(box.path(MONTH), { recursive: true });
  await box.exits(3, "stats");
});

test("a fragment replaces a larger import only with --force, and users' files stay", async (box) => {
  await box.ok("process", box.write("RC_2020-01.zst", zstd(comments(100))), "--chunk-lines 10");
  assert.equal(JSON.parse(box.read(`${MONTH}/_manifest.json`)).verified, false);
  assert.match((await box.ok("process RC_2020-01.zst --chunk-lines 10")).stderr, /already converted/);
  box.write(`${MONTH}/notes.txt`, "mine");
  assert.match((await box.exits(1, "process", box.write("RC_2020-01.jsonl", comments(20)))).stderr, /--force/);
  assert.equal((await readFolder(box.path(MONTH))).length, 100);
  await box.ok("process RC_2020-01.jsonl --force");
  assert.deepEqual(box.files(MONTH), ["000.parquet", "_manifest.json", "_subreddits.json", "notes.txt"]);
});

test("two inputs never share a folder, and strangers' shards are not overwritten", async (box) => {
  await box.ok(
    "process",
    box.write("a/RC_x.jsonl", comments(5)),
    box.write("b/RC_x.jsonl", comments(9)),
    "--out out",
  );
  assert.deepEqual(box.files("out").filter((name) => name.endsWith(".parquet")), [
    "RC_x/000.parquet",
    "RC_x~2/000.parquet",
  ]);
  box.write("theirs/RC_x/000.parquet", "theirs");
  await box.exits(1, "process a --out theirs");
  assert.equal(box.read("theirs/RC_x/000.parquet"), "theirs");
});

test("a crash between the two renames loses nothing", async (box) => {
  await box.ok("process", box.write("RC_2020-01.jsonl", comments(50)));
  Deno.renameSync(box.path(MONTH), box.path(MONTH, "../.arctic/2020-01.old"));
  box.write(`${MONTH}/../.arctic/2020-01.new/000.parquet`, "half");
  assert.deepEqual(await counts(box, "month"), [["2020-01", "comments", 1, 50]]);
  await box.ok("process RC_2020-01.jsonl");
  assert.deepEqual(
    box.files("data/work/months/comments"),
    ["000.parquet", "_manifest.json", "_subreddits.json"].map((name) => `2020-01/${name}`),
  );
});

test("an interrupted or killed writer leaves nothing in sight and blocks nobody", async (box) => {
  box.write("RC_2020-01.jsonl", comments(20_000));
  for (const [signal, code] of [["SIGINT", 130], ["SIGKILL", 137]]) {
    const running = box.run("process RC_2020-01.jsonl --chunk-lines 20");
    await until(() => box.files("data").some((name) => name.endsWith(".parquet")));
    running.kill(signal);
    assert.equal((await running).code, code);
    if (signal === "SIGINT") assert.deepEqual(box.files("data"), []);
    await box.exits(3, "stats");
  }
  await Promise.all([box.ok("process RC_2020-01.jsonl"), box.ok("process RC_2020-01.jsonl")]);
  assert.deepEqual(await counts(box, "month"), [["2020-01", "comments", 1, 20_000]]);
});
