// A page can only be decompressed from its start, so one that spans many slices is decoded once. Each slice's share
// of it is then set aside, compressed, which takes about as much memory as the page takes on disk.
//
// A share is a byte for each row, 0 for a null, and then the other rows' values in the plain encoding.

import { constants } from "node:zlib";
import { dataOffset, SLOT_BYTES } from "../../records/batch.ts";
import { release } from "../../runtime/buffers.ts";
import { heap, heapBytes, kernel, withScratch } from "../../runtime/kernel.ts";
import { ZstdContext } from "../zstd/context.ts";
import { allocateCells, type Cells, cellsFrom, gatherCells } from "../../records/cells.ts";
import { SLICE_ROWS } from "./chunks.ts";
import { decompress } from "./decompress.ts";
import type { PageDecoder } from "./page-decoder.ts";
import type { Page } from "./pages.ts";
import { isByteString } from "./stored-type.ts";

const LENGTH_BYTES = 4;

interface Share {
  compressed: Uint8Array<ArrayBuffer>;
  size: number;
  rows: number;
}

let encoder: ZstdContext | undefined;

function sliceStart(row: number): number {
  return row - row % SLICE_ROWS;
}

function packShare(source: Cells, rows: number, areByteStrings: boolean): Share {
  const column = gatherCells(source, areByteStrings, rows);
  const start = kernel.allocate(rows + rows * LENGTH_BYTES + dataOffset(heap(), column, rows));
  heapBytes(start, rows).set(heapBytes(column.valid, rows));
  const size = kernel.putPlain(start + rows, column.valid, column.offsets, column.data, rows, SLOT_BYTES) - start;

  encoder ??= ZstdContext.encoder({ [constants.ZSTD_c_compressionLevel]: -1 });
  return { compressed: encoder.compress(heapBytes(start, size)), size, rows };
}

function unpackShare({ compressed, size, rows }: Share, areByteStrings: boolean, { valid, cells }: Cells): void {
  const start = decompress(compressed, size, "ZSTD");
  heapBytes(valid, rows).set(heapBytes(start, rows));
  const present = kernel.countValid(valid, rows);
  if (areByteStrings) kernel.readPlainText(start + rows, start + size, present, cells);
  else kernel.readBits(start + rows, start + size, SLOT_BYTES * 8, present, cells);
  kernel.spreadCells(valid, rows, present, cells);
}

/** What is left of the giant pages of one chunk. */
export class GiantPages {
  /** By their first rows in the group. */
  readonly #shares = new Map<number, Share>();

  #cut(decoder: PageDecoder, page: Page, fromRow: number): void {
    const areByteStrings = isByteString(decoder.chunk.type);
    const whole = allocateCells(page.values);
    decoder.decodeRows(page, whole);
    const pageEnd = page.first + page.values;
    for (let row = fromRow; row < pageEnd;) {
      const sliceEnd = sliceStart(row) + SLICE_ROWS;
      const rows = Math.min(sliceEnd, pageEnd) - row;
      const source = cellsFrom(whole, row - page.first);
      this.#shares.set(row, withScratch(() => packShare(source, rows, areByteStrings)));
      row += rows;
    }
  }

  #dropBefore(row: number): void {
    for (const [firstRow, { compressed }] of this.#shares) {
      if (firstRow >= row) continue;
      release(compressed.buffer);
      this.#shares.delete(firstRow);
    }
  }

  /** Fills `target` from `fromRow` of the group to the end of that row's slice, or of the page. */
  decodeShare(decoder: PageDecoder, page: Page, fromRow: number, target: Cells): void {
    this.#dropBefore(sliceStart(fromRow));
    // The copy's dictionary ends with this scratch, as the page does.
    if (!this.#shares.has(fromRow)) withScratch(() => this.#cut(decoder.copy(), page, fromRow));
    unpackShare(this.#shares.get(fromRow)!, isByteString(decoder.chunk.type), target);
  }
}
