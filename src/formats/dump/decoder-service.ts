// The thread that decompresses. One zstd frame decodes on one core, so this thread sets the pace and does nothing else.

import type { Compression } from "../../records/dump-names.ts";
import { type Block, BLOCK_BYTES, cutBlocks } from "./blocks.ts";
import { type DumpReader, openDump } from "./decompress.ts";

const spares: ArrayBuffer[] = [];
let reader: DumpReader | undefined;
let blocks: AsyncGenerator<Block, undefined> | undefined;

export function open(
  { path, compression, maxWindow }: { path: string; compression: Compression; maxWindow: number },
): void {
  reader = openDump(path, compression, maxWindow);
  blocks = cutBlocks(reader, spares);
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
