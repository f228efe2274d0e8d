import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { HubServer, rateLimited } from "./support/hub-server.ts";
import { assertSoundHistory, bring, hubRows, ledger, REPO } from "./support/publishing.ts";
import { execute, jsonl, test, zstd } from "./support/sandbox.ts";

const PUBLISH = "publish 2031-01 --type comments --force --commit";
const count = (hub, wanted) => hub.requests.filter(({ step }) => step === wanted).length;

test("killed at every step, and resumed here or elsewhere with any settings, the dataset is the same", async (box) => {
  await using hub = await HubServer.start(box);
  const steps = [
    "create 1",
    "resolve 1",
    "tree 1",
    "preupload 1",
    "batch 1",
    "put 20",
    "commit 1",
    "landed 1",
    "put 55",
    "commit 2",
    "landed 2",
  ];
  for (const [round, point] of steps.entries()) {
    const [step, nth] = point.replace("landed", "commit").split(" ");
    const [repo, data] = [`tester/r${round}`, `d${round}`];
    const expected = bring(box, "comments", "2031-01", 120 + round, data);
    const before = count(hub, step);
    const running = box.run(PUBLISH, `--repo ${repo} --data-dir ${data} --chunk-lines 2`);
    hub.fault = async (request) => {
      if (request.step !== step || request.number !== before + Number(nth)) return;
      if (point.startsWith("landed")) return setTimeout(running.kill, 150) && "landThenStall";
      running.kill();
      await running;
      return "drop";
    };
    assert.equal((await running).code, 137, point);
    const next = round % 2 ? data : `${data}-fresh`;
    bring(box, "comments", "2031-01", 120 + round, next);
    await box.ok(PUBLISH, `--repo ${repo} --data-dir ${next} --chunk-lines ${[2, 7, 2][round % 3]}`);
    assert.deepEqual(await hubRows(hub, "comments", "2031-01", repo), expected, point);
    assert.deepEqual(box.files(next).filter((name) => name.endsWith(".parquet")), []);
    assertSoundHistory(hub, repo);
  }
});

test("a month of 700 shards goes up as it is converted, and resumes in the middle", async (box) => {
  await using hub = await HubServer.start(box);
  const expected = bring(box, "comments", "2031-01", 700);
  let mostOnDisk = 0;
  hub.fault = ({ step, number }) => {
    if (step !== "commit") return;
    mostOnDisk = Math.max(mostOnDisk, box.files("data").filter((name) => name.endsWith(".parquet")).length);
    if (number === 8) return { status: 403 };
  };
  await box.exits(5, PUBLISH, "--chunk-lines 1");
  assert.deepEqual(ledger(hub), []);
  const { complete, settings, source } = JSON.parse(hub.text(REPO, "arctic.json")).months["2031-01 comments"];
  assert.deepEqual([complete, settings.shardRows, source.name], [false, 1, "RC_2031-01.zst"]);
  await box.ok(PUBLISH, "--chunk-lines 1 --engine go");
  assert.deepEqual(await hubRows(hub, "comments", "2031-01"), expected);
  assert.deepEqual([count(hub, "put"), hub.repo(REPO).commits.length], [700, 15]);
  assert.ok(mostOnDisk <= 102, `${mostOnDisk} shards on disk`);
  assertSoundHistory(hub);
});

test("passing faults are ridden out, and a commit that landed unseen is not made twice", async (box) => {
  await using hub = await HubServer.start(box);
  const expected = bring(box, "comments", "2031-01", 60);
  const faults = {
    "whoami 1": "drop",
    "create 1": "landThenDrop",
    "preupload 1": rateLimited(1),
    "put 3": { status: 403 },
    "batch 2": { status: 502 },
    "commit 1": "landThenStall",
    "commit 2": { status: 409 },
    "commit 3": "landThenDrop",
  };
  hub.fault = ({ step, number }) => faults[`${step} ${number}`];
  await box.ok(PUBLISH, "--chunk-lines 1 --timeout 1s");
  assert.deepEqual(await hubRows(hub, "comments", "2031-01"), expected);
  assert.equal(hub.repo(REPO).commits.length, 3);
  assertSoundHistory(hub);
});

