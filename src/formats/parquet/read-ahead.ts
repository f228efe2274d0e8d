// Reads the stored bytes of pages. Small pages that follow each other come in one read, into memory that is used again.

import { type RandomAccess, readInto, readRange } from "../../runtime/files.ts";
import type { Page } from "./pages.ts";

/** It stays in the processor's cache while its pages are decompressed. */
const READ_AHEAD_BYTES = 256 * 1024;
const MAX_HEADER_GAP = 256;
/** Only a page up to this size goes into the lasting buffer. */
export const LARGE_PAGE_BYTES = 4 * 2 ** 20;

let buffer = new Uint8Array();
let held: { file?: RandomAccess; start: number; end: number } = { start: 0, end: 0 };

function endOfRun(start: number, end: number, upcoming: Page[]): number {
  for (const page of upcoming) {
    if (page.start < end) continue;
    const pageEnd = page.start + page.storedBytes;
    if (page.start - end > MAX_HEADER_GAP || pageEnd - start > READ_AHEAD_BYTES) break;
    end = pageEnd;
  }
  return end;
}

/** The bytes are good until the next call. `upcoming` has pages that will be asked for, in the file's order. */
export function readStored(
  file: RandomAccess,
  start: number,
  length: number,
  upcoming: Page[],
): Uint8Array<ArrayBuffer> {
  if (length > LARGE_PAGE_BYTES) return readRange(file, start, length);
  if (held.file !== file || start < held.start || start + length > held.end) {
    const wanted = endOfRun(start, start + length, upcoming) - start;
    if (wanted > buffer.length) buffer = new Uint8Array(Math.max(READ_AHEAD_BYTES, 2 * wanted));
    held = { start, end: start };
    held = { file, start, end: start + readInto(file, start, buffer.subarray(0, wanted)) };
  }
  return buffer.subarray(start - held.start, Math.min(start + length, held.end) - held.start);
}
