// The thread that decompresses. One zstd frame decodes on one core, so this thread sets the pace and does nothing else.

import type { Compression } from "../../records/dump-names.ts";
import { type Block, BLOCK_BYTES, cutBlocks } from "./blocks.ts";
import { type DumpReader, openDump } from "./decompress.ts";

const spares: ArrayBuffer[] = [];
let reader: DumpReader | undefined;
let blocks: AsyncGenerator<Block, undefined> | undefined;

export interface DumpOpening {
  path: string;
  compression: Compression;
  /** The memory that a zstd window may take. */
  maxWindow: number;
}

/** Gives the first block too, which is all there is of a small file. */
export async function open({ path, compression, maxWindow }: DumpOpening): Promise<Block | undefined> {
  reader = await openDump(path, compression, maxWindow);
  blocks = cutBlocks(reader, spares);
  return await next();
}

/** Freeing a window takes a tenth of a second, so it is not part of reaching the end. */
export function close(): void {
  reader?.[Symbol.dispose]();
}

/** Calls may overlap; they are answered in order. */
export async function next(spare?: ArrayBuffer): Promise<Block | undefined> {
  if (spare?.byteLength === BLOCK_BYTES) spares.push(spare);
  return (await blocks?.next())?.value;
}
