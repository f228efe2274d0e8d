// Opens a dump as a stream of JSON lines. A reader either gives all of the file or throws.

import { type Compression, STDIN } from "../../records/dump-names.ts";
import type { FrameMark } from "../zstd/checksums.ts";
import { damaged, type Read, readerOfChunks } from "./byte-reader.ts";
import { asJsonLines } from "./json-lines.ts";
import type { ReadFile } from "./old-compressions.ts";
import { ZstdReader } from "./zstd-reader.ts";

export interface DumpReader extends Disposable {
  read: Read;
  /** Given where the lines have yet to be compared with their zstd checksums. */
  takeMarks?(): FrameMark[];
  /** How much of the file itself has been read. */
  position(): number;
}

type Lines = Pick<DumpReader, "read" | "takeMarks">;

async function linesOfZstd(source: Read, maxWindow: number, resources: DisposableStack): Promise<Lines> {
  const zstd = resources.use(new ZstdReader(source, maxWindow));
  let isChecked = false;
  // Lines that are rewritten no longer show what the checksums are of.
  const read = await asJsonLines(zstd.read, (content) => {
    isChecked = true;
    return zstd.checking(content);
  });
  return isChecked ? { read } : { read, takeMarks: () => zstd.takeMarks() };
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
  const lines = await linesOfZstd(readCounted, maxWindow, opening);
  const resources = opening.move();
  return { ...lines, position: () => position, [Symbol.dispose]: () => resources.dispose() };
}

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
  let lines: Lines;
  if (compression === "zst") lines = await linesOfZstd(readFile, maxWindow, opening);
  else if (compression === "none" || isEmpty) lines = { read: await asJsonLines(readFile) };
  else lines = { read: await asJsonLines(readerOfChunks(unpack(compression, readFile, file!))) };
  const resources = opening.move();
  return { ...lines, position: () => position, [Symbol.dispose]: () => resources.dispose() };
}
