// Real torrents on loopback, seeded by aria2c.
//
//     await using swarm = await seed(box, { "comments/RC_2020-01.zst": bytes });
//     await box.ok("catalog add", [swarm.torrent]);

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import { join } from "node:path";
import bencode from "bencode";
import { startLibtorrent } from "./libtorrent.ts";
import { execute, hasProgram, until } from "./sandbox.ts";
import { Tracker } from "./tracker.ts";

/** The options of a test that seeds. */
export const NEEDS_ARIA2 = { ignore: !hasProgram("aria2c") };

export const ARIA2 = [
  "aria2c",
  "--no-conf",
  "--quiet",
  "--enable-dht=false",
  "--enable-dht6=false",
  "--bt-enable-lpd=false",
  "--enable-peer-exchange=false",
  "--disable-ipv6",
  "--interface=127.0.0.1",
  "--listen-port=20000-32000",
];

const sha1 = (bytes) => createHash("sha1").update(bytes).digest();

/** `files` maps paths to contents. `extra` adds to the top-level dictionary. */
export function makeTorrent(files, { name = "reddit", pieceLength = 32768, ...extra } = {}) {
  const contents = Object.values(files).map((content) => Buffer.from(content));
  const all = Buffer.concat(contents);
  const pieces = [];
  for (let start = 0; start < all.length; start += pieceLength) {
    pieces.push(sha1(all.subarray(start, start + pieceLength)));
  }
  const info = {
    name,
    "piece length": pieceLength,
    pieces: Buffer.concat(pieces),
    files: Object.keys(files).map((path, index) => ({ path: path.split("/"), length: contents[index].length })),
  };
  return { bytes: bencode.encode({ info, ...extra }), infoHash: sha1(bencode.encode(info)).toString("hex") };
}

/** Seeds what is in `directory`, unchecked. Resolves once the tracker knows of it. */
export async function startSeeder({ tracker, torrent, infoHash, directory, flags = [] }) {
  const before = tracker.seeders(infoHash);
  const running = execute([
    ...ARIA2,
    "--bt-seed-unverified",
    "--seed-ratio=0",
    `--stop-with-process=${Deno.pid}`,
    "--bt-exclude-tracker=*",
    `--bt-tracker=${tracker.url}`,
    ...flags,
    `--dir=${directory}`,
    torrent,
  ], { timeout: 3_600_000 });
  const port = () => tracker.seeders(infoHash).find((port) => !before.includes(port));
  await until(port, "the seeder");
  return {
    port: port(),
    async stop() {
      running.kill();
      await running;
      tracker.forget(infoHash, this.port);
    },
  };
}

/**
 * Makes a torrent of `files` and seeds it. The result has `torrent` (the path of its file), `infoHash`, `magnet`,
 * `tracker`, and `addSeeder` and `stopSeeders`.
 *
 * Options: those of `makeTorrent`; `udp` to name the UDP tracker; `seeders: 0` to start none; and those of
 * `addSeeder`, which are `serve` (contents to send in place of the right ones) and `flags` (for aria2c).
 */
export async function seed(box, files, { udp = false, seeders = 1, serve, flags, ...options } = {}) {
  const tracker = await Tracker.start();
  const announce = udp ? tracker.udpUrl : tracker.url;
  const { bytes, infoHash } = makeTorrent(files, { announce, ...options });
  const folder = `swarm-${crypto.randomUUID()}`;
  const torrent = box.path(box.write(join(folder, "seeded.torrent"), bytes));
  const running = [];
  let made = 0;
  const copyFiles = (serve) => {
    const directory = join(folder, `seeder-${made++}`);
    for (const [path, content] of Object.entries({ ...files, ...serve })) {
      box.write(join(directory, options.name ?? "reddit", path), content);
    }
    return box.path(directory);
  };
  const swarm = {
    torrent,
    bytes,
    infoHash,
    tracker,
    magnet: `magnet:?xt=urn:btih:${infoHash}&tr=${encodeURIComponent(announce)}`,
    async addSeeder({ serve, flags } = {}) {
      running.push(await startSeeder({ tracker, torrent, infoHash, directory: copyFiles(serve), flags }));
    },
    /** Each peer may have `serve`, `chokes`, `plain` and `bytesPerSecond`. The result stops them. */
    async addLibtorrent(...peers) {
      const shared = copyFiles();
      const placed = peers.map(({ serve, ...peer }) => ({ ...peer, directory: serve ? copyFiles(serve) : shared }));
      running.push(await startLibtorrent(swarm, placed));
      return running.at(-1);
    },
    async stopSeeders() {
      await Promise.all(running.splice(0).map((seeder) => seeder.stop()));
    },
    async [Symbol.asyncDispose]() {
      await swarm.stopSeeders();
      await tracker[Symbol.asyncDispose]();
    },
  };
  for (let count = 0; count < seeders; count++) await swarm.addSeeder({ serve, flags });
  return swarm;
}

/** A web server for metadata and the catalog page. `routes` maps paths to bodies or statuses, and may be changed. */
export function serveFiles(routes = {}) {
  const requests = [];
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url }) => {
    const { pathname } = new URL(url);
    requests.push(pathname);
    const reply = routes[pathname] ?? routes["*"] ?? 404;
    return typeof reply === "number" ? new Response("<html>no</html>", { status: reply }) : new Response(reply);
  });
  return {
    url: `http://127.0.0.1:${server.addr.port}`,
    routes,
    requests,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
