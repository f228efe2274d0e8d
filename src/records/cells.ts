// Values between their page and their column. Each has an 8-byte cell: a number's bits, or the address of a byte
// string in its page with its length in the high half. So nothing is copied for a row that a filter drops.

import { allocateColumn, type Column, SLOT_BYTES } from "./batch.ts";
import type { Rows } from "./column-source.ts";
import { copyIn, heap, kernel } from "../runtime/kernel.ts";

/** Two addresses: a byte for each value, which is 0 for a null, and a cell for each. */
export interface Cells {
  valid: number;
  cells: number;
}

export function allocateCells(count: number): Cells {
  return { valid: kernel.allocate(count), cells: kernel.allocate(count * SLOT_BYTES) };
}

export function cellsFrom({ valid, cells }: Cells, index: number): Cells {
  return { valid: valid + index, cells: cells + index * SLOT_BYTES };
}

export function copyCells(source: Cells, target: Cells, count: number): void {
  const bytes = new Uint8Array(heap());
  bytes.copyWithin(target.valid, source.valid, source.valid + count);
  bytes.copyWithin(target.cells, source.cells, source.cells + count * SLOT_BYTES);
}

/** The chosen values, or the first `count`, just as stored: byte strings as text, and any other bits as integers. */
export function gatherCells({ valid, cells }: Cells, areByteStrings: boolean, count: number, chosen?: Rows): Column {
  const rows = chosen?.length ?? count;
  const column = allocateColumn("", areByteStrings ? "text" : "int64", rows);
  const listed = chosen ? copyIn(chosen) : 0;
  column.data = kernel.gatherCells(valid, cells, listed, rows, column.valid, column.offsets);
  return column;
}
