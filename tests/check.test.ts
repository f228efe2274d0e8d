import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { DatabaseSync } from "node:sqlite";
import { corpus } from "../scripts/corpus.ts";
import { bring } from "./support/publishing.ts";
import { jsonl, test } from "./support/sandbox.ts";

const MONTH = "data/work/months/comments/2006-01";
const problems = async (box, flags = "") => (await box.exits(1, `check${flags}`)).rows.map(({ problem }) => problem);

async function fill(box) {
  await box.ok(
    "process",
    box.write("RC_2006-01.jsonl", jsonl([...corpus("comments", "2006-01", 30)])),
    "--chunk-lines 10",
  );
}

test("a store of format 1 opens whole", async (box) => {
  // Never regenerate this fixture: it stands for what users have stored.
  cpSync(new URL("fixtures/store-v1", import.meta.url), box.dir, { recursive: true });
  assert.equal((await box.ok("query")).stdout, box.read("query.jsonl"));
  // Three records of 2020-09 are held by two units. The fixture's version counted them twice.
  assert.equal((await box.ok("stats")).stdout, box.read("stats.jsonl").replace('"records":6,', '"records":3,'));
  assert.match((await box.ok("check --deep")).stderr, /checked 4 units of 5 shards/);
  assert.deepEqual((await box.ok("forget --list")).rows, [{ kind: "author", value: "nobody_at_all" }]);
});

test("damaged shards are found, each with a remedy that works, and --repair deletes none", async (box) => {
  await fill(box);
  assert.match(
    (await box.ok("check")).stderr,
    /notice: 2006-01 comments has 30 records, and the published count is 3666/,
  );
  const shard = (name) => box.path(MONTH, name);
  Deno.writeFileSync(shard("000.parquet"), Deno.readFileSync(shard("000.parquet")).fill(0, 50, 60));
  await box.ok("check");
  Deno.truncateSync(shard("001.parquet"), 5);
  Deno.renameSync(shard("002.parquet"), shard("007.parquet"));
  const files = box.files("data");
  assert.match(
    (await problems(box, " --deep --repair")).join("\n"),
    /^007.parquet is not in the manifest\n000.parquet does not match its SHA-256\n001.parquet has 5 bytes, not \d+\n002.parquet is missing$/,
  );
  assert.deepEqual(box.files("data"), files);
  await box.ok((await box.run("check")).rows[0].remedy.replace("arctic ", ""));
  await box.ok("check --deep");
});

test("a damaged or newer manifest stops readers, and check says what to do", async (box) => {
  await fill(box);
  const manifest = box.read(`${MONTH}/_manifest.json`);
  box.write(`${MONTH}/_manifest.json`, manifest.slice(0, 99));
  assert.match((await box.exits(1, "query")).stderr, /damaged; arctic check/);
  assert.deepEqual(await problems(box, " --repair"), ["its manifest is damaged"]);
  box.write(`${MONTH}/_manifest.json`, manifest.replace('"format": 1', '"format": 3'));
  assert.match((await box.exits(1, "process RC_2006-01.jsonl --force")).stderr, /upgrade arctic/);
  Deno.removeSync(box.path(MONTH, "_manifest.json"));
  assert.deepEqual(await problems(box), ["its shards have no manifest"]);
});

test("--repair rebuilds a wrong, garbled or missing index, and clears leftovers", async (box) => {
  await fill(box);
  const index = box.path("data/index.db");
  const damages = [
    [/disagrees/, () => {
      using db = new DatabaseSync(index);
      db.exec("UPDATE subreddits SET records = 99");
    }],
    [/cannot be read/, () => box.write("data/index.db", "garbage".repeat(999))],
    [/missing/, () => Deno.removeSync(index)],
    [/interrupted/, () => box.write(`${MONTH}/../.arctic/2006-02.new/000.parquet`, "half")],
    [/interrupted/, () => Deno.renameSync(box.path(MONTH), box.path(MONTH, "../.arctic/2006-01.old"))],
  ];
  for (const [problem, damage] of damages) {
    damage();
    assert.match((await problems(box)).join(), problem);
    await box.ok("check --repair");
  }
  assert.equal((await box.ok("query")).rows.length, 30);
});

test("--deep decodes the dumps", async (box) => {
  bring(box, "comments", "2006-01", 30);
  bring(box, "comments", "2006-02", 30);
  Deno.truncateSync(box.path("data/raw/reddit/comments/RC_2006-02.zst"), 999);
  await box.ok("check");
  const { rows, stderr } = await box.exits(1, "check --deep");
  assert.match(stderr, /notice: RC_2006-01.zst has 30 records/);
  assert.deepEqual(rows.map(({ problem, remedy }) => [/truncated/.test(problem), remedy]), [[
    true,
    "arctic pull 2006-02 --type comments --force",
  ]]);
});
