// A record counts once, and its newest copy is the one that is filtered.

import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import * as fc from "fast-check";
import { ApiServer, comments as apiComments } from "./support/api-server.ts";
import { comment, comments, idsOf, JANUARY, useCases } from "./support/cases.ts";
import { duckdb } from "./support/readers.ts";
import { jsonl, test, zstd } from "./support/sandbox.ts";

const manifestOf = (box, folder) => JSON.parse(box.read(`${folder}/_manifest.json`));

/** Narrow lines, in time order. */
function narrow(from, to, more = "") {
  let text = "";
  for (let row = from; row < to; row++) {
    text += `{"id":"${row.toString(36)}x","created_utc":${JANUARY + (row >> 4)}${more}}\n`;
  }
  return text;
}

const countOf = async (box, ...command) =>
  (await box.ok(...command, "--fields score -o csv --no-header")).bytes.filter((byte) => byte === 10).length;

test("the copy is chosen before any filter, in the store, in folders and among dumps", async (box) => {
  useCases(box, "copies");
  assert.match((await box.ok("process copies")).stderr, /dropped 1 repeats/);
  await box.ok("process copies --out p");
  for (const command of ["query", "query 2024-01", "query r/testsub", "query p", "extract copies"]) {
    assert.equal(await idsOf(box, command), "c1 c2", command);
    assert.equal(await idsOf(box, command, "--drop-deleted"), "c2", command);
    for (const rule of ["--min-score 10", "--contains private"]) {
      assert.equal(await idsOf(box, command, rule), "", command);
    }
  }
  await box.ok("extract copies --drop-deleted --out e");
  assert.equal(await idsOf(box, "query e"), "c2");
  const { read, dropped, kept } = JSON.parse(box.read("e/_extraction.json")).inputs["comments/RC_2024-01"];
  assert.deepEqual([read, dropped.repeat, kept], [3, 2, 1]);
  for (const command of ["stats", "stats --by type", "stats --by subreddit", "sub info testsub"]) {
    assert.deepEqual((await box.ok(command)).rows.map(({ records }) => records), [2], command);
  }
});

test("two editions of a month, and folders whose inputs overlap, give each record once", async (box) => {
  box.write("in/RC_2024-01.zst", zstd(jsonl(comments("a b c"))));
  box.write("in/RC_2024-01.gz", gzipSync(jsonl(comments("b c d"))));
  assert.equal(await idsOf(box, "extract in"), "a b c d");
  for (const _ of [1, 2]) await box.ok("extract in --out both");
  for (const ids of ["a b", "b c"]) {
    await box.ok("extract", box.write(`${ids[0]}_comments.jsonl`, jsonl(comments(ids))), "--out apart");
  }
  assert.deepEqual([await idsOf(box, "query both"), await idsOf(box, "query apart")], ["a b c d", "a b c"]);

  await duckdb(`COPY (FROM '${box.path("apart/comments/*/000.parquet")}') TO '${box.path("joined.parquet")}'`);
  assert.equal(await idsOf(box, "query joined.parquet"), "a b c");
});

test("of dated exports the later wins, and a tie between other files is told", async (box) => {
  const exported = (name, body) => box.write(`${name}_comments.jsonl`, jsonl(comments("a", { body })));
  exported("in/pics_2024-06-30", "as it was");
  exported("in/pics_20250102", "[deleted]");
  assert.doesNotMatch((await box.ok("process in")).stderr, /whose copies count/);
  await box.ok("process in --out p");
  for (const command of ["query", "query p", "extract in"]) {
    assert.deepEqual((await box.ok(command)).rows.map(({ body }) => body), ["[deleted]"], command);
  }
  const { stderr } = await box.ok("process -q --data-dir other", exported("mine", "x"), exported("yours", "y"));
  assert.match(stderr, /some records of yours_comments are also in mine_comments, whose copies count/);
});

test("an extracted file that has a month's name is no month to extract either", async (box) => {
  await box.ok("extract", box.write("RC_2024-01.jsonl", jsonl(comments("a b"))), "--id a -o jsonl --out first");
  await box.ok("extract first/comments/RC_2024-01.jsonl --out second");
  assert.deepEqual(Object.keys(JSON.parse(box.read("second/_extraction.json")).inputs), [
    "comments/RC_2024-01_extract",
  ]);
});

test("an extraction follows a change in the input that holds the newer copies", async (box) => {
  box.write("in/RC_2024-01.jsonl", jsonl(comments("a b")));
  const extracted = async (newer) => {
    box.write("in/new_comments.jsonl", newer);
    await box.run("extract in --drop-deleted --out o");
    return await idsOf(box, "query o");
  };
  assert.equal(await extracted(jsonl(comments("a", { body: "[deleted]" }))), "b");
  assert.equal(await extracted(jsonl(comments("b", { body: "[deleted]" }))), "a");
  // The newer input is done, and its ids are still needed.
  box.write("in/RC_2024-01.jsonl", jsonl(comments("a b c")));
  assert.equal(await extracted(box.read("in/new_comments.jsonl")), "a c");
});

