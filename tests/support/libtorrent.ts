// Seeders of the library behind qBittorrent and Deluge, which most of a real swarm runs.

import assert from "node:assert/strict";
import { join } from "node:path";
import { execute } from "./sandbox.ts";

/** Debian's, which has the library's package. */
const PYTHON = "/usr/bin/python3";
const SCRIPT = join(import.meta.dirname, "libtorrent-seeders.py");

const hasLibrary = async () => (await execute([PYTHON, "-c", "import libtorrent"])).code === 0;
export const NEEDS_LIBTORRENT = { ignore: !await hasLibrary().catch(() => false) };

/** See the script for `peers`. Resolves once the tracker lists them. */
export async function startLibtorrent({ tracker, torrent, infoHash }, peers) {
  const args = [SCRIPT, torrent, JSON.stringify(peers)];
  const child = new Deno.Command(PYTHON, { args, stdin: "piped", stdout: "piped" }).spawn();
  const lines = await child.stdout.pipeThrough(new TextDecoderStream()).values();
  const { value: line } = await lines.next();
  await lines.return();
  assert.ok(line, "libtorrent did not start");
  const ports = JSON.parse(line);
  for (const port of ports) tracker.list(infoHash, port);
  let stopping;
  const stop = async () => {
    child.kill("SIGKILL");
    await child.status;
    await child.stdin.close().catch(() => {});
    for (const port of ports) tracker.forget(infoHash, port);
  };
  return { stop: () => stopping ??= stop() };
}
