// A dump at the end of a torrent as large as the bundle, from libtorrent seeders on loopback.

import { Buffer } from "node:buffer";
import { createHash, randomBytes } from "node:crypto";
import { join } from "node:path";
import bencode from "bencode";
import { startLibtorrent } from "../../tests/support/libtorrent.ts";
import { Tracker } from "../../tests/support/tracker.ts";
import {
  arctic,
  BENCH_DIR,
  cost,
  dumpOf,
  printHeader,
  printRow,
  quote,
  race,
  ratio,
  seconds,
  shell,
} from "./harness.ts";
import { OFFLINE, PIECE_BYTES } from "./pull.ts";

const BUNDLE_PIECES = 186_250;
const SHA1_BYTES = 20;
const CHOKING_PEERS = 8;

/** The file before the dump exists nowhere, and nobody asks for it. */
function bundleAround(dump: string, announce: string): { bytes: Uint8Array; infoHash: string } {
  const content = Deno.readFileSync(dump);
  const hashes = [];
  for (let start = 0; start < content.length; start += PIECE_BYTES) {
    hashes.push(createHash("sha1").update(content.subarray(start, start + PIECE_BYTES)).digest());
  }
  const earlierPieces = BUNDLE_PIECES - hashes.length;
  const info = {
    name: "reddit",
    "piece length": PIECE_BYTES,
    pieces: Buffer.concat([randomBytes(earlierPieces * SHA1_BYTES), ...hashes]),
    files: [
      { path: ["earlier"], length: earlierPieces * PIECE_BYTES },
      { path: ["RC_2099-01.zst"], length: content.length },
    ],
  };
  const infoHash = createHash("sha1").update(bencode.encode(info)).digest("hex");
  return { bytes: bencode.encode({ info, announce }), infoHash };
}

export async function swarm(): Promise<void> {
  const dump = await dumpOf("comments", "2025-01", 6_000_000);
  const directory = join(BENCH_DIR, "bundle");
  const torrent = join(directory, "bundle.torrent");
  await shell(`mkdir -p ${quote(directory)}/reddit; ln -f ${quote(dump)} ${quote(directory)}/reddit/RC_2099-01.zst`);
  await using tracker = await Tracker.start();
  const { bytes, infoHash } = bundleAround(dump, tracker.url);
  await Deno.writeFile(torrent, bytes);
  const catalog = quote(join(directory, "data"));
  await shell(`rm -rf ${catalog}; ${OFFLINE} ${arctic(`catalog add ${quote(torrent)} --data-dir ${catalog}`)}`);

  const pull = (flags = ""): string =>
    `cp -r ${catalog} data; ${OFFLINE} ${arctic(`pull 2099-01 --type comments ${flags} --data-dir data`)}`;
  const among = async <Result>(peers: object[], work: () => Promise<Result>): Promise<Result> => {
    const running = await startLibtorrent(
      { tracker, torrent, infoHash },
      peers.map((peer) => ({ ...peer, directory })),
    );
    return await work().finally(running.stop);
  };

  printHeader("Job", "Time, memory", "Beside", "Its time", "Of that");
  const { alone } = await among([{}], () => race({ alone: pull() }));
  const chokers = Array(CHOKING_PEERS).fill({ chokes: true });
  const { choked } = await among([{}, ...chokers], () => race({ choked: pull() }));
  const slowdown = ratio(choked.seconds, alone.seconds);
  printRow(`\`pull\` with ${CHOKING_PEERS} choking peers`, cost(choked), "with none", seconds(alone), slowdown);

  const { converting } = await race({ converting: arctic(`process ${quote(dump)} --out out`) });
  const bytesPerSecond = Math.round(Deno.statSync(dump).size / converting.seconds);
  const { both, download } = await among(
    [{ bytesPerSecond }],
    () => race({ both: pull("--process"), download: pull() }),
  );
  const label = "`pull --process`, the seeder held to the speed of `process`";
  printRow(label, cost(both), "`pull`", seconds(download), ratio(both.seconds, download.seconds));
}
