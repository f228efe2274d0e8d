import assert from "node:assert/strict";
import { ApiServer, comments } from "./support/api-server.ts";
import { HubServer } from "./support/hub-server.ts";
import { assertSoundHistory, bring, hubRows, REPO } from "./support/publishing.ts";
import { readFolder } from "./support/readers.ts";
import { jsonl, test } from "./support/sandbox.ts";

const ids = (rows) => rows.map(({ id }) => id);

test("forget rewrites the store, and every later command applies the list", async (box) => {
  using api = await ApiServer.start(box);
  box.write(
    "in/RC_2020-01.jsonl",
    jsonl([
      { id: "a", author: "Gone" },
      { id: "b", author: "x" },
      { id: "c", author: "x" },
      '{"author":"gone"',
      "junk",
    ]),
  );
  box.write("in/RS_2020-01.jsonl", jsonl([{ id: "b", author: "x", title: "same id" }]));
  await box.ok("process in --chunk-lines 1");
  await box.ok("process in --out before");
  await box.exits(3, "forget --list");
  for (const line of ["forget", "forget --id b", "forget --author [deleted]"]) await box.exits(2, line);

  box.write("data/work/publishing/comments/.arctic/2020-02.new/000.parquet", "left by a killed publish");
  const { rows, stderr } = await box.ok("forget --author u/GONE --id t1_b");
  assert.deepEqual(rows, [{ name: "2020-01", type: "comments", removed: 2 }]);
  assert.match(stderr, /raw dumps.*Hub's history/);
  assert.deepEqual(box.files("data/work/publishing"), []);
  const month = "data/work/months/comments/2020-01";
  assert.deepEqual(ids(await readFolder(box.path(month))), ["c"]);
  assert.match(box.read(`${month}/_skipped.jsonl`), /^\{"line":4,[^\n]*"text":""\}\n.*junk/);
  assert.deepEqual((await box.ok("forget --list")).rows.map(({ value }) => value), ["gone", "t1_b"]);
  for (const command of ["query", "query before", "extract in"]) {
    assert.deepEqual(ids((await box.ok(command)).rows), ["c", "b"]);
  }

  const rewritten = box.read(`${month}/_manifest.json`);
  await box.ok("process in --chunk-lines 1 --force");
  assert.deepEqual(JSON.parse(box.read(`${month}/_manifest.json`)), JSON.parse(rewritten));
  api.records.comments = [...comments(2, 1_600_000_000, 1, { author: "Gone" }), ...comments(1, 1_600_000_009)];
  assert.equal((await box.ok("sub test --kind comments -j 50")).rows[0].records, 1);
});

test("publish replaces stale months without local shards, and refuses a machine without the list", async (box) => {
  await using hub = await HubServer.start(box);
  const publish = "publish 2031-01..2031-02 --type comments --force --commit --chunk-lines 40";
  const [first, second] = ["2031-01", "2031-02"].map((month) => bring(box, "comments", month, 100));
  await box.ok(publish);
  const { id } = first[50];
  await box.ok(`forget --id t1_${id} --author nobody_here`);
  const older = box.read("data/forget.json");
  await box.ok(publish);
  assert.deepEqual(await hubRows(hub, "comments", "2031-01"), first.filter((row) => row.id !== id));
  assert.deepEqual(await hubRows(hub, "comments", "2031-02"), second);
  assert.equal(hub.requests.filter(({ step }) => step === "put").length, 6 + 2);
  assert.doesNotMatch(hub.text(REPO, "arctic.json"), new RegExp(`${id}|nobody_here`));
  assert.ok((await box.ok(publish)).rows.every(({ state }) => state === "skipped"));

  assert.match((await box.exits(1, publish, "--data-dir other")).stderr, /removal list that this machine lacks/);
  box.write("other/forget.json", older);
  await box.ok(publish, "--data-dir other");
  await box.ok("forget --author another");
  await box.ok(publish);
  await box.exits(1, publish, "--data-dir other");
  assertSoundHistory(hub);
});
