// Dumps that are decoded while they download.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { corpus } from "../scripts/corpus.ts";
import { HubServer } from "./support/hub-server.ts";
import { NEEDS_LIBTORRENT } from "./support/libtorrent.ts";
import { CAN_MOUNT, onSmallDisk } from "./support/mounts.ts";
import { assertSoundHistory, ledger, REPO, shardsOf } from "./support/publishing.ts";
import { duckdb } from "./support/readers.ts";
import { jsonl, test, until, zstd } from "./support/sandbox.ts";
import { NEEDS_ARIA2, seed } from "./support/swarm.ts";

const MIB = 2 ** 20;
const NAME = "comments/RC_2031-01.zst";
const MONTH = "2031-01 --type comments";
const NEEDS_SMALL_DISK = { ignore: !CAN_MOUNT || NEEDS_LIBTORRENT.ignore };

/** Comments that hardly compress, so that few make a large dump. */
function bulky(bytes) {
  const records = [...corpus("comments", "2031-01", Math.ceil(bytes / 6000))].map((line, row) => ({
    ...JSON.parse(line),
    subreddit: row % 100 === 0 ? "rare" : "common",
    body: randomBytes(6000).toString("base64"),
  }));
  return { records, dump: zstd(jsonl(records)) };
}

async function offered(box, dump, options, ...peers) {
  const files = { "comments/RC_2030-12.zst": randomBytes(100_000), [NAME]: dump };
  const swarm = await seed(box, files, { seeders: peers.length ? 0 : 1, ...options });
  if (peers.length) await swarm.addLibtorrent(...peers);
  await box.ok("catalog add", [swarm.torrent]);
  return swarm;
}

const keptDumps = (box) => box.files("data/raw").filter((name) => /\.(zst|part)$/.test(name));
const shards = (box) => box.files("data").filter((name) => name.endsWith(".parquet"));

test("a dump five times the disk is filtered, with 16 MiB pieces and a peer that crawls", async (box) => {
  // It is longer than the window.
  const { records, dump } = bulky(170 * MIB);
  await using _swarm = await offered(box, dump, { pieceLength: 16 * MIB }, { bytesPerSecond: 2000 }, {});
  const { stderr } = await box.ok(`extract ${MONTH} --pull --subreddit rare --out data/study`, {
    wrap: onSmallDisk("data", dump.length / 5),
    env: { ARCTIC_MIN_FREE_GB: "0" },
  });
  assert.match(stderr, /^this downloads 1\d\d MB/);
  assert.match(stderr, /does not fit on the disk.*that dump starts over/);
  assert.deepEqual(
    (await box.ok("query data/study --fields id,body")).rows,
    records.filter(({ subreddit }) => subreddit === "rare").map(({ id, body }) => ({ id, body })),
  );
  assert.deepEqual(keptDumps(box), []);
}, NEEDS_SMALL_DISK);

test("a dump five times the disk is published, under the default settings", async (box) => {
  await using hub = await HubServer.start(box);
  const { records, dump } = bulky(100 * MIB);
  await using _swarm = await offered(box, dump, { pieceLength: 16 * MIB }, {});
  const { stderr } = await box.ok(`publish ${MONTH} --commit --force`, {
    wrap: onSmallDisk("data", dump.length / 5),
    env: { ARCTIC_MIN_FREE_GB: "0" },
  });
  assert.match(stderr, /does not fit on the disk/);
  assert.equal(ledger(hub)[0].count, String(records.length));
  for (const [path, bytes] of shardsOf(hub.files(REPO), "comments", "2031-01")) box.write(`got/${path}`, bytes);
  assert.deepEqual(
    await duckdb(`select id, right(body, 20) as body from '${box.path("got/data/*/*/*/*.parquet")}' order by id`),
    records.map(({ id, body }) => ({ id, body: body.slice(-20) })).sort((a, b) => a.id < b.id ? -1 : 1),
  );
  assertSoundHistory(hub);
}, NEEDS_SMALL_DISK);

test("pull --process converts as the dump comes, and after a kill fetches only the rest", async (box) => {
  const { records, dump } = bulky(24 * MIB);
  await using swarm = await offered(box, dump, { pieceLength: MIB }, { bytesPerSecond: 5 * MIB });
  const command = `pull ${MONTH} --process --chunk-lines 100`;
  const running = box.run(command);
  await until(() => shards(box).length > 1, "shards");
  running.kill();
  await running;
  assert.match(keptDumps(box).join(), /^[^,]*\.part$/);
  await box.exits(3, "query");

  await swarm.stopSeeders();
  await swarm.addLibtorrent({});
  assert.equal((await box.ok(command, { timeout: 20000 })).rows[0].records, records.length);
  assert.deepEqual((await box.ok("query --fields id")).rows, records.map(({ id }) => ({ id })));
  assert.ok(Buffer.from(Deno.readFileSync(box.path("data/raw/reddit", NAME))).equals(dump));
  assert.match((await box.ok("process --chunk-lines 100", `data/raw/reddit/${NAME}`)).stderr, /already converted/);
}, NEEDS_LIBTORRENT);

for (const end of ["cut", "wrong", "withheld"]) {
  test(`a stream whose end is ${end} commits nothing`, async (box) => {
    await using hub = await HubServer.start(box);
    const { dump } = bulky(MIB);
    const damagedAt = (place) =>
      Buffer.from(dump).fill(dump.at(place) ^ 1, dump.length + place, dump.length + place + 1);
    const listed = { cut: dump.subarray(0, -9), wrong: damagedAt(-1), withheld: dump }[end];
    await using _swarm = await offered(
      box,
      listed,
      end === "withheld" ? { serve: { [NAME]: damagedAt(-300_000) } } : {},
    );
    const jobs = [
      `pull ${MONTH} --process`,
      `extract ${MONTH} --pull --out study`,
      `publish ${MONTH} --commit --force`,
    ];
    for (const job of jobs) {
      const { stderr } = await box.exits(1, job, "--stall-timeout 2s");
      assert.match(stderr, end === "withheld" ? /fails its hash/ : /is truncated|damaged|checksum/);
      Deno.removeSync(box.path("data/raw/reddit"), { recursive: true });
    }
    await box.exits(3, "query");
    assert.deepEqual(box.files("study").filter((name) => name.endsWith(".parquet")), []);
    assert.deepEqual(ledger(hub), []);
  }, NEEDS_ARIA2);
}
