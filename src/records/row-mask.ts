// A set of rows as bits: row N is bit N % 8 of byte N / 8, counted from the highest bit, as DuckDB's BIT type has it.

import type { Rows } from "./column-source.ts";

export type RowMask = Uint8Array<ArrayBuffer>;

export function emptyMask(rows: number): RowMask {
  return new Uint8Array(Math.ceil(rows / 8));
}

export function setRow(mask: RowMask, row: number): void {
  mask[row >>> 3] |= 0x80 >>> (row & 7);
}

export function hasRow(mask: RowMask, row: number): boolean {
  return (mask[row >>> 3] & 0x80 >>> (row & 7)) !== 0;
}

export function countRows(mask: RowMask): number {
  let count = 0;
  for (let byte of mask) for (; byte; byte &= byte - 1) count++;
  return count;
}

/** Of the `rows`, counted from `firstRow`, those that are in the mask or, if not `areIn`, those that are not. */
export function filterRows(rows: Rows, mask: RowMask, firstRow: number, areIn: boolean): Rows {
  const listed = new Uint32Array(rows.length);
  let count = 0;
  for (let place = 0; place < rows.length; place++) {
    if (hasRow(mask, firstRow + rows[place]) === areIn) listed[count++] = rows[place];
  }
  return listed.subarray(0, count);
}
