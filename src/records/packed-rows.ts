// Rows packed side by side, which is how they are divided among partitions and set aside. See kernel/packed-rows.ts.

import { joinBytes, release } from "../runtime/buffers.ts";
import { allocateZeroed, copyIn, copyOut, heapWords, kernel, withScratch } from "../runtime/kernel.ts";
import { type Batch, type Column, holdsText, type Table, toBatch } from "./batch.ts";
import { allocateCells, type Cells, gatherCells } from "./cells.ts";
import type { Rows } from "./column-source.ts";

/** Bytes in partitions. The arrays run in step. */
export interface Partitioned {
  bytes: Uint8Array<ArrayBuffer>;
  starts: Uint32Array<ArrayBuffer>;
  ends: Uint32Array<ArrayBuffer>;
  /** Missing where the bytes are not rows. */
  rows?: Uint32Array<ArrayBuffer>;
}

/** The rows of one partition, or of several. */
export interface Packed {
  bytes: Uint8Array<ArrayBuffer>;
  rows: number;
}

export type ColumnShape = Pick<Column, "name" | "type">;

/** Batches of about this size pass on with little copying. */
const BATCH_BYTES = 2 * 2 ** 20;

/** The address of the four words by which the kernel finds each column. */
export function describeColumns(
  columns: Column[],
  flagsOf: (column: Column, place: number) => number = () => 0,
): number {
  const words = columns.flatMap((column, place) => [column.valid, column.offsets, column.data, flagsOf(column, place)]);
  return copyIn(Uint32Array.from(words));
}

/** `pack` gets the addresses of the starts and of the ends, and returns that of the bytes. */
export function partitionWith(partitions: number, pack: (starts: number, ends: number) => number): Partitioned {
  const startsAt = allocateZeroed(partitions * 4);
  const endsAt = allocateZeroed(partitions * 4);
  const address = pack(startsAt, endsAt);
  const [starts, ends] = [startsAt, endsAt].map((at) => heapWords(at, partitions).slice());
  return { bytes: copyOut(address, ends.at(-1)!), starts, ends };
}

/** A row whose target is `partitions` is left out. Without `targets`, all go into one. */
export function dealRows(
  { rows, columns }: Table,
  partitions = 1,
  targets: Uint32Array = new Uint32Array(rows),
): Partitioned {
  const counts = new Uint32Array(partitions + 1);
  for (let row = 0; row < rows; row++) counts[targets[row]]++;
  return withScratch(() => {
    const pack = (starts: number, ends: number): number =>
      kernel.packRows(describeColumns(columns), columns.length, rows, copyIn(targets), partitions, starts, ends);
    return { ...partitionWith(partitions, pack), rows: counts };
  });
}

export function packRows(table: Table): Packed {
  return { bytes: dealRows(table).bytes, rows: table.rows };
}

export function* partsOf({ bytes, starts, ends, rows }: Partitioned): Generator<Packed> {
  for (let part = 0; part < ends.length; part++) {
    yield { bytes: bytes.subarray(starts[part], ends[part]), rows: rows?.[part] ?? 0 };
  }
}

/** It copies them, and leaves the originals alone. */
export function joinPacked(pieces: Packed[]): Packed {
  return { bytes: joinBytes(pieces.map(({ bytes }) => bytes)), rows: pieces.reduce((sum, { rows }) => sum + rows, 0) };
}

/** Packed rows in the heap, from which any columns of any rows can be taken. It releases the bytes that it is given. */
export class UnpackedRows {
  readonly rows: number;
  readonly bytes: number;
  readonly #cells: Cells[];

  constructor({ bytes, rows }: Packed, readonly shapes: ColumnShape[]) {
    this.rows = rows;
    this.bytes = bytes.length;
    const start = copyIn(bytes);
    const end = start + bytes.length;
    release(bytes.buffer);
    this.#cells = shapes.map(() => allocateCells(rows));
    const words = this.#cells.flatMap((
      { valid, cells },
      place,
    ) => [valid, Number(holdsText(shapes[place].type)), cells, 0]);
    const reached = kernel.unpackRows(start, end, copyIn(Uint32Array.from(words)), shapes.length, rows);
    if (reached !== end) throw new Error("rows that were set aside are damaged");
  }

  /** The chosen rows may be in any order. */
  column(name: string, chosen?: Rows): Column {
    const place = this.shapes.findIndex((shape) => shape.name === name);
    const { type } = this.shapes[place];
    return { ...gatherCells(this.#cells[place], holdsText(type), this.rows, chosen), name, type };
  }

  table(chosen?: Rows, shapes = this.shapes): Table {
    return { rows: chosen?.length ?? this.rows, columns: shapes.map(({ name }) => this.column(name, chosen)) };
  }

  batches(order: Rows, shapes = this.shapes): Batch[] {
    const batchRows = Math.ceil(this.rows * BATCH_BYTES / this.bytes);
    const batches: Batch[] = [];
    for (let from = 0; from < order.length; from += batchRows) {
      batches.push(withScratch(() => toBatch(this.table(order.subarray(from, from + batchRows), shapes))));
    }
    return batches;
  }
}
