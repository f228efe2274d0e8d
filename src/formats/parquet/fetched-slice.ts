// A slice of a file that is fetched in parts. Asking for a column whose pages are not there notes them, and gives nulls.
// So one try at a task finds what it needs next, whatever its rules and its sink read.

import { readOffsetIndex } from "hyparquet/src/indexes.js";
import type { Column } from "../../records/batch.ts";
import type { Rows, StoredColumns } from "../../records/column-source.ts";
import type { Interval } from "../../records/intervals.ts";
import type { Field, RecordType } from "../../records/schema.ts";
import { readRange } from "../../runtime/files.ts";
import { lastNotAbove } from "../../runtime/sorted.ts";
import type { Chunk } from "./chunks.ts";
import { SliceReader, storedNameOf } from "./group-reader.ts";
import { type ChunkPages, type Page, walkPages } from "./pages.ts";
import { ensureIntact, isCount } from "./read-errors.ts";
import type { GroupSlice } from "./slices.ts";
import { NotFetched, SparseFile } from "./sparse-file.ts";

/** Whether a chosen row lies from `first` up to `end`. */
function holdsChosen(chosen: Rows | undefined, first: number, end: number): boolean {
  return !chosen || chosen[lastNotAbove(chosen, end - 1)] >= first;
}

export function rangesOfPages({ dictionary, data }: ChunkPages, chosen?: Rows): Interval[] {
  const pages = data.filter(({ first, values }) => holdsChosen(chosen, first, first + values));
  return [...dictionary ? [dictionary] : [], ...pages].map(({ start, storedBytes }) => [start, start + storedBytes]);
}

/** The pages that hold a chosen row, by the file's own list of them. */
function locatePages(file: SparseFile, chunk: Chunk, chosen: Rows): ChunkPages {
  const [indexStart, indexEnd] = chunk.offsetIndex!;
  const view = new DataView(readRange(file, indexStart, indexEnd - indexStart).buffer);
  const locations = readOffsetIndex({ view, offset: 0 }).page_locations;
  const firstRows = [...locations.map(({ first_row_index }) => Number(first_row_index)), chunk.values];
  ensureIntact(firstRows[0] === 0);
  const wanted = locations.flatMap(({ offset, compressed_page_size: bytes }, place) => {
    const [first, end] = firstRows.slice(place, place + 2);
    ensureIntact(isCount(Number(offset) - chunk.start, chunk.bytes - bytes));
    return holdsChosen(chosen, first, end) ? [{ start: Number(offset), bytes, first, values: end - first }] : [];
  });
  const dictionaryBytes = Number(locations[0].offset) - chunk.start;
  file.expect([
    [chunk.start, chunk.start + dictionaryBytes],
    ...wanted.map(({ start, bytes }): Interval => [start, start + bytes]),
  ]);
  const pageAt = (start: number, bytes: number, values: number): Page =>
    walkPages(file, { ...chunk, start, bytes }, values).next().value;
  const data = wanted.map(({ start, bytes, first, values }) => {
    const page = pageAt(start, bytes, values);
    ensureIntact(page.values === values);
    return { ...page, first };
  });
  return { data, dictionary: dictionaryBytes ? pageAt(chunk.start, dictionaryBytes, 1) : undefined };
}

export class FetchedSlice implements StoredColumns {
  readonly type: RecordType;
  readonly rows: number;

  constructor(readonly file: SparseFile, readonly slice: GroupSlice, readonly reader: StoredColumns) {
    this.type = reader.type;
    this.rows = reader.rows;
  }

  #read(field: Field, name: string, chosen?: Rows): Column | undefined {
    const { file, slice, reader } = this;
    const { chunks, nested } = slice.group.columns[name];
    const [chunk] = chunks;
    if (chosen && !nested && chunk.offsetIndex && slice.rows === slice.group.rows) {
      const columns = { [name]: { chunks: [{ ...chunk, pages: locatePages(file, chunk, chosen) }] } };
      return new SliceReader(file, this.type, { ...slice, group: { ...slice.group, columns } }).column(field, chosen);
    }
    file.expect(
      chunks.flatMap(({ pages, start, bytes }) => pages ? rangesOfPages(pages, chosen) : [[start, start + bytes]]),
    );
    return reader.column(field, chosen);
  }

  column(field: Field, chosen?: Rows): Column | undefined {
    const name = storedNameOf(field, this.slice.group);
    try {
      return name === undefined || chosen?.length === 0 ? undefined : this.#read(field, name, chosen);
    } catch (error) {
      if (!(error instanceof NotFetched)) throw error;
    }
  }
}
