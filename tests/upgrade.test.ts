// What released formats stored and published. Never regenerate these fixtures: they stand for what users have.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { assertNowhereIn, idsOf, JANUARY, useCases } from "./support/cases.ts";
import { HubServer } from "./support/hub-server.ts";
import { bring, ledger, REPO } from "./support/publishing.ts";
import { duckdb } from "./support/readers.ts";
import { test } from "./support/sandbox.ts";

const useFixture = (box, name) => cpSync(new URL(`fixtures/${name}`, import.meta.url), box.dir, { recursive: true });

async function hasDeltaPages(box) {
  const shards = `parquet_metadata('${box.path("data/**/*.parquet")}')`;
  return (await duckdb(`FROM ${shards} WHERE encodings LIKE '%DELTA%'`)).length > 0;
}

test("check --repair rewrites old shards in plain encodings, with the same rows", async (box) => {
  useFixture(box, "store-v1");
  assert.ok(await hasDeltaPages(box));
  assert.match((await box.ok("check")).stderr, /4 units have encodings .* check --repair/);
  assert.doesNotMatch((await box.ok("check --repair --deep")).stderr, /encodings/);
  assert.ok(!await hasDeltaPages(box));
  assert.equal((await box.ok("query")).stdout, box.read("query.jsonl"));
});

test("an old unit's repeats count once, and its forgotten names stay unsaid", async (box) => {
  useFixture(box, "store-v1-faults");
  for (const stage of ["as it was stored", "repaired"]) {
    const { rows } = await box.ok("query --fields id,body");
    assert.deepEqual(rows.map(({ id }) => id).sort(), ["c1", "c2", "m1"], stage);
    assert.equal(rows.find(({ id }) => id === "m1").body, "ask u/[deleted]", stage);
    assert.equal((await box.ok("stats --by type")).rows[0].records, 3, stage);
    await box.ok("check --repair");
  }
  await assertNowhereIn(box, "data", /zed_alice/i);
});

test("sql says no forgotten name from an old unit", async (box) => {
  useFixture(box, "store-v1-faults");
  await box.useDuckdb();
  assert.deepEqual((await box.ok("sql", ["SELECT body FROM comments WHERE id = 'm1'"])).rows, [
    { body: "ask u/[deleted]" },
  ]);
});

test("a file that 0.1.0 misread is converted once more, into the same unit", async (box) => {
  useFixture(box, "store-v1-faults");
  useCases(box, "exported_comments.jsonl");
  const store = "--data-dir misread";
  await box.ok("check --repair", store);
  assert.equal(await idsOf(box, "query", store), "c1 c2 c3");
  assert.doesNotMatch((await box.ok("process exported_comments.jsonl", store)).stderr, /already/);
  assert.match((await box.ok("process exported_comments.jsonl", store)).stderr, /already converted/);
  assert.deepEqual((await box.ok("query", store)).rows.map((row) => row.created_utc), Array(4).fill(JANUARY));
});

test("an indexed store of format 2 answers from its index", async (box) => {
  useFixture(box, "store-v2");
  assert.doesNotMatch((await box.ok("check --repair --deep")).stderr, /rewrote/);
  // Without the other shards, only a look-up can succeed.
  const remove = (shard) => Deno.removeSync(box.path(`data/work/months/comments/2031-01/${shard}.parquet`));
  remove("000");
  // Ids share their lists, and these share one with an id of the last shard.
  assert.equal(await idsOf(box, "query --id b1,b2"), "b1 b2");
  remove("002");
  const lookUps = [
    "r/b",
    "--author by_b",
    "--link-id pb",
    "--word ЁЖИКB",
    "--word extraordinaryb",
    "--contains narybone",
    "--word 猫",
  ];
  for (const lookUp of lookUps) assert.equal(await idsOf(box, "query", lookUp), "b1 b2", lookUp);
});

test("a month that 0.1.0 finished publishing is not uploaded again", async (box) => {
  await using hub = await HubServer.start(box);
  useFixture(box, "dataset-v1");
  const files = Object.fromEntries(box.files().map((name) => [name, Deno.readFileSync(box.path(name))]));
  hub.createRepo(REPO, { files });
  for (const month of ["2031-01", "2031-02"]) bring(box, "comments", month, 5);
  await box.ok("publish 2031-01..2031-02 --type comments --commit --force");
  const shard = "data/comments/2031/01/000.parquet";
  assert.deepEqual(new Uint8Array(hub.files(REPO).get(shard)), files[shard]);
  assert.deepEqual(ledger(hub).map(({ month }) => Number(month)), [1, 2]);
});
