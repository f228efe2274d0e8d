// An .xz file may be several streams end to end, and the decoder stops after the first without a word. Each stream's
// footer leads to its index, and the index gives its size, so they are found from the end backwards.

import { readRange, sizeOf } from "../../runtime/files.ts";

const HEADER_BYTES = 12;
const FOOTER_BYTES = 12;
const FOOTER_MAGIC = 0x5a59;
const MAX_SIZE_BYTES = 9;

/** Sizes pass 32 bits, so this multiplies where a shift would wrap. */
function readSize(index: { view: DataView; offset: number }): number {
  for (let size = 0, place = 0; place < MAX_SIZE_BYTES && index.offset < index.view.byteLength; place++) {
    const byte = index.view.getUint8(index.offset++);
    size += (byte & 0x7f) * 0x80 ** place;
    if (byte < 0x80) return size;
  }
  throw new Error("its index is corrupt");
}

export function xzStreams(file: Deno.FsFile): { start: number; end: number }[] {
  const view = (start: number, length: number): DataView => {
    if (start < 0) throw new Error("its index does not match its size");
    return new DataView(readRange(file, start, length).buffer);
  };
  const streams = [];
  for (let end = sizeOf(file); end > 0;) {
    const footer = view(end - FOOTER_BYTES, FOOTER_BYTES);
    if (footer.getUint32(8) === 0 && streams.length) {
      end -= 4; // Padding between streams.
      continue;
    }
    if (footer.getUint16(10, true) !== FOOTER_MAGIC) throw new Error("it has no xz footer");
    const indexBytes = (footer.getUint32(4, true) + 1) * 4;
    const index = { view: view(end - FOOTER_BYTES - indexBytes, indexBytes), offset: 1 };
    let start = end - FOOTER_BYTES - indexBytes - HEADER_BYTES;
    for (let blocks = readSize(index); blocks > 0; blocks--) {
      start -= Math.ceil(readSize(index) / 4) * 4;
      readSize(index);
    }
    view(start, HEADER_BYTES);
    streams.unshift({ start, end });
    end = start;
  }
  return streams;
}
