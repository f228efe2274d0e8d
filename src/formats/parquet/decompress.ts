// Decompresses a page into the heap.

import type { CompressionCodec } from "hyparquet";
import { brotliDecompressSync, gunzipSync } from "node:zlib";
import { copyIn, heapBytes, kernel, withScratch } from "../../runtime/kernel.ts";
import { ZstdContext } from "../zstd/context.ts";
import { FrameWalker } from "../zstd/frames.ts";
import { ensureIntact, isCount } from "./read-errors.ts";

const MAX_PAGE_BYTES = 2 ** 30;
/** The most that each format can make of a byte, so that a damaged size reserves no more than a true one could. */
const MAX_SNAPPY_GROWTH = 22;
const MAX_ZSTD_GROWTH = 2 ** 15;
/** Lets zstd reach the checksum at the end of its frame, and Snappy copy whole vectors. */
const SPARE_BYTES = 16;

/** Returns the address of exactly `size` bytes. */
type Decompressor = (bytes: Uint8Array, size: number) => number;

let zstdDecoder = ZstdContext.decoder();
let walker = new FrameWalker();

/** A page that stopped inside its frame would leave the decoder there, and spoil the next page of any file. */
function isWholeFrames(bytes: Uint8Array): boolean {
  try {
    walker.push(bytes);
    walker.finish();
    return true;
  } catch {
    walker = new FrameWalker();
    return false;
  }
}

function fromZstd(bytes: Uint8Array, size: number): number {
  ensureIntact(size <= bytes.length * MAX_ZSTD_GROWTH && isWholeFrames(bytes));
  const address = kernel.allocate(size + SPARE_BYTES);
  try {
    const { read, written } = zstdDecoder.step(bytes, heapBytes(address, size + 1));
    ensureIntact(read === bytes.length && written === size);
  } catch (error) {
    zstdDecoder[Symbol.dispose]();
    zstdDecoder = ZstdContext.decoder();
    throw error;
  }
  return address;
}

function fromSnappy(bytes: Uint8Array, size: number): number {
  ensureIntact(size <= bytes.length * MAX_SNAPPY_GROWTH);
  const address = kernel.allocate(size + SPARE_BYTES);
  ensureIntact(withScratch(() => kernel.unpackSnappy(copyIn(bytes), bytes.length, address, size)));
  return address;
}

function fromUncompressed(bytes: Uint8Array, size: number): number {
  ensureIntact(size <= bytes.length);
  return copyIn(bytes);
}

const DECOMPRESSORS: Partial<Record<CompressionCodec, Decompressor>> = {
  UNCOMPRESSED: fromUncompressed,
  SNAPPY: fromSnappy,
  ZSTD: fromZstd,
  GZIP: (bytes, size) => fromUncompressed(gunzipSync(bytes, { maxOutputLength: size }), size),
  BROTLI: (bytes, size) => fromUncompressed(brotliDecompressSync(bytes, { maxOutputLength: size }), size),
};

export function canDecompress(codec: CompressionCodec): boolean {
  return Object.hasOwn(DECOMPRESSORS, codec);
}

export function decompress(bytes: Uint8Array, size: number, codec: CompressionCodec): number {
  const decompressor = DECOMPRESSORS[codec];
  ensureIntact(decompressor && isCount(size, MAX_PAGE_BYTES));
  return size === 0 ? kernel.allocate(0) : decompressor(bytes, size);
}
