// Opens a dump as a stream of plain bytes. A reader either gives all of the file or throws.

import { pipeline, Readable, type Transform } from "node:stream";
import { createGunzip } from "node:zlib";
import prettyBytes from "pretty-bytes";
import { type Compression, STDIN } from "../../records/dump-names.ts";
import { messageOf } from "../../runtime/errors.ts";
import { ZstdContext } from "../zstd/context.ts";

import { xzStreams } from "./xz-streams.ts";
import { FrameWalker } from "../zstd/frames.ts";

const CHUNK_BYTES = 256 * 1024;

/** Fills some of `target` and returns how much; 0 only at the end. */
type Read = (target: Uint8Array) => number | Promise<number>;

export interface DumpReader extends Disposable {
  read: Read;
  /** How much of the file itself has been read. */
  position(): number;
}

type ReadFile = (target: Uint8Array) => number;

function zstdReader(readFile: ReadFile, maxWindow: number, resources: DisposableStack): Read {
  const decoder = resources.use(ZstdContext.decoder());
  const frames = new FrameWalker();
  const chunk = new Uint8Array(CHUNK_BYTES);
  let input = chunk.subarray(0, 0);
  let drained = true;
  return (target) => {
    for (;;) {
      if (input.length === 0 && drained) {
        input = chunk.subarray(0, readFile(chunk));
        if (input.length === 0) {
          frames.finish();
          return 0;
        }
        frames.push(input);
        if (frames.usedWindow > maxWindow) throw windowTooLarge(frames.declaredWindow, maxWindow);
      }
      let step;
      try {
        step = decoder.step(input, target);
      } catch (error) {
        throw damaged(error);
      }
      input = input.subarray(step.read);
      drained = step.written < target.length;
      if (step.written) return step.written;
    }
  };
}

function windowTooLarge(window: number, room: number): Error {
  const size = (bytes: number): string => prettyBytes(bytes, { binary: true });
  return new Error(
    `needs ${size(window)} of memory for its zstd window, and only ${size(room)} is free beside arctic's own; ` +
      "close other programs or raise the memory limit",
  );
}

function damaged(cause: unknown): Error {
  return new Error(`is truncated or corrupt (${messageOf(cause)}); get the file again`, { cause });
}

function* chunksOf(readFile: ReadFile, limit = Infinity): Generator<Uint8Array<ArrayBuffer>> {
  // Small, since a library may expand a whole chunk at once.
  for (
    let chunk, count;
    limit > 0 && (count = readFile(chunk = new Uint8Array(Math.min(limit, 16384))));
    limit -= count
  ) {
    yield chunk.subarray(0, count);
  }
}

function through(readFile: ReadFile, decoder: Transform): AsyncIterable<Uint8Array> {
  // A failure reaches whoever iterates.
  return pipeline(Readable.from(chunksOf(readFile)), decoder, () => {});
}

async function* gunzip(readFile: ReadFile, file: Deno.FsFile): AsyncGenerator<Uint8Array> {
  const decoder = createGunzip({ chunkSize: CHUNK_BYTES });
  yield* through(readFile, decoder);
  // zlib takes a zero after a member for the end, whatever follows.
  if (decoder.bytesWritten < file.statSync().size) throw new Error(`zeros stand at byte ${decoder.bytesWritten}`);
}

async function* bunzip2(readFile: ReadFile): AsyncGenerator<Uint8Array> {
  const { default: decoder } = await import("unbzip2-stream");
  yield* new Readable().wrap(Readable.from(chunksOf(readFile)).pipe(decoder()) as unknown as NodeJS.ReadableStream);
}

async function* unxz(readFile: ReadFile, file: Deno.FsFile): AsyncGenerator<Uint8Array> {
  const { XzReadableStream } = (await import("xz-decompress")).default;
  for (const { start, end } of xzStreams(file)) {
    file.seekSync(start, Deno.SeekMode.Start);
    yield* new XzReadableStream(ReadableStream.from(chunksOf(readFile, end - start)));
  }
}

async function* plain(readFile: ReadFile): AsyncGenerator<Uint8Array> {
  const chunk = new Uint8Array(CHUNK_BYTES);
  let count = readFile(chunk);
  // PowerShell and Notepad save UTF-16, always behind a byte order mark.
  const encoding = { "255,254": "utf-16le", "254,255": "utf-16be" }[String(chunk.subarray(0, 2))];
  const utf16 = encoding && new TextDecoder(encoding);
  for (; count; count = readFile(chunk)) {
    const bytes = chunk.subarray(0, count);
    yield utf16 ? new TextEncoder().encode(utf16.decode(bytes, { stream: true })) : bytes;
  }
}

function chunkReader(chunks: AsyncGenerator<Uint8Array>, explain: (error: unknown) => unknown): Read {
  let chunk: Uint8Array = new Uint8Array();
  return async (target) => {
    while (chunk.length === 0) {
      const next = await chunks.next().catch((error) => Promise.reject(explain(error)));
      if (next.done) return 0;
      chunk = next.value;
    }
    const count = Math.min(chunk.length, target.length);
    target.set(chunk.subarray(0, count));
    chunk = chunk.subarray(count);
    return count;
  };
}

/** `maxWindow` is the memory that a zstd window may take. */
export function openDump(path: string, compression: Compression, maxWindow: number): DumpReader {
  const resources = new DisposableStack();
  const file = path === STDIN ? undefined : resources.use(Deno.openSync(path));
  let position = 0;
  const readFile: ReadFile = (target) => {
    const count = (file ?? Deno.stdin).readSync(target) ?? 0;
    position += count;
    return count;
  };
  const read = compression === "zst"
    ? zstdReader(readFile, maxWindow, resources)
    : compression === "none" || !file
    ? chunkReader(plain(readFile), (error) => error)
    : chunkReader({ gz: gunzip, bz2: bunzip2, xz: unxz }[compression](readFile, file), damaged);
  return { read, position: () => position, [Symbol.dispose]: () => resources.dispose() };
}