test("repeats are found a million rows apart, and copies among inputs of any size", async (box) => {
  box.write("RC_2024-01.zst", zstd(narrow(0, 1_900_000) + narrow(900_001, 900_011) + narrow(1_900_000, 3_300_000)));
  box.write("new_comments.zst", zstd(narrow(100_000, 3_250_000, ',"score":7')));
  await box.ok("process RC_2024-01.zst new_comments.zst");
  assert.equal(manifestOf(box, "data/work/months/comments/2024-01").repeats, 10);
  assert.equal((await box.ok("stats")).rows[0].records, 3_300_000);
  for (const command of ["query", "extract RC_2024-01.zst new_comments.zst"]) {
    assert.equal(await countOf(box, command), 3_300_000);
  }
});

test("copies are found among ids that follow each other, lie far apart or are odd, in any order", async (box) => {
  const spellings = [(n) => n.toString(36), (n) => `z${(n * 7919).toString(36)}`, (n) => `no-usual-id-${n}`];
  const ids = spellings.flatMap((spell) => Array.from({ length: 3000 }, (_, n) => spell(n)));
  const newest = new Map();
  for (const year of [2021, 2022, 2023]) {
    const [held] = await fc.sample(fc.shuffledSubarray(ids, { minLength: 5000, maxLength: 6000 }), {
      seed: year,
      numRuns: 1,
    });
    box.write(`in/comments_${year}-01-01.jsonl`, jsonl(held.map((id) => comment(id, { score: year }))));
    for (const id of held) newest.set(id, year);
  }
  await box.ok("process in --chunk-lines 700");
  const { rows } = await box.ok("query --fields id,score");
  assert.equal(rows.length, newest.size);
  assert.deepEqual(new Map(rows.map(({ id, score }) => [id, score])), newest);
});

test("a record without an id is no copy of another, even among the lowest ids", async (box) => {
  const write = (year, ids) =>
    duckdb(`COPY (SELECT unnest([${ids}]) AS id, 'x' AS body, ${year} AS score)
      TO '${box.path(box.write(`in/comments_${year}-01-01.parquet`, ""))}'`);
  await write(2021, "'0', NULL, '1', NULL, NULL, '2'");
  await write(2022, "NULL, '0', '2', NULL");
  const { rows } = await box.ok("query in --fields id,score");
  const years = Object.groupBy(rows, ({ score }) => score);
  assert.deepEqual(years[2021].map(({ id }) => id), [null, "1", null, null]);
  assert.deepEqual(years[2022].map(({ id }) => id), [null, "0", "2", null]);
});

test("an update leaves the older shards of a subreddit as they are, and equals a fresh fetch", async (box) => {
  using api = await ApiServer.start(box);
  const fetch = "sub test --kind comments -j 50 --chunk-lines 10 --before 2030";
  const unit = "subreddits/comments/test";
  const all = apiComments(48, 1_577_836_800, 2 * 86_400).map((record, index) => ({
    ...record,
    subreddit: index % 7 ? "Test" : "test",
  }));
  api.records.comments = all.slice(0, 41);
  await box.ok(fetch);
  const inode = (name) => Deno.statSync(box.path("data", unit, name)).ino;
  const before = ["002.parquet", "003.parquet"].map(inode);
  all[39].score = 9;
  api.records.comments = all;
  await box.ok(fetch);
  assert.deepEqual([inode("002.parquet") === before[0], inode("003.parquet") === before[1]], [true, false]);

  await box.ok(fetch, "--data-dir fresh");
  const contents = (store) => {
    const { shards, months, records } = manifestOf(box, `${store}/${unit}`);
    return [shards, months, records, JSON.parse(box.read(`${store}/${unit}/_subreddits.json`))];
  };
  assert.deepEqual(contents("data"), contents("fresh"));
});

test("a pattern that would never end is stopped, and named", async (box) => {
  await box.ok(
    "process",
    box.write("a_comments.jsonl", jsonl([comment("a", { body: `${"some words ".repeat(20)}!` })])),
  );
  const results = await Promise.all(
    ["query", "extract a_comments.jsonl"].map((command) => box.exits(2, command, ["--regex", "^(\\w+\\s?)+$"])),
  );
  for (const { stderr } of results) assert.match(stderr, /--regex: \^\(\\w\+\\s\?\)\+\$ takes too long/);
});
