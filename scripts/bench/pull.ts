// Downloads one file from an aria2c seeder on loopback. It also needs aria2c.

import { Buffer } from "node:buffer";
import { createHash, randomBytes } from "node:crypto";
import { join } from "node:path";
import { ifExists, writeAll } from "../../src/runtime/files.ts";
import { ARIA2 as LOOPBACK_ARIA2 } from "../../tests/support/swarm.ts";
import { arctic, BENCH_DIR, printHeader, printRow, quote, race, ratio, SCRATCH, seconds, shell } from "./harness.ts";

const NAME = "RC_2099-01.zst";
/** As in the archive's bundle. */
export const PIECE_BYTES = 16 * 1024 ** 2;
const PIECES = 120;
const SEEDER_PORT = 16881;
const ARIA2 = LOOPBACK_ARIA2.slice(1).filter((flag) => !flag.startsWith("--listen-port"));
export const OFFLINE = "ARCTIC_DHT=off ARCTIC_TRACKERS=off ARCTIC_TORRENT_URL=http://127.0.0.1:1";

/** Random bytes, made once and kept. Returns the pieces' hashes. */
async function makeFile(path: string): Promise<Uint8Array> {
  const kept = await ifExists(Deno.readFile(`${path}.pieces`));
  if (kept) return kept;
  await Deno.mkdir(join(path, ".."), { recursive: true });
  using file = await Deno.create(path);
  const hashes: Buffer[] = [];
  for (let index = 0; index < PIECES; index++) {
    const piece = randomBytes(PIECE_BYTES);
    hashes.push(createHash("sha1").update(piece).digest());
    await writeAll(file, piece);
  }
  await Deno.writeFile(`${path}.pieces`, Buffer.concat(hashes));
  return Buffer.concat(hashes);
}

function torrentFile(tracker: string, hashes: Uint8Array): Uint8Array {
  const info = `6:lengthi${PIECES * PIECE_BYTES}e4:name${NAME.length}:${NAME}12:piece lengthi${PIECE_BYTES}e`;
  const head = `d8:announce${tracker.length}:${tracker}4:infod${info}6:pieces${hashes.length}:`;
  return Buffer.concat([Buffer.from(head), hashes, Buffer.from("ee")]);
}

export async function pull(): Promise<void> {
  const folder = join(BENCH_DIR, "swarm");
  const [source, torrent] = [join(folder, NAME), join(folder, "bench.torrent")];
  const hashes = await makeFile(source);
  const seederIsUp = Promise.withResolvers<void>();
  const address = [127, 0, 0, 1, SEEDER_PORT >> 8, SEEDER_PORT & 255];
  await using tracker = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => {
    seederIsUp.resolve();
    return new Response(new Uint8Array([...Buffer.from("d8:intervali60e5:peers6:"), ...address, ...Buffer.from("e")]));
  });
  await Deno.writeFile(torrent, torrentFile(`http://127.0.0.1:${tracker.addr.port}/announce`, hashes));
  await using seeder = new Deno.Command("aria2c", {
    args: [
      ...ARIA2,
      "--bt-seed-unverified",
      "--seed-ratio=0",
      `--listen-port=${SEEDER_PORT}`,
      `--stop-with-process=${Deno.pid}`,
      `--dir=${folder}`,
      torrent,
    ],
  }).spawn();
  if (await Promise.race([seederIsUp.promise, seeder.status])) throw new Error("the seeder did not start");

  const store = `--data-dir ${quote(join(folder, "data"))} --raw-dir .`;
  await shell(`${OFFLINE} ${arctic(`catalog add ${quote(torrent)} ${store}`)}`);
  const { ours, theirs } = await race({
    ours: `${OFFLINE} ${arctic(`pull 2099-01 --type comments --stall-timeout 30s ${store}`)}`,
    theirs: `aria2c ${ARIA2.join(" ")} --seed-time=0 --file-allocation=none --bt-stop-timeout=30 ${quote(torrent)}`,
  }, { warmGb: 3 });
  for (const copy of [join("ours", "reddit", "comments", NAME), join("theirs", NAME)]) {
    await shell(`cmp ${quote(source)} ${quote(join(SCRATCH, copy))} && rm ${quote(join(SCRATCH, copy))}`);
  }
  printHeader("Download", "arctic", "aria2c", "Speed-up", "arctic's peak", "aria2c's peak");
  printRow(
    "2 GB",
    seconds(ours),
    seconds(theirs),
    ratio(theirs.seconds, ours.seconds),
    `${ours.peakMb} MB`,
    `${theirs.peakMb} MB`,
  );
}
