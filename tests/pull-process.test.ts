import assert from "node:assert/strict";
import { corpus } from "../scripts/corpus.ts";
import { loadCatalog } from "../src/sources/catalog/catalog.ts";
import { Downloads } from "../src/sources/torrent/downloads.ts";
import { claimRoom, freeBytes } from "../src/store/disk.ts";
import { jsonl, test, zstd } from "./support/sandbox.ts";
import { NEEDS_ARIA2, seed } from "./support/swarm.ts";

const dump = (type, month, rows) => zstd(jsonl([...corpus(type, month, rows)]));
const summary = ({ rows }) => rows.map((row) => `${row.month} ${row.type} ${row.state} ${row.records}`).sort();

test("pull --process imports, skips what is done, and does not trust a fragment", async (box) => {
  await using swarm = await seed(box, {
    "RC_2020-01.zst": dump("comments", "2020-01", 300),
    "RS_2020-01.zst": dump("submissions", "2020-01", 200),
    "RC_2020-02.zst": dump("comments", "2020-02", 100),
    "RS_2020-02.zst": "this is no zstd",
  });
  await box.ok("catalog add", [swarm.torrent]);
  await box.ok("process", box.write("RC_2020-01.zst", dump("comments", "2020-01", 5)));

  const first = await box.exits(4, "pull 2020-01..2020-02 --process");
  assert.match(first.stderr, /^2020-02 submissions: /m);
  assert.deepEqual(summary(first), [
    "2020-01 comments downloaded 300",
    "2020-01 submissions downloaded 200",
    "2020-02 comments downloaded 100",
  ]);
  assert.deepEqual((await box.ok("stats --by type")).rows.map(({ records }) => records), [400, 200]);

  await swarm.stopSeeders();
  Deno.removeSync(box.path("data/raw/reddit/comments/RC_2020-01.zst"));
  assert.deepEqual(summary(await box.ok("pull 2020-01 --process")), [
    "2020-01 comments imported 300",
    "2020-01 submissions imported 200",
  ]);
  const wider = await box.ok("pull 2020-01 --type posts --process --with permalink");
  assert.deepEqual(summary(wider), ["2020-01 submissions present 200"]);
}, NEEDS_ARIA2);

test("a job discards only the dumps that it downloaded", async (box) => {
  const months = ["2020-01", "2020-02", "2020-03"];
  const files = Object.fromEntries(months.map((month) => [`RC_${month}.zst`, dump("comments", month, 50)]));
  await using swarm = await seed(box, { ...files, "subreddits/AskFoo_comments.zst": "foo" });
  await box.ok("catalog add", [swarm.torrent]);
  const directories = { data: box.path("data"), raw: box.path("data/raw") };
  const downloads = new Downloads(await loadCatalog(directories), {
    directories,
    trackers: [],
    dhtRouters: [],
    torrentUrl: box.env.ARCTIC_TORRENT_URL,
    stallMs: 10_000,
    timeoutMs: 10_000,
    maxDownloads: 2,
    minFreeBytes: 0,
    startMeter: () => ({ [Symbol.dispose]() {} }),
  });
  await using _closing = downloads;
  box.write("data/raw/reddit/comments/RC_2020-03.zst", files["RC_2020-03.zst"]);
  const got = await Promise.all(months.map((month) => downloads.month("comments", month, "publish")));
  assert.deepEqual(got.map(({ state }) => state), ["downloaded", "downloaded", "verified"]);
  assert.equal(Deno.readTextFileSync((await downloads.subreddit("askfoo", "comments")).path), "foo");

  const held = () => box.files("data/raw/reddit/comments").filter((name) => name.startsWith("RC_"));
  await box.ok("pull 2020-02 --type comments");
  for (const month of months) await downloads.discard("comments", month, "extract");
  assert.equal(held().length, 3);
  for (const month of months) await downloads.discard("comments", month, "publish");
  assert.deepEqual(held(), ["RC_2020-02.zst", "RC_2020-03.zst"]);
}, { ...NEEDS_ARIA2, sanitizeOps: false, sanitizeResources: false });

test("running downloads count against the free disk", (box) => {
  const most = freeBytes(box.dir) * 0.7;
  {
    using _first = claimRoom(box.dir, () => most, 0);
    assert.throws(() => claimRoom(box.dir, () => most, 0), /goes to other downloads/);
  }
  using _second = claimRoom(box.dir, () => most, 0);
});
