// Opens a dump as a stream of JSON lines. A reader either gives all of the file or throws.

import prettyBytes from "pretty-bytes";
import { type Compression, STDIN } from "../../records/dump-names.ts";
import { messageOf } from "../../runtime/errors.ts";
import { ZstdContext } from "../zstd/context.ts";
import { FrameWalker } from "../zstd/frames.ts";
import { CHUNK_BYTES, type Read, readerOfChunks } from "./byte-reader.ts";
import { asJsonLines } from "./json-lines.ts";
import type { ReadFile } from "./old-compressions.ts";

export interface DumpReader extends Disposable {
  read: Read;
  /** How much of the file itself has been read. */
  position(): number;
}

function zstdReader(readFile: Read, maxWindow: number, resources: DisposableStack): Read {
  const decoder = resources.use(ZstdContext.decoder());
  const frames = new FrameWalker();
  const chunk = new Uint8Array(CHUNK_BYTES);
  let input = chunk.subarray(0, 0);
  let drained = true;
  return async (target) => {
    for (;;) {
      if (input.length === 0 && drained) {
        input = chunk.subarray(0, await readFile(chunk));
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

async function* unpack(
  compression: "gz" | "bz2" | "xz",
  read: ReadFile,
  file: Deno.FsFile,
): AsyncGenerator<Uint8Array> {
  const { UNPACKERS } = await import("./old-compressions.ts");
  try {
    yield* UNPACKERS[compression](read, file);
  } catch (error) {
    throw damaged(error);
  }
}

/** For zstd that comes from elsewhere than a file. */
export async function openZstdStream(source: Read, maxWindow: number): Promise<DumpReader> {
  using opening = new DisposableStack();
  let position = 0;
  const readCounted: Read = async (target) => {
    const count = await source(target);
    position += count;
    return count;
  };
  const read = await asJsonLines(zstdReader(readCounted, maxWindow, opening));
  const resources = opening.move();
  return { read, position: () => position, [Symbol.dispose]: () => resources.dispose() };
}

/** `maxWindow` is the memory that a zstd window may take. */
export async function openDump(path: string, compression: Compression, maxWindow: number): Promise<DumpReader> {
  using opening = new DisposableStack();
  const file = path === STDIN ? undefined : opening.use(Deno.openSync(path));
  let position = 0;
  const readFile: ReadFile = (target) => {
    const count = (file ?? Deno.stdin).readSync(target) ?? 0;
    position += count;
    return count;
  };
  const info = file && Deno.statSync(path);
  const isEmpty = info?.isFile && info.size === 0;
  let decompressed: Read = readFile;
  if (compression === "zst") decompressed = zstdReader(readFile, maxWindow, opening);
  else if (compression !== "none" && !isEmpty) decompressed = readerOfChunks(unpack(compression, readFile, file!));
  const read = await asJsonLines(decompressed);
  const resources = opening.move();
  return { read, position: () => position, [Symbol.dispose]: () => resources.dispose() };
}
