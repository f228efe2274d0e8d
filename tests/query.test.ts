import assert from "node:assert/strict";
import { parse } from "csv-parse/sync";
import { parquetWriteBuffer } from "hyparquet-writer";
import { corpus } from "../scripts/corpus.ts";
import { ApiServer, comments } from "./support/api-server.ts";
import { expectedRows } from "./support/oracle.ts";
import { duckdb } from "./support/readers.ts";
import { execute, hasProgram, jsonl, onTerminal, PYTHON, test } from "./support/sandbox.ts";

const Y2020 = 1_577_836_800;
const withTimes = (rows) => rows.map((row) => ({ ...row, created_at: row.created_at && Date.parse(row.created_at) }));
const ids = ({ rows }) => rows.map(({ id }) => id);

async function importDiscussion(box) {
  const comment = (id, parent_id, body, more) => ({
    id,
    parent_id,
    body,
    link_id: "t3_p",
    author: `by_${id}`,
    subreddit: "s",
    score: -2,
    created_utc: Y2020 + parseInt(id, 36),
    ...more,
  });
  box.write(
    "in/RS_2020-01.jsonl",
    jsonl([{ id: "p", title: "A post", selftext: "=1+1", subreddit: "s", author: "op", score: 5, created_utc: Y2020 }, {
      id: "a",
      title: "Other",
      subreddit: "s",
    }]),
  );
  box.write(
    "in/RC_2020-01.jsonl",
    jsonl([
      comment("a", "t3_p", "first"),
      comment("b", "t3_p", "second"),
      comment("x", "t3_z", "elsewhere", { link_id: "t3_z", score: null }),
    ]),
  );
  box.write(
    "in/RC_2020-02.jsonl",
    jsonl([comment("c", "t1_a", "late needle\x1b[2J"), comment("n", null, "lone needle", { link_id: null })]),
  );
  await box.ok("process in");
}

test("a full export is exact in jsonl and csv", async (box) => {
  const lines = [...corpus("submissions", "2025-01", 3000), '{"id":"old","title":"","created_utc":-99999999999}'];
  await box.ok("process", box.write("RS_2025-01.jsonl", jsonl(lines)), "--chunk-lines 1000");
  const expected = expectedRows(lines, "submissions");
  const { rows } = await box.ok("query 2025-01");
  assert.deepEqual(withTimes(rows), expected);
  const asText = rows.map((row) =>
    Object.fromEntries(Object.entries(row).map(([name, value]) => [name, String(value ?? "")]))
  );
  assert.deepEqual(parse((await box.ok("query -o csv --verbatim")).stdout, { columns: true }), asText);
  assert.deepEqual(JSON.parse((await box.ok("query -o json -n 1500")).stdout), rows.slice(0, 1500));
  await box.ok("query", { wrap: ["bash", "-c", 'set -o pipefail; "$@" | head -1', "bash"] });
});

test("mixed types make one table, and records have links and text", async (box) => {
  await importDiscussion(box);
  const [header, ...rows] = parse((await box.ok("query s --link-id p --before 2020-01-01T00:00:11Z -o csv")).stdout);
  assert.deepEqual([header.slice(0, 3), header.length, rows.map(([type]) => type)], [["type", "id", "author"], 20, [
    "comments",
    "submissions",
  ]]);
  assert.equal(rows[1][header.indexOf("selftext")], "'=1+1");
  assert.equal(
    (await box.ok("query --id t1_a,t3_p -o url")).stdout,
    "https://www.reddit.com/r/s/comments/p/_/a/\nhttps://www.reddit.com/r/s/comments/p/\n",
  );
  assert.equal((await box.ok("query --id t1_c,t3_p -o raw")).stdout, "A post\n=1+1\nlate needle␛[2J\n");
  assert.deepEqual(ids(await box.ok("query --id a")), ["a", "a"]);
  assert.deepEqual(
    ids(await box.ok("query 2020-01 --kind comments")),
    ["a", "b", "x"],
    "negative and null scores are included",
  );
  assert.deepEqual(ids(await box.ok("query by_b --user")), ["b"]);
  assert.match((await box.exits(3, "query r/none")).stderr, /arctic sub none/);
});

test("--threads gives whole discussions across months, in query and extract", async (box) => {
  await importDiscussion(box);
  for (const command of ["query", "extract in"]) {
    assert.deepEqual(ids(await box.ok(command, "--contains needle --threads")).sort(), ["a", "b", "c", "n", "p"]);
    assert.deepEqual(
      ids(await box.ok(command, "--contains post --kind posts --exclude-author by_b --threads")).sort(),
      ["a", "c", "p"],
    );
  }
});

