// Tests on the values of one column. Those that keep a table in the heap must be made outside any scratch.

import { type Column, columnOf, numbersOf } from "../../records/batch.ts";
import { IdSet, keysOfColumn } from "../../records/id-set.ts";
import { allocateZeroed, heapBytes, kernel } from "../../runtime/kernel.ts";
import type { FoundFlags } from "./selection.ts";

/** Sets the byte at `marks` for each row that passes, and leaves the others. A null passes nothing. */
export type Marker = (column: Column, rows: number, marks: number) => void;

export function nameMarker(names: string[], foundFlags?: FoundFlags): Marker {
  const { offsets, data } = columnOf("", "text", names);
  const set = kernel.makeNameSet(offsets, data, names.length);
  const found = allocateZeroed(names.length);
  return (column, rows, marks) => {
    kernel.markNames(set, found, column.valid, column.offsets, column.data, rows, marks);
    if (!foundFlags) return;
    const foundHere = heapBytes(found, names.length);
    for (let name = foundHere.indexOf(1); name >= 0; name = foundHere.indexOf(1, name + 1)) {
      foundFlags[name] = 1;
      foundHere[name] = 0;
    }
  };
}

export function idMarker(ids: IdSet, foundFlags?: FoundFlags): Marker {
  return (column, rows, marksAt) => {
    const keys = keysOfColumn(column, rows);
    const marks = heapBytes(marksAt, rows);
    for (let row = 0; row < rows; row++) {
      const slot = ids.find(keys, row);
      if (slot < 0) continue;
      marks[row] = 1;
      if (foundFlags) foundFlags[slot] = 1;
    }
  };
}

/** Both ends are included. */
export function rangeMarker(min: bigint, max: bigint): Marker {
  return ({ valid, data }, rows, marks) => kernel.markBetween(min, max, valid, data, rows, marks);
}

/** As `rangeMarker`, for any column of numbers. */
export function numberMarker(min: number, max: number): Marker {
  return (column, rows, marksAt) => {
    const numbers = numbersOf(column, rows);
    const marks = heapBytes(marksAt, rows);
    for (let row = 0; row < rows; row++) if (numbers[row] >= min && numbers[row] <= max) marks[row] = 1;
  };
}

export function sampleMarker(rate: number, seed: number): Marker {
  return ({ valid, offsets, data }, rows, marks) =>
    kernel.markSampled(BigInt(seed), rate, valid, offsets, data, rows, marks);
}
