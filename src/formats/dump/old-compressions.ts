// gzip, bzip2 and xz, which exports and the oldest dumps come in.

import { pipeline, Readable } from "node:stream";
import { createGunzip } from "node:zlib";
import { sizeOf } from "../../runtime/files.ts";
import { CHUNK_BYTES } from "./byte-reader.ts";
import { xzStreams } from "./xz-streams.ts";

export type ReadFile = (target: Uint8Array) => number;

/** Small, since a library may expand a whole chunk at once. */
const INPUT_BYTES = 16 * 1024;

function* chunksOf(readFile: ReadFile, limit = Infinity): Generator<Uint8Array<ArrayBuffer>> {
  while (limit > 0) {
    const chunk = new Uint8Array(Math.min(limit, INPUT_BYTES));
    const count = readFile(chunk);
    if (count === 0) return;
    limit -= count;
    yield chunk.subarray(0, count);
  }
}

async function* gunzip(readFile: ReadFile, file: Deno.FsFile): AsyncGenerator<Uint8Array> {
  const decoder = createGunzip({ chunkSize: CHUNK_BYTES });
  // A failure reaches whoever iterates, so the callback has nothing to do.
  yield* pipeline(Readable.from(chunksOf(readFile)), decoder, () => {});
  // zlib takes a zero after a member for the end, whatever follows.
  if (decoder.bytesWritten < sizeOf(file)) throw new Error(`zeros stand at byte ${decoder.bytesWritten}`);
}

async function* bunzip2(readFile: ReadFile): AsyncGenerator<Uint8Array> {
  const { default: createDecoder } = await import("unbzip2-stream");
  // It is a stream of the old style, which gives its data and throws its errors within each call.
  const decoder = createDecoder();
  const decoded: Uint8Array[] = [];
  decoder.on("data", (chunk: Uint8Array) => decoded.push(chunk));
  for (const chunk of chunksOf(readFile)) {
    decoder.write(chunk);
    yield* decoded.splice(0);
  }
  decoder.end();
  yield* decoded;
}

async function* unxz(readFile: ReadFile, file: Deno.FsFile): AsyncGenerator<Uint8Array> {
  const { XzReadableStream } = (await import("xz-decompress")).default;
  for (const { start, end } of xzStreams(file)) {
    file.seekSync(start, Deno.SeekMode.Start);
    yield* new XzReadableStream(ReadableStream.from(chunksOf(readFile, end - start)));
  }
}

export const UNPACKERS = { gz: gunzip, bz2: bunzip2, xz: unxz };
