// Cuts a dump into blocks of whole lines, which any worker can scan on its own.

import { Buffer } from "node:buffer";
import { fill } from "./byte-reader.ts";
import type { DumpReader } from "./decompress.ts";

export const BLOCK_BYTES = 4 * 1024 * 1024;
const SMALL_BLOCK_BYTES = BLOCK_BYTES / 4;
const MAX_LINE_BYTES = 64 * 1024 * 1024;
const KEPT_OF_LONG_LINE = 1024;
const NEWLINE = 0x0a;

export interface Block {
  /** Whole lines, each with its newline. */
  lines: Uint8Array<ArrayBuffer>;
  /** The start of a line past the limit, which stood just before these. */
  tooLong?: Uint8Array<ArrayBuffer>;
  /** The bytes of such a line that stood just before these, which a checksum covers too. */
  leftOut?: Uint8Array<ArrayBuffer>;
  /** The file ended without a newline, so the last one here was added. */
  unterminated?: boolean;
  /** No block follows. Of a file that ends exactly where a block does, none says so. */
  isLast?: boolean;
  /** How much of the file has been read. */
  position: number;
}

/** `spares` holds buffers of earlier blocks to use again: fresh memory costs a page fault every 4 KB. */
export async function* cutBlocks(reader: DumpReader, spares: ArrayBuffer[]): AsyncGenerator<Block, undefined> {
  let carried = new Uint8Array();
  // The start of a line that is longer than a block.
  let pieces: Uint8Array<ArrayBuffer>[] = [];
  let piecesBytes = 0;
  let tooLong: Block["tooLong"];
  /** Gives up on the line that the pieces start. */
  function* leaveOutPieces(): Generator<Block> {
    tooLong ??= pieces[0].slice(0, KEPT_OF_LONG_LINE);
    for (const leftOut of pieces.splice(0)) {
      yield { lines: leftOut.subarray(0, 0), leftOut, position: reader.position() };
    }
  }
  for (let atEnd = false; !atEnd;) {
    const bytes = new Uint8Array(spares.pop() ?? new ArrayBuffer(BLOCK_BYTES));
    bytes.set(carried);
    let filled = await fill(reader.read, bytes, carried.length);
    atEnd = filled < bytes.length;
    const unterminated = atEnd && (filled ? bytes[filled - 1] !== NEWLINE : piecesBytes > 0);
    if (unterminated) bytes[filled++] = NEWLINE;
    const end = bytes.subarray(0, filled).lastIndexOf(NEWLINE) + 1;
    carried = bytes.slice(end || filled, filled);
    const block: Block = { lines: bytes.subarray(0, end), unterminated, position: reader.position() };

    if (end === 0) {
      piecesBytes += filled;
      if (filled) pieces.push(bytes);
      if (piecesBytes > MAX_LINE_BYTES) yield* leaveOutPieces();
    } else if (piecesBytes === 0 && end < SMALL_BLOCK_BYTES) {
      // The large buffer stays for the next file, which is likely to be as small.
      spares.push(bytes.buffer);
      yield { ...block, lines: block.lines.slice(), isLast: atEnd };
    } else if (piecesBytes === 0) {
      yield { ...block, isLast: atEnd };
    } else {
      const lineEnd = bytes.indexOf(NEWLINE);
      if (piecesBytes + lineEnd > MAX_LINE_BYTES) {
        yield* leaveOutPieces();
        yield { ...block, lines: bytes.subarray(lineEnd + 1, end), leftOut: bytes.subarray(0, lineEnd + 1), tooLong };
        tooLong = undefined;
      } else {
        yield { ...block, lines: Buffer.concat([...pieces, block.lines]) };
        // Readers look a fixed number of blocks ahead. Empty ones make that a fixed number of bytes too.
        for (const _ of pieces) yield { lines: new Uint8Array(), position: block.position };
      }
      for (const piece of pieces) piece.buffer.transfer(0);
      pieces = [];
      piecesBytes = 0;
    }
  }
}
