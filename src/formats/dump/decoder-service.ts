// The thread that decompresses. One zstd frame decodes on one core, so this thread sets the pace and does nothing else.

import type { Compression } from "../../records/dump-names.ts";
import { release } from "../../runtime/buffers.ts";
import type { FrameMark } from "../zstd/checksums.ts";
import { type Block, BLOCK_BYTES, cutBlocks } from "./blocks.ts";
import { readerOfChunks } from "./byte-reader.ts";
import { type DumpReader, openDump, openZstdStream } from "./decompress.ts";

const spares: ArrayBuffer[] = [];
let reader: DumpReader | undefined;
let blocks: AsyncGenerator<Block, undefined> | undefined;

export interface DumpOpening {
  /** Without it, the bytes come through `supply`. */
  path?: string;
  compression: Compression;
  /** The memory that a zstd window may take. */
  maxWindow: number;
}

export interface Decoded {
  /** Missing at the end. */
  block?: Block;
  /** What the blocks must be checked against, as far as the decoder has come. */
  marks: FrameMark[];
  /** The first block was all there is, and the file needs no `close`. */
  isClosed?: boolean;
}

let supplied: WritableStreamDefaultWriter<Uint8Array<ArrayBuffer>> | undefined;

async function* releasing(chunks: AsyncIterable<Uint8Array<ArrayBuffer>>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    yield chunk;
    release(chunk.buffer);
  }
}

function suppliedChunks(): AsyncGenerator<Uint8Array> {
  const { readable, writable } = new TransformStream<Uint8Array<ArrayBuffer>, Uint8Array<ArrayBuffer>>();
  supplied = writable.getWriter();
  return releasing(readable);
}

/** It resolves when the bytes are taken. Without any, it marks the end. */
export function supply(bytes?: Uint8Array<ArrayBuffer>): Promise<void> {
  return bytes ? supplied!.write(bytes) : supplied!.close();
}

/** Gives the first block too, which is all there is of a small file. */
export async function open({ path, compression, maxWindow }: DumpOpening): Promise<Decoded> {
  reader =
    await (path === undefined
      ? openZstdStream(readerOfChunks(suppliedChunks()), maxWindow)
      : openDump(path, compression, maxWindow));
  blocks = cutBlocks(reader, spares);
  const first = await next();
  if (!first.block?.isLast) return first;
  close();
  return { ...first, isClosed: true };
}

/** Freeing a window takes a tenth of a second, so it is not part of reaching the end. */
export function close(): void {
  reader?.[Symbol.dispose]();
}

/** Calls may overlap; they are answered in order. */
export async function next(spare?: ArrayBuffer): Promise<Decoded> {
  if (spare?.byteLength === BLOCK_BYTES) spares.push(spare);
  const { value: block } = await blocks!.next();
  return { block, marks: reader!.takeMarks?.() ?? [] };
}
