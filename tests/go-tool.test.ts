// What the Go tool's users type.

import assert from "node:assert/strict";
import { comments, idsOf } from "./support/cases.ts";
import { HubServer } from "./support/hub-server.ts";
import { assertSoundHistory, bring, dumpPath, REPO } from "./support/publishing.ts";
import { jsonl, test, zstd } from "./support/sandbox.ts";
import { NEEDS_ARIA2, seed, serveFiles } from "./support/swarm.ts";

test("its spellings of formats, types and commands work", async (box) => {
  box.write("in/a_comments.jsonl", jsonl(comments("c")));
  box.write("in/a_posts.jsonl", jsonl([{ id: "p", title: "t" }]));
  await box.ok("process in --type all");
  const kinds = { all: "c p", c: "c", comment: "c", s: "p", submission: "p" };
  for (const [kind, ids] of Object.entries(kinds)) assert.equal(await idsOf(box, "query -o auto --kind", kind), ids);
  assert.equal((await box.ok("completion bash")).stdout, (await box.ok("completions bash")).stdout);
  await box.ok("extract in -o auto --out o");
  assert.equal(await idsOf(box, "query o"), "c p");
});

test("its variables set the budget and the detail, and a flag beats them", async (box) => {
  const counts = async (flags, env) => {
    const { rows: [info] } = await box.ok(`info${flags}`, { env });
    return [info.max_downloads, info.max_process, info.max_convert_workers];
  };
  const env = { ARCTIC_MAX_DOWNLOADS: "5", ARCTIC_MAX_PROCESS: "6", ARCTIC_MAX_CONVERT: "7" };
  assert.deepEqual(await counts("", env), [5, 6, 7]);
  assert.deepEqual(await counts("", { ...env, ARCTIC_MAX_DECODES: "3" }), [5, 3, 7]);
  assert.deepEqual(await counts(" -j 2", env), [2, 2, 2]);
  const showsStack = async (ARCTIC_VERBOSE) =>
    /\n\s+at /.test((await box.run("process RC_gone.zst", { env: { ARCTIC_VERBOSE } })).stderr);
  assert.deepEqual([await showsStack("1"), await showsStack("0")], [true, false]);
});

test("--commit-every is the shards in a commit, and the repo root is where they wait", async (box) => {
  await using hub = await HubServer.start(box);
  const publish = async (month, flags, env) => {
    bring(box, "comments", month, 60);
    const before = hub.repo(REPO)?.commits.length ?? 1;
    await box.ok(`publish ${month} --type comments --commit --force --chunk-lines 1`, flags, { env });
    return hub.repo(REPO).commits.length - before;
  };
  assert.equal(await publish("2031-01", "--commit-every 20 --repo-root by-flag", { ARCTIC_COMMIT_EVERY: "1" }), 3);
  assert.equal(
    await publish("2031-02", "-q", { ARCTIC_COMMIT_EVERY: "30", ARCTIC_REPO_ROOT: box.path("by-variable") }),
    2,
  );
  assert.equal(await publish("2031-03", "--commit-every 0 --repo-root by-flag", {}), 1);
  for (const root of ["by-flag", "by-variable"]) assert.ok(Deno.statSync(box.path(root, "comments")).isDirectory);
  assert.throws(() => Deno.statSync(box.path("data/work/publishing")));
  assertSoundHistory(hub);
});

test("catalog refresh --dry-run keeps nothing", async (box) => {
  await using site = serveFiles({
    "*": `| Release | zst |\n| --- | --- |\n| 2026-11 | [link](https://academictorrents.com/details/${
      "a".repeat(40)
    }) |\n`,
  });
  box.env.ARCTIC_CATALOG_URL = site.url;
  for (const flags of ["--dry-run", "--dry-run", "-q"]) {
    assert.deepEqual(box.files("data"), []);
    assert.deepEqual((await box.ok("catalog refresh", flags)).rows.map(({ month, state }) => [month, state]), [[
      "2026-11",
      "new",
    ]]);
  }
});

test("under the download floor, a month waits for the one before", async (box) => {
  const dumps = ["2031-01", "2031-02"].map((month) => [dumpPath("comments", month), zstd(jsonl(comments(month)))]);
  await using swarm = await seed(box, Object.fromEntries(dumps));
  await box.ok("catalog add", [swarm.torrent]);
  const waits = async (ARCTIC_DOWNLOAD_FLOOR_GB) => {
    const { rows, stderr } = await box.ok("extract 2031-01..2031-02 --pull --type comments -j 2", {
      env: { ARCTIC_DOWNLOAD_FLOOR_GB },
    });
    assert.equal(rows.length, 2);
    return /waiting for an earlier month/.test(stderr);
  };
  assert.deepEqual([await waits("9999999"), await waits("0")], [true, false]);
}, NEEDS_ARIA2);
