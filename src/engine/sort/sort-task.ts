// A worker's parts in sorting: dealing keyed rows into ranges, and sorting one range.

import { type Batch, numbersOf } from "../../records/batch.ts";
import { type ColumnShape, dealRows, type Packed, type Partitioned, UnpackedRows } from "../../records/packed-rows.ts";
import { copyIn, heapWords, kernel, withScratch } from "../../runtime/kernel.ts";
import { GROUP_LENGTH, KEY, type KeyedRows, type Keys, keyText, packKeyed, sortedRows } from "./keyed-rows.ts";

export interface SortTask {
  packed: Packed;
  shapes: ColumnShape[];
  take: number;
}

/** A group at one end of a range, which may go on in the next. */
export interface EdgeGroup {
  key: string;
  rows: number;
}

export interface SortedRange {
  batches: Batch[];
  rows: number;
  first: EdgeGroup;
  last: EdgeGroup;
}

function unpack({ packed, shapes }: Pick<SortTask, "packed" | "shapes">): UnpackedRows {
  return new UnpackedRows(packed, [KEY, GROUP_LENGTH, ...shapes]);
}

function keysIn(unpacked: UnpackedRows): Keys {
  return { rows: unpacked.rows, keys: unpacked.column(KEY.name), groupLengths: unpacked.column(GROUP_LENGTH.name) };
}

/** `bounds` are keys in order, a character for each byte. */
export function dealByKey(
  { bounds, ...task }: Pick<SortTask, "packed" | "shapes"> & { bounds: string[] },
): Partitioned {
  return withScratch(() => {
    const table = unpack(task).table();
    const { rows, columns: [{ offsets, data }] } = table;
    let end = 0;
    const boundOffsets = copyIn(Uint32Array.from(["", ...bounds], ({ length }) => end += length));
    const boundData = copyIn(Buffer.from(bounds.join(""), "latin1"));
    const targets = kernel.allocate(rows * 4);
    kernel.rangesOfKeys(offsets, data, rows, boundOffsets, boundData, bounds.length, targets);
    return dealRows(table, bounds.length + 1, heapWords(targets, rows).slice());
  });
}

/** Leaves the first `take` of each group, with their keys. */
export function thinOut(task: SortTask): KeyedRows {
  return withScratch(() => {
    const unpacked = unpack(task);
    return packKeyed(unpacked.table(sortedRows(keysIn(unpacked), task.take)));
  });
}

export function sortRange(task: SortTask): SortedRange {
  return withScratch(() => {
    const unpacked = unpack(task);
    const keys = keysIn(unpacked);
    const order = sortedRows(keys, task.take);
    const lengths = numbersOf(keys.groupLengths, keys.rows);
    const groupAt = (place: number): string => keyText(keys.keys, order[place], lengths[order[place]]);
    const groupFrom = (place: number, step: 1 | -1): EdgeGroup => {
      const key = groupAt(place);
      let rows = 1;
      while (rows < Math.min(task.take, order.length) && groupAt(place + rows * step) === key) rows++;
      return { key, rows };
    };
    return {
      batches: unpacked.batches(order, task.shapes),
      rows: order.length,
      first: groupFrom(0, 1),
      last: groupFrom(order.length - 1, -1),
    };
  });
}
