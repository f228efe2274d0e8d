// Counts by keys, in this thread's heap. See kernel/groups.ts.

import { asHelper, withoutHelperMark } from "../../records/batch-records.ts";
import { type Column, dataBytes, integerColumn, type Table, takeRows } from "../../records/batch.ts";
import {
  type ColumnShape,
  describeColumns,
  type Packed,
  type Partitioned,
  partitionWith,
  partsOf,
  UnpackedRows,
} from "../../records/packed-rows.ts";
import { fieldNamed, NAME_FIELDS } from "../../records/schema.ts";
import { allocateZeroed, copyIn, heap, heapWords, kernel, withScratch } from "../../runtime/kernel.ts";

/** A group's count of records has the place of its term as its tag, or 0. These tag its other counts. */
export const TOTAL_TAG = 2 ** 29;
export const DISTINCT_TAG = 2 ** 30;

/** Counts are set aside in this many partitions, each of which must fit in memory. */
const PARTITION_BITS = 8;
/** The most that a packed value takes beside the bytes of its text. */
const VALUE_BYTES = 9;

const TAG: ColumnShape = { name: asHelper("tag"), type: "int64" };
const COUNT: ColumnShape = { name: asHelper("count"), type: "int64" };

/** Rows to count. `columns` are their keys. */
export interface Counted extends Table {
  /** They are added to `tag`. */
  tags?: Column;
  tag?: number;
  /** Without them, each row counts as 1. */
  weights?: Column;
}

export type GroupEntries = Counted & { tags: Column; weights: Column };

export function shapeOfField(name: string): ColumnShape {
  return { name, type: fieldNamed(withoutHelperMark(name)).type };
}

export function isNameColumn({ name }: ColumnShape): boolean {
  return NAME_FIELDS.includes(withoutHelperMark(name));
}

const describeKeys = (keys: Column[]): number => describeColumns(keys, (key) => Number(isNameColumn(key)));

/** It releases the bytes. */
export function unpackEntries(packed: Packed, keys: string[]): GroupEntries {
  const { rows, columns } = new UnpackedRows(packed, [...keys.map(shapeOfField), TAG, COUNT]).table();
  return { rows, columns: columns.slice(0, keys.length), tags: columns.at(-2)!, weights: columns.at(-1)! };
}

/** What the rows would take if each were a group of its own. */
function bytesOfEntries({ rows, columns }: Table): number {
  const textBytes = dataBytes({ buffer: heap(), columns: columns.filter(({ offsets }) => offsets) }, 0, rows);
  return rows * (columns.length + 2) * VALUE_BYTES + textBytes;
}

export class GroupTable {
  readonly #table: number;
  #keys: string[] = [];

  constructor(readonly maxEntries: number, readonly maxBytes: number) {
    this.#table = kernel.makeGroupTable(maxEntries, maxBytes + VALUE_BYTES * 2);
  }

  static of(counted: Counted): GroupTable {
    const table = new GroupTable(counted.rows, bytesOfEntries(counted));
    table.add(counted);
    return table;
  }

  couldHold(counted: Counted): boolean {
    return counted.rows <= this.maxEntries && bytesOfEntries(counted) <= this.maxBytes;
  }

  hasRoomFor(counted: Counted): boolean {
    const entries = kernel.groupEntries(this.#table) + counted.rows;
    return entries <= this.maxEntries && kernel.groupRowBytes(this.#table) + bytesOfEntries(counted) <= this.maxBytes;
  }

  add({ rows, columns, tags, tag = 0, weights }: Counted): void {
    this.#keys = columns.map(({ name }) => name);
    kernel.addGroups(
      this.#table,
      describeKeys(columns),
      columns.length,
      tags?.data ?? 0,
      tag,
      weights?.data ?? 0,
      rows,
    );
  }

  /** Gives up its counts. */
  drain(): Partitioned {
    const packed = this.pack();
    kernel.clearGroupTable(this.#table);
    return packed;
  }

  /** The count that each of the rows has, or 0. */
  find(name: string, { rows, columns, tags, tag = 0 }: Counted): Column {
    const counts = integerColumn(name, new Uint32Array(rows * 2));
    kernel.findGroups(this.#table, describeKeys(columns), columns.length, tags?.data ?? 0, tag, rows, counts.data);
    return counts;
  }

  pack(partitionBits = PARTITION_BITS): Partitioned {
    const partitions = 2 ** partitionBits;
    return withScratch(() => {
      const rows = allocateZeroed(partitions * 4);
      const packed = partitionWith(
        partitions,
        (starts, ends) => kernel.packGroups(this.#table, partitionBits, starts, ends, rows),
      );
      return { ...packed, rows: heapWords(rows, partitions).slice() };
    });
  }

  entries(): GroupEntries {
    const [packed] = partsOf(this.pack(0));
    return unpackEntries(packed, this.#keys);
  }
}

export function countGroups(counted: Counted): Partitioned {
  return withScratch(() => GroupTable.of(counted).pack());
}

/** Some of the rows, in any order. */
export function takeCounted<Rows extends Counted>(counted: Rows, places: Uint32Array): Rows {
  const chosen = copyIn(places);
  const take = (column: Column): Column => takeRows(column, chosen, places.length);
  const { columns, tags, weights } = counted;
  return {
    ...counted,
    rows: places.length,
    columns: columns.map(take),
    tags: tags && take(tags),
    weights: weights && take(weights),
  };
}
