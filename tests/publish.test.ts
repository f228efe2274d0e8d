import assert from "node:assert/strict";
import { parse as parseYaml } from "yaml";
import { corpus } from "../scripts/corpus.ts";
import { HubServer, pythonDownload } from "./support/hub-server.ts";
import { expectedRows } from "./support/oracle.ts";
import { assertSoundHistory, bring, dumpPath, hubRows, ledger, REPO } from "./support/publishing.ts";
import { duckdb } from "./support/readers.ts";
import { jsonl, PYTHON, test, zstd } from "./support/sandbox.ts";
import { NEEDS_ARIA2, seed } from "./support/swarm.ts";

const ONE = "publish 2031-01 --type comments --force";
const states = ({ rows }) => rows.map(({ month, type, state }) => `${month} ${type} ${state}`).sort();
const shardFiles = (box) => box.files("data").filter((name) => name.endsWith(".parquet"));

test("a dry run writes nothing to the Hub, and the real run reuses its work and then clears it", async (box) => {
  await using hub = await HubServer.start(box);
  const expected = bring(box, "comments", "2031-01", 250);
  const { rows: [dry] } = await box.ok(ONE, "--chunk-lines 100");
  assert.deepEqual([dry.state, dry.shards, dry.records], ["dry-run", 3, 250]);
  assert.ok(hub.requests.every(({ method }) => method === "GET"));
  assert.match((await box.ok(ONE, "--chunk-lines 100", { env: { HF_TOKEN: "" } })).stderr, /no token/);

  assert.match((await box.ok(ONE, "--chunk-lines 100 --commit")).stderr, /already converted/);
  assert.deepEqual(await hubRows(hub, "comments", "2031-01"), expected);
  const [{ year, month, shards, count, size_bytes, committed_at }] = ledger(hub);
  assert.deepEqual([year, month, shards, count, size_bytes], ["2031", "1", "3", "250", String(dry.bytes)]);
  assert.match(committed_at, /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
  assert.deepEqual(shardFiles(box), []);
  assert.ok(box.files("data/raw").includes("reddit/comments/RC_2031-01.zst"), "the user's dump stays");

  assert.deepEqual(states(await box.ok(ONE, "--commit --data-dir fresh")), ["2031-01 comments skipped"]);
  assert.equal(hub.repo(REPO).commits.length, 2);
});

test("publish downloads, then clears its own dumps unless --keep", async (box) => {
  await using hub = await HubServer.start(box);
  const months = ["2031-01", "2031-02", "2031-03"];
  const lines = (month) => [...corpus("comments", month, 50)];
  await using swarm = await seed(
    box,
    Object.fromEntries(months.map((month) => [dumpPath("comments", month), zstd(jsonl(lines(month)))])),
  );
  await box.ok("catalog add", [swarm.torrent]);
  await box.ok("pull 2031-02 --type comments");
  await box.ok("publish 2031-03 --commit --keep");
  const result = await box.ok("publish --from 2031-01 --to 2031-04 --commit");
  assert.deepEqual(states(result), [
    "2031-01 comments committed",
    "2031-02 comments committed",
    "2031-03 comments skipped",
  ]);
  for (const month of months) {
    assert.deepEqual(await hubRows(hub, "comments", month), expectedRows(lines(month), "comments"));
  }
  assert.deepEqual(
    box.files("data/raw").filter((name) => name.endsWith(".zst")),
    months.slice(1).map((month) => `reddit/${dumpPath("comments", month)}`),
  );
  assert.equal((await box.ok("query")).rows.length, 50);
}, NEEDS_ARIA2);

test("tokens, privacy and empty ranges fail before any work", async (box) => {
  await using hub = await HubServer.start(box);
  bring(box, "comments", "2031-01", 5);
  for (const [code, HF_TOKEN] of [[2, ""], [2, "secret"], [5, "hf_wrongsecret"], [5, hub.readToken]]) {
    assert.doesNotMatch((await box.exits(code, ONE, "--commit", { env: { HF_TOKEN } })).stderr, /secret/);
  }
  await box.exits(3, "publish --from 2040-01 --to 2040-02 --commit");
  await box.exits(5, ONE, "--commit --repo someone/else");
  hub.createRepo("tester/open", { private: false });
  assert.match((await box.exits(1, ONE, "--commit --private --repo tester/open")).stderr, /is public/);
  assert.deepEqual([shardFiles(box), hub.repo(REPO), hub.repo("tester/open").commits.length], [[], undefined, 1]);

  box.write(".cache/huggingface/token", `${hub.token}\n`);
  await box.ok(ONE, "--commit --private", { env: { HF_TOKEN: "" } });
  assert.equal(hub.repo(REPO).private, true);
});

test("a fragment of a known month is published only with --force, and a user's import stays", async (box) => {
  await using hub = await HubServer.start(box);
  bring(box, "comments", "2006-01", 100);
  await box.ok("process", box.write("RC_2006-02.jsonl", jsonl([...corpus("comments", "2006-02", 9)])));
  bring(box, "comments", "2005-12", 1000);
  const { stderr } = await box.exits(4, "publish 2005-12..2006-02 --type comments --commit --chunk-lines 1000");
  assert.match(stderr, /100 of the month's 3666 records/);
  assert.deepEqual(ledger(hub).map(({ month }) => month), ["12"]);
  await box.ok("publish 2006-01..2006-02 --type comments --commit --force");
  assert.deepEqual(ledger(hub).map(({ count }) => count), ["1000", "100", "9"]);
  assert.equal(shardFiles(box).length, 1);
});

test("a dataset that the Go tool began is continued, and the owner's text survives", async (box) => {
  await using hub = await HubServer.start(box);
  const header =
    "year,month,type,shards,count,size_bytes,zst_bytes,dur_download_s,dur_process_s,dur_commit_s,committed_at";
  const old = "2030,10,comments,1,7,3,9,1.5,2.25,3,2026-03-01T10:00:00Z";
  hub.createRepo(REPO, {
    files: {
      "stats.csv": `${header}\r\n${old}\r\n`,
      "data/comments/2030/10/000.parquet": "old",
      ...Object.fromEntries(
        Array.from(
          { length: 120 },
          (_, shard) => [`data/comments/2031/01/${String(shard).padStart(3, "0")}.parquet`, "left over"],
        ),
      ),
      "README.md":
        "---\nlicense: other # mine\nconfigs:\n- config_name: notes\n  data_files: notes.csv\n---\nMy own words, $& and all.\n",
    },
  });
  const expected = bring(box, "comments", "2031-01", 20);
  await box.ok(ONE, "--commit");
  hub.commitFiles(REPO, { "README.md": hub.text(REPO, "README.md").replace("<!-- arctic:start", "Above.\n\n$&") });
  bring(box, "submissions", "2031-01", 20);
  await box.ok("publish 2031-01 --force --commit");

  assert.deepEqual(await hubRows(hub, "comments", "2031-01"), expected);
  assert.ok(hub.text(REPO, "stats.csv").startsWith(`${header}\n${old}\n2031,1,comments,1,20,`));
  const [, yaml, page] = hub.text(REPO, "README.md").split(/^---$/m);
  assert.deepEqual(parseYaml(yaml).configs.map(({ config_name }) => config_name), ["comments", "submissions", "notes"]);
  assert.match(yaml, /license: other # mine/);
  assert.match(
    page,
    /Above\.\n.*\| comments \| 2030-10 \| 2031-01 \| 2 \| 27 .*\| 2030-11 to 2030-12 \|.*2031 ███.*My own words, \$& and all/s,
  );
  assert.equal(page.match(/## Coverage/g).length, 1);
  assertSoundHistory(hub);
});

test("a ledger that cannot be read is an error, never an empty one", async (box) => {
  await using hub = await HubServer.start(box);
  bring(box, "comments", "2031-01", 5);
  await box.ok(ONE, "--commit");
  const whole = hub.text(REPO, "stats.csv");
  for (const action of [{ status: 500 }, { status: 404 }, "cut"]) {
    hub.fault = ({ step, url }) => step === "resolve" && String(url).includes("stats.csv") ? action : undefined;
    await box.exits(1, ONE, "--commit --timeout 300ms");
  }
  hub.fault = () => {};
  for (const damaged of ["<html>", whole + "2031,13,comments,1,1,1,1,1,1,1,x\n", whole + "2031,2,comm"]) {
    hub.commitFiles(REPO, { "stats.csv": damaged });
    assert.match((await box.exits(1, ONE, "--commit")).stderr, /stats\.csv cannot be read/);
  }
  assert.equal(hub.requests.filter(({ step }) => step === "commit").length, 1);
});

test("two publishers on one repository both land", async (box) => {
  await using hub = await HubServer.start(box);
  const rows = [bring(box, "comments", "2031-01", 120, "a"), bring(box, "comments", "2031-02", 120, "b")];
  bring(box, "comments", "2031-03", 120, "a");
  const shared = bring(box, "comments", "2031-03", 120, "b");
  await Promise.all(
    [["a", "2031-01"], ["b", "2031-02"]].map(([data, month]) =>
      box.ok(`publish ${month},2031-03 --type comments --commit --force --chunk-lines 2 --data-dir ${data}`)
    ),
  );
  assert.deepEqual(await Promise.all(["01", "02", "03"].map((month) => hubRows(hub, "comments", `2031-${month}`))), [
    ...rows,
    shared,
  ]);
  assert.equal(ledger(hub).length, 3);
  assertSoundHistory(hub);
});

for (const transfer of ["basic", "multipart", "xet"]) {
  test(`what goes up by ${transfer} comes down with Python and reads in DuckDB`, async (box) => {
    await using hub = Object.assign(await HubServer.start(box), { transfer, partSize: 50_000 });
    const expected = bring(box, "submissions", "2031-01", 2000);
    await box.ok("publish 2031-01 --force --commit --chunk-lines 900");
    assert.ok(hub.requests.some(({ step }) => step === { basic: "put", multipart: "part", xet: "xorb" }[transfer]));
    const folder = await pythonDownload(box, hub, REPO);
    const [{ data_files: [{ path }] }] =
      parseYaml(Deno.readTextFileSync(`${folder}/README.md`).split("---")[1]).configs;
    assert.deepEqual(await duckdb(`FROM '${folder}/${path}'`), expected);
    assertSoundHistory(hub);
  }, { ignore: !PYTHON });
}