test("a terminal gets trees, bars and timelines", async (box) => {
  await importDiscussion(box);
  const show = async (line) =>
    (await box.ok(line, { wrap: onTerminal(80), env: { NO_COLOR: "1" } })).stdout.replaceAll("\r", "");
  assert.match(
    await show("query --id t1_c --threads"),
    /^A post\nu\/op r\/s · score 5 · 2020-01-01 00:00 · p\n=1\+1\n│ u\/by_a .*\n│ first\n│ │ u\/by_c .*\n│ │ late needle␛\[2J\n│ u\/by_b .*\n│ second\n$/,
  );
  assert.match(
    await show("query --id t3_p,t1_a"),
    /^type +created_at +subreddit +author +score +text\n.* first\n.* A post\n$/,
  );
  assert.match(await show("stats"), /2020-01 +comments .* █{10}\n.* █{6}▊\n/);
  assert.match(await show("sub info s"), /\ncomments +2020-01 █▆ 2020-02\n/);
}, { ignore: !hasProgram("script") || Deno.build.os !== "linux" });

test("a record held in a month, a file and an entity is printed once, the fetched copy", async (box) => {
  using api = await ApiServer.start(box);
  const all = comments(30, Y2020);
  api.records.comments = all.slice(10).map((record) => ({ ...record, score: 9 }));
  await box.ok(
    "process",
    box.write("RC_2020-01.jsonl", jsonl(all.slice(0, 20))),
    box.write("part_comments.jsonl", jsonl(all.slice(5, 15))),
  );
  await box.ok("sub test --kind comments -j 50");
  await box.ok("user someone --kind comments -j 50");
  for (const scope of ["query", "query r/test", "query u/someone", "query 2020-01"]) {
    const { rows } = await box.ok(scope, "--fields id,score");
    assert.deepEqual(
      rows.map(({ id, score }) => id + score).sort(),
      all.map(({ id }, index) => id + (index < 10 ? 1 : 9)).sort(),
    );
  }
});

test("shards and columns that cannot matter are not read, and damage in those that do is an error", async (box) => {
  await box.ok(
    "process",
    box.write("RC_2025-01.jsonl", jsonl([...corpus("comments", "2025-01", 3000)])),
    "--chunk-lines 1000",
  );
  const shard = (name) => box.path("data/work/months/comments/2025-01", name);
  Deno.removeSync(shard("002.parquet"));
  const [{ at }] = await duckdb(
    `SELECT data_page_offset + 999 AS at FROM parquet_metadata('${
      shard("000.parquet")
    }') WHERE path_in_schema = 'body'`,
  );
  Deno.writeFileSync(shard("000.parquet"), Deno.readFileSync(shard("000.parquet")).fill(7, at, at + 4));
  await box.ok("query --before 2025-01-15 --fields id,author");
  await box.ok("query -n 5 --fields id");
  assert.match((await box.exits(1, "query --before 2025-01-15")).stderr, /000\.parquet cannot be read/);
  assert.match((await box.exits(1, "query --fields id")).stderr, /002\.parquet/);
});

test("query reads other writers' Parquet", async (box) => {
  const lines = [...corpus("submissions", "2025-01", 3000), '{"id":"bare"}'];
  const expected = expectedRows(lines, "submissions");
  await box.ok("process", box.write("RS_x.jsonl", jsonl(lines)), "--out ours");
  const ours = box.path("ours/RS_x/000.parquet");
  const options = {
    snappy: "COMPRESSION snappy",
    v2: "COMPRESSION zstd, PARQUET_VERSION v2",
    none: "COMPRESSION uncompressed, ROW_GROUP_SIZE 2048",
  };
  for (const [name, option] of Object.entries(options)) {
    await duckdb(`COPY (FROM '${ours}') TO '${box.path(`${name}.parquet`)}' (${option})`);
  }
  const names = Object.keys(options);
  if (PYTHON) {
    // The Go tool's library writes version 2 pages of delta lengths, with times in nanoseconds.
    const script = `import pyarrow as pa, pyarrow.parquet as pq
t = pq.read_table("${ours}")
t = t.set_column(7, "created_at", t["created_at"].cast(pa.timestamp("ns", "UTC")))
t = t.cast(t.schema.set(0, t.schema.field(0).with_nullable(False)))
pq.write_table(t, "${
      box.path("go.parquet")
    }", compression="zstd", data_page_version="2.0", data_page_size=9000, use_dictionary=False, column_encoding={f.name: "DELTA_LENGTH_BYTE_ARRAY" for f in t.schema if f.type == pa.string()})`;
    assert.equal((await execute([PYTHON, "-c", script])).stderr, "");
    names.push("go");
  }
  for (const name of names) assert.deepEqual(withTimes((await box.ok(`query ./${name}.parquet`)).rows), expected, name);

  const many = Array.from({ length: 300_000 }, (_, id) => `${id}`);
  box.write(
    "big/data/comments/2020/01/000.parquet",
    new Uint8Array(
      parquetWriteBuffer({ rowGroupSize: 1e6, columnData: [{ name: "id", data: many }, { name: "body", data: many }] }),
    ),
  );
  assert.deepEqual(ids(await box.ok("query big/ --regex 0000$")), many.filter((id) => id.endsWith("0000")));
});

test("a lone record on a terminal is shown whole", async (box) => {
  const body = `${"long ".repeat(200)}end`;
  await box.ok("process", box.write("a_comments.jsonl", jsonl([{ id: "a", body }])));
  assert.ok((await box.ok("query", { wrap: onTerminal(80) })).stdout.includes(body));
}, { ignore: !hasProgram("script") });

test("a limit gives the first rows of a large shard, whatever is null in them", async (box) => {
  const records = Array.from({ length: 5000 }, (_, row) => ({
    id: `c${row}`,
    body: row % 3 ? `text ${row}` : null,
    score: row % 5 ? row * 7919 : null,
    subreddit: row % 2 ? "odd" : null,
  }));
  await box.ok("process", box.write("a_comments.jsonl", jsonl(records)));
  const { rows } = await box.ok("query");
  for (const limit of [1, 9, 1000, 1001]) {
    assert.deepEqual((await box.ok(`query -n ${limit}`)).rows, rows.slice(0, limit));
  }
  const odd = rows.filter(({ subreddit }) => subreddit === "odd");
  assert.deepEqual((await box.ok("query r/odd -n 7")).rows, odd.slice(0, 7));
});
