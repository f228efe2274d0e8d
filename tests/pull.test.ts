import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { test, until } from "./support/sandbox.ts";
import { makeTorrent, NEEDS_ARIA2, seed, serveFiles } from "./support/swarm.ts";

const PIECE = 32768;
const RAW = "data/raw/reddit";
const JANUARY = `${RAW}/comments/RC_2031-01.zst`;
const PULL_JANUARY = "pull 2031-01 --type comments";
const bytesOf = (box, path) => Buffer.from(Deno.readFileSync(box.path(path)));
const holds = (box, path, content) => assert.ok(bytesOf(box, path).equals(content), `${path} has other bytes`);
const parts = (box) => box.files(RAW).filter((name) => name.endsWith(".part")).map((name) => `${RAW}/${name}`);
const dumps = (box) => box.files(RAW).filter((name) => !name.includes(".arctic"));
const flipped = (content, at) => Buffer.from(content).fill(content[at] ^ 1, at, at + 1);

/** January's comments share their first and last pieces with other files. */
function bundle(size = 10 * PIECE) {
  const january = randomBytes(size);
  return {
    january,
    files: {
      "comments/RC_2030-12.zst": randomBytes(PIECE + 1000),
      "comments/RC_2031-01.zst": january,
      "comments/RC_2031-02.zst": randomBytes(700),
      "submissions/RS_2031-01.zst": randomBytes(3 * PIECE + 5),
    },
  };
}

async function added(box, files, options) {
  const swarm = await seed(box, files, options);
  await box.ok("catalog add", [swarm.torrent]);
  return swarm;
}

/** A site that lists `rows`, each a month cell and an info hash. */
async function listed(box, rows, routes) {
  const table = rows.map(([months, hash]) => `| ${months} | https://academictorrents.com/details/${hash} |\n`);
  const site = serveFiles({ "/list": `| months | zst |\n|-|-|\n${table.join("")}`, ...routes });
  Object.assign(box.env, { ARCTIC_CATALOG_URL: `${site.url}/list`, ARCTIC_TORRENT_URL: site.url });
  await box.ok("catalog refresh");
  return site;
}

test("pull takes just the wanted files, and a second run needs no peer", async (box) => {
  const { files, january } = bundle();
  await using swarm = await added(box, files);
  const [row] = (await box.ok(PULL_JANUARY)).rows;
  assert.deepEqual([row.state, row.bytes, row.info_hash], ["downloaded", january.length, swarm.infoHash]);
  assert.deepEqual(box.files(RAW), ["comments/.arctic/RC_2031-01.zst.json", "comments/RC_2031-01.zst"]);

  // One at a time, so that a file needs a piece that the one before it has had.
  const { stderr } = await box.ok("pull 2030-12..2031-03 -j 1");
  assert.match(stderr, /2031-03 comments: not published/);
  for (const [path, content] of Object.entries(files)) holds(box, `${RAW}/${path}`, content);

  const { announces } = swarm.tracker;
  assert.deepEqual((await box.ok("pull 2031-01")).rows.map(({ state }) => state), ["present", "present"]);
  assert.equal(swarm.tracker.announces, announces);
}, NEEDS_ARIA2);

test("a magnet link and a UDP tracker serve two processes that share a raw directory", async (box) => {
  const { files } = bundle();
  await using swarm = await seed(box, files, { udp: true });
  await box.ok("catalog add", [swarm.magnet]);
  const runs = await Promise.all([1, 2].map(() => box.ok("pull --from 2030-12 -j 4")));
  assert.equal(runs.flatMap(({ rows }) => rows).filter(({ state }) => state === "downloaded").length, 4);
  for (const [path, content] of Object.entries(files)) holds(box, `${RAW}/${path}`, content);
}, NEEDS_ARIA2);

test("pull resumes after kill -9, keeps its good pieces and repairs a damaged one", async (box) => {
  const january = randomBytes(64 * PIECE);
  const path = "RC_2031-01.zst";
  await using swarm = await added(box, { [path]: january }, { flags: ["--max-upload-limit=300K"] });
  const running = box.run(PULL_JANUARY);
  const start = january.subarray(0, 4 * PIECE);
  await until(() => parts(box).some((part) => bytesOf(box, part).subarray(0, start.length).equals(start)));
  running.kill();
  await running;
  assert.deepEqual(dumps(box), []);

  const [part] = parts(box);
  box.write(part, flipped(bytesOf(box, part), PIECE + 9));
  // This seeder cannot supply the first piece, so the run succeeds only by keeping it.
  await swarm.stopSeeders();
  await swarm.addSeeder({ serve: { [path]: flipped(january, 0) } });
  await box.ok(PULL_JANUARY, "--stall-timeout 10");
  holds(box, JANUARY, january);
  assert.deepEqual(parts(box), []);
}, NEEDS_ARIA2);

test("a corrupt piece fails its own file only, and another seeder makes up for it", async (box) => {
  const { files, january } = bundle();
  await using swarm = await added(box, files, { serve: { "comments/RC_2031-01.zst": flipped(january, 5 * PIECE) } });
  const { stderr } = await box.exits(4, "pull 2031-01 -j 2 --stall-timeout 2.5");
  assert.match(stderr, /2031-01 comments: no progress for 2.5s: the peers send a piece that fails its hash/);
  assert.deepEqual(dumps(box), ["submissions/RS_2031-01.zst"]);
  await swarm.addSeeder();
  await box.ok(PULL_JANUARY, "--stall-timeout 20");
  holds(box, JANUARY, january);
}, NEEDS_ARIA2);

