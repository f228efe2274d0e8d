// Peers and trackers as a real swarm has them.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { randomBytes } from "node:crypto";
import { listen } from "./support/hub-http.ts";
import { NEEDS_LIBTORRENT } from "./support/libtorrent.ts";
import { test, until } from "./support/sandbox.ts";
import { makeTorrent, NEEDS_ARIA2, seed } from "./support/swarm.ts";

const NAME = "comments/RC_2031-01.zst";
const PULL = "pull 2031-01 --type comments --stall-timeout 20s";
const PIECE = 256 * 1024;
const DUMP = randomBytes(24 * PIECE + 5);
const FILES = { "comments/RC_2030-12.zst": randomBytes(3 * PIECE + 7), [NAME]: DUMP };

async function emptySwarm(box, options) {
  const swarm = await seed(box, FILES, { seeders: 0, pieceLength: PIECE, ...options });
  await box.ok("catalog add", [swarm.torrent]);
  return swarm;
}

const assertPulled = (box) => assert.ok(Buffer.from(Deno.readFileSync(box.path("data/raw/reddit", NAME))).equals(DUMP));

test("one good seeder is enough among peers that choke, lie, crawl and leave", async (box) => {
  await using swarm = await emptySwarm(box);
  const lies = { [NAME]: randomBytes(DUMP.length) };
  await swarm.addLibtorrent(...Array(8).fill({ chokes: true }), { serve: lies }, { bytesPerSecond: 500 });
  const leaving = await swarm.addLibtorrent({ bytesPerSecond: 300_000 });
  await swarm.addLibtorrent({ bytesPerSecond: 1_500_000 });
  const pulling = box.ok(PULL);
  await until(() => box.files("data/raw").some((name) => Deno.statSync(box.path("data/raw", name)).size > PIECE));
  await leaving.stop();
  await pulling;
  assertPulled(box);
}, NEEDS_LIBTORRENT);

test("peers that all choke are a stall, with the reason", async (box) => {
  await using swarm = await emptySwarm(box, { pieceLength: 16384 });
  await swarm.addLibtorrent({ chokes: true }, { chokes: true });
  const { stderr } = await box.exits(1, PULL, "--stall-timeout 2s");
  assert.match(stderr, /no progress for 2s: no peer sends the \d+ missing pieces/);
}, NEEDS_LIBTORRENT);

/** The first large write waits until the peers have sent nothing for a second, and says how much they sent. */
const STUCK_DISK = `if (self.name === "command") {
  const { Socket } = await import("node:net");
  const { push } = Socket.prototype;
  const { write } = Deno.FsFile.prototype;
  let received = 0;
  let quiet;
  Socket.prototype.push = function (bytes) {
    received += bytes?.length ?? 0;
    return push.call(this, bytes);
  };
  const untilQuiet = async () => {
    for (let before; before !== received; await new Promise((resolve) => setTimeout(resolve, 1000))) before = received;
    console.error("received " + received);
  };
  Deno.FsFile.prototype.write = async function (bytes) {
    if (bytes.length > 2 ** 20) await (quiet ??= untilQuiet());
    return write.call(this, bytes);
  };
}`;

test("a disk that stands still holds the peers back, and the download then goes on", async (box) => {
  const dump = Buffer.alloc(128 * 2 ** 20, randomBytes(1009));
  await using swarm = await seed(box, { [NAME]: dump }, { seeders: 0, pieceLength: 4 * 2 ** 20 });
  await swarm.addLibtorrent({});
  await box.ok("catalog add", [swarm.torrent]);
  box.usePrelude(STUCK_DISK);
  const { stderr } = await box.ok(PULL);
  const receivedMib = Number(/received (\d+)/.exec(stderr)[1]) / 2 ** 20;
  assert.ok(receivedMib >= 4 && receivedMib < 110, `${receivedMib} MiB`);
  assert.ok(dump.equals(Deno.readFileSync(box.path("data/raw/reddit", NAME))));
}, NEEDS_LIBTORRENT);

test("a seeder without encryption is reached, for the metadata too", async (box) => {
  await using swarm = await seed(box, FILES, { seeders: 0, pieceLength: PIECE });
  await swarm.addLibtorrent({ plain: true });
  await box.ok("catalog add", [swarm.magnet]);
  await box.ok(PULL);
  assertPulled(box);
}, NEEDS_LIBTORRENT);

test("a tracker that cuts its reply short or talks nonsense does not end a download", async (box) => {
  await using swarm = await seed(box, FILES, { pieceLength: PIECE, flags: ["--max-upload-limit=4M"] });
  const asked = new Set();
  const broken = await listen(({ url }, response) => {
    const kind = url.split(/[/?]/)[1];
    asked.add(kind);
    if (kind === "nonsense") return response.end("d8:intervali60e5:peersli1ei2eee");
    response.writeHead(200, { "Content-Length": 1000 });
    response.write("d8:interval", () => response.destroy());
  });
  await using _closing = { [Symbol.asyncDispose]: broken.close };
  const trackers = [`${broken.url}/cut`, `${broken.url}/nonsense`, swarm.tracker.url].map((url) => [url]);
  box.write("three.torrent", makeTorrent(FILES, { pieceLength: PIECE, "announce-list": trackers }).bytes);
  await box.ok("catalog add three.torrent");
  await box.ok(PULL);
  assertPulled(box);
  assert.deepEqual(asked, new Set(["cut", "nonsense"]));
}, NEEDS_ARIA2);

test("where no peer can be reached, a long job stops after a few dumps", async (box) => {
  await using swarms = new AsyncDisposableStack();
  const all = [];
  for (let month = 1; month <= 9; month++) {
    all.push(swarms.use(await seed(box, { [`RC_2031-0${month}.zst`]: randomBytes(100) }, { seeders: 0 })));
    await box.ok("catalog add", [all.at(-1).torrent]);
  }
  const { stderr } = await box.exits(1, "pull 2031-01..2031-09 --type comments -j 1 --stall-timeout 500ms");
  assert.match(stderr, /2031-09 comments: not tried, .*is BitTorrent blocked/);
  assert.deepEqual(all.map(({ tracker }) => tracker.announces > 0), [...Array(4).fill(true), ...Array(5).fill(false)]);
});