test("lasting faults give their exit codes, and leak no address or token", async (box) => {
  await using hub = await HubServer.start(box);
  bring(box, "comments", "2031-01", 5);
  const cases = [[1, "put", { status: 500 }], [1, "put", "drop"], [5, "batch", rateLimited(0)], [
    5,
    "commit",
    rateLimited(3600),
  ], [75, "commit", "stall"]];
  for (const [code, faulty, action] of cases) {
    hub.fault = ({ step }) => step === faulty ? action : undefined;
    const result = await box.run(PUBLISH, "--timeout 400ms -v");
    assert.equal(result.code, code, result.stderr);
    assert.doesNotMatch(result.stderr, new RegExp(`presignedsecret|${hub.token}`));
  }
  assert.deepEqual(hub.violations, []);
});

for (const [transfer, stalling] of [["basic", "put"], ["multipart", "part"], ["xet", "xorb"]]) {
  test(`a stalled ${transfer} upload is exit 75, and the documented loop finishes it`, async (box) => {
    await using hub = Object.assign(await HubServer.start(box), { transfer, partSize: 4000 });
    const expected = bring(box, "comments", "2031-01", 100);
    hub.fault = ({ step, number }) => step === stalling && number === 1 ? "stall" : undefined;
    const manual = Deno.readTextFileSync(new URL("../docs/publishing.md", import.meta.url));
    const loop = /```sh\n(until .*?)```/s.exec(manual)[1].replace(
      /--from \S+/,
      "--from 2031-01 --to 2031-01 --force --stall-timeout 1s",
    ).replace(/--repo \S+/, "");
    const script = `arctic() { ${box.launcher.join(" ")} "$@"; }; sleep() { echo retried; }; ${loop}`;
    const { code, stdout, stderr } = await execute(["bash", "-c", script], {
      clearEnv: true,
      env: box.env,
      timeout: 30_000,
    });
    assert.equal(code, 0, stderr);
    assert.match(stdout, /^retried\n.*"committed"/);
    assert.deepEqual(await hubRows(hub, "comments", "2031-01"), expected);
  });
}

test("one failed Xet request is sent again by itself, and a refusal is given in the Hub's words", async (box) => {
  await using hub = Object.assign(await HubServer.start(box), { transfer: "xet" });
  const expected = bring(box, "comments", "2031-01", 100);
  hub.fault = ({ step }) => step === "batch" ? { status: 403, body: { message: "Storage limit reached" } } : undefined;
  assert.match((await box.exits(5, PUBLISH)).stderr, /Storage limit reached/);

  hub.requests.length = 0;
  hub.fault = ({ step, number }) => step === "xorb" ? { 1: "drop", 2: { status: 503 } }[number] : undefined;
  await box.ok(PUBLISH, "--timeout 6s");
  assert.equal(hub.requests.filter(({ step }) => step === "batch").length, 1);
  assert.deepEqual(await hubRows(hub, "comments", "2031-01"), expected);
});

test("a slow but moving upload is no stall", async (box) => {
  await using hub = await HubServer.start(box);
  const records = Array.from({ length: 100 }, (_, id) => ({ id, body: randomBytes(400_000).toString("base64") }));
  box.write("data/raw/reddit/comments/RC_2031-01.zst", zstd(jsonl(records)));
  hub.fault = ({ step }) => step === "put" ? { bytesPerSecond: 10e6 } : undefined;
  await box.ok(PUBLISH, "--stall-timeout 2s");
  assert.ok(Number(ledger(hub)[0].size_bytes) > 40e6);
});

test("ARCTIC_MIN_FREE_GB stops a conversion", async (box) => {
  await using hub = await HubServer.start(box);
  bring(box, "comments", "2031-01", 5);
  assert.match(
    (await box.exits(1, PUBLISH, { env: { ARCTIC_MIN_FREE_GB: "9999999" } })).stderr,
    /too little disk.*ARCTIC_MIN_FREE_GB/,
  );
  assert.equal(count(hub, "commit"), 0);
});