test("a seeder that leaves is a stall, with the reason", async (box) => {
  await using swarm = await added(box, bundle(100 * PIECE).files, { flags: ["--max-upload-limit=200K"] });
  const running = box.exits(1, PULL_JANUARY, "--stall-timeout 2.5");
  await until(() => parts(box).some((part) => bytesOf(box, part).length > 0));
  await swarm.stopSeeders();
  assert.match((await running).stderr, /no progress for 2.5s: no peers/);
  assert.deepEqual([dumps(box).length, parts(box).length], [0, 1]);
}, NEEDS_ARIA2);

test("a dump that the user brought is verified, and replaced only with --force", async (box) => {
  const { files, january } = bundle();
  await using swarm = await added(box, files);
  // Too short, wrong in a piece of its own, and wrong in a shared piece.
  for (const wrong of [january.subarray(0, 99), flipped(january, 3 * PIECE), flipped(january, 0)]) {
    box.write(JANUARY, wrong);
    assert.match((await box.exits(1, PULL_JANUARY)).stderr, /differs from the torrent's .* --force/);
    holds(box, JANUARY, wrong);
  }
  assert.equal((await box.ok(PULL_JANUARY, "--force")).rows[0].state, "downloaded");
  holds(box, JANUARY, january);

  box.write(JANUARY, january);
  assert.equal((await box.ok(PULL_JANUARY)).rows[0].state, "verified");

  // With its neighbours at hand, no peer is needed.
  await swarm.stopSeeders();
  box.write(JANUARY, january);
  assert.match((await box.exits(1, PULL_JANUARY, "--stall-timeout 0.3")).stderr, /cannot verify/);
  for (const [path, content] of Object.entries(files)) box.write(`${RAW}/${path}`, content);
  assert.equal((await box.ok(PULL_JANUARY)).rows[0].state, "verified");
}, NEEDS_ARIA2);

test("a listed month falls back to the bundle, and to peers for its metadata", async (box) => {
  const { files, january } = bundle();
  await using strangers = serveFiles();
  const monthly = makeTorrent({ "RC_2031-01.zst": randomBytes(5 * PIECE) }, {
    announce: `${strangers.url}/announce`,
    "url-list": [`${strangers.url}/seed/`],
  });
  await using swarm = await seed(box, files);
  await using _site = await listed(box, [["2030-12 - 2031-02", swarm.infoHash], ["2031-01", monthly.infoHash]], {
    [`/${monthly.infoHash}.torrent`]: monthly.bytes,
    // Metadata of another torrent is not believed.
    [`/${swarm.infoHash}.torrent`]: monthly.bytes,
  });
  const { rows, stderr } = await box.ok(PULL_JANUARY, "--stall-timeout 3", {
    env: { ARCTIC_TRACKERS: swarm.tracker.url },
  });
  assert.match(stderr, /no peers; trying torrent[^]*is another torrent; asking peers/);
  assert.equal(rows[0].info_hash, swarm.infoHash);
  holds(box, JANUARY, january);
  assert.deepEqual(strangers.requests, []);
}, NEEDS_ARIA2);

test("names in a torrent never lead out of the raw directory", async (box) => {
  const content = randomBytes(100);
  await using web = serveFiles({ "*": content });
  const { bytes } = makeTorrent({ "../../../../RC_2031-01.zst": content }, { name: "..", "url-list": [`${web.url}/`] });
  await box.ok("catalog add", box.write("sly.torrent", bytes));
  await box.ok(PULL_JANUARY, "--stall-timeout 10");
  assert.deepEqual(box.files().filter((path) => path.endsWith(".zst")), [JANUARY]);
  holds(box, JANUARY, content);
});

test("pull's exit codes tell a refusal, a full disk, no data and bad usage apart", async (box) => {
  await using swarm = await added(box, bundle().files, { seeders: 0 });
  await using site = serveFiles({ "*": 403 });
  const says = async (pattern, ...args) => assert.match((await box.exits(...args)).stderr, pattern);
  const full = { env: { ARCTIC_MIN_FREE_GB: "1e9" } };
  await Promise.all([
    says(/answered 403/, 5, "pull 2010-01", { env: { ARCTIC_TORRENT_URL: site.url } }),
    says(/cannot fetch/, 1, "pull 2010-02"),
    says(/too little disk.*ARCTIC_MIN_FREE_GB/, 1, PULL_JANUARY, full),
    says(/whole archive: roughly [\d.]+ TB[^]*too little disk/, 1, "pull", { ...full }),
    says(/not published/, 3, "pull 2005-07 --type comments"),
    says(/no month of that range/, 3, "pull --from 2040-01"),
    says(/reversed/, 2, "pull 2011-01..2010-01"),
    says(/--with needs --process/, 2, "pull 2010-01 --with edited"),
    says(/ARCTIC_DHT/, 2, "pull 2010-01", { env: { ARCTIC_DHT: "127.0.0.1" } }),
  ]);
  swarm.tracker.status = 403;
  await says(/no peers \(tracker: .*403/, 5, PULL_JANUARY, "--stall-timeout 1");
  assert.deepEqual(box.files(RAW), []);
});
