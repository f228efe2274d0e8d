// A slice of a row group as a source of columns.

import type { Column } from "../../records/batch.ts";
import type { DictionaryView, Rows, StoredColumns } from "../../records/column-source.ts";
import type { SourceValue } from "../../records/convert-value.ts";
import type { Field, RecordType } from "../../records/schema.ts";
import type { RandomAccess } from "../../runtime/files.ts";
import type { GroupColumn } from "./chunks.ts";
import { ChunkReader, type RowRange } from "./column-reader.ts";
import { convertColumn, convertValues } from "./convert-column.ts";
import { canDecompress } from "./decompress.ts";
import type { Group } from "./footer.ts";
import { type GroupProgress, progressOf } from "./group-progress.ts";
import { UnsupportedColumn } from "./read-errors.ts";
import type { GroupSlice } from "./slices.ts";

let nestedModule: typeof import("./nested-reader.ts") | undefined;

function checkCodecs(name: string, { chunks }: GroupColumn): void {
  // A codec without a name is damage, which reading a page reports.
  const codec = chunks.map((chunk) => chunk.codec).find((codec) => codec && !canDecompress(codec));
  if (!codec) return;
  throw new UnsupportedColumn(
    `${name} is compressed with ${codec}, which arctic does not read; write the file with zstd, snappy, gzip or brotli`,
  );
}

/** The stored column that the field is read from. */
export function storedNameOf({ key, fallbackKey }: Field, { columns }: Group): string | undefined {
  const name = [key, fallbackKey].find((name) => name !== undefined && Object.hasOwn(columns, name));
  if (name !== undefined) checkCodecs(name, columns[name]);
  return name;
}

/** Make one through `openSlice`, which loads what it needs. */
export class SliceReader implements StoredColumns {
  readonly rows: number;
  readonly #range: RowRange;
  readonly #columns: Record<string, GroupColumn>;
  readonly #progress: GroupProgress;
  readonly #readers = new Map<string, ChunkReader>();

  constructor(readonly file: RandomAccess, readonly type: RecordType, readonly slice: GroupSlice) {
    this.rows = slice.rows;
    this.#range = [slice.rowInGroup, slice.rowInGroup + slice.rows];
    this.#columns = slice.group.columns;
    this.#progress = progressOf(slice);
  }

  #sourceOf(field: Field): string | undefined {
    return storedNameOf(field, this.slice.group);
  }

  #chunkReader(name: string): ChunkReader {
    const opened = this.#readers.get(name);
    if (opened) return opened;
    const [chunk] = this.#columns[name].chunks;
    const progress = this.#progress.chunks.get(name) ?? {};
    this.#progress.chunks.set(name, progress);
    const reader = new ChunkReader(this.file, name, chunk, this.slice.group.rows, this.#range, progress);
    this.#readers.set(name, reader);
    return reader;
  }

  #readNested(name: string): SourceValue[] {
    const { nested, chunks } = this.#columns[name];
    const reader = this.#progress.nested.get(name) ?? new nestedModule!.NestedReader(name, nested!, chunks);
    this.#progress.nested.set(name, reader);
    return reader.read(this.file, this.#range);
  }

  column(field: Field, chosen?: Rows): Column | undefined {
    const name = this.#sourceOf(field);
    if (name === undefined) return undefined;
    if (this.#columns[name].nested) {
      const values = this.#readNested(name);
      return convertValues(chosen ? Array.from(chosen, (row) => values[row]) : values, field);
    }
    const reader = this.#chunkReader(name);
    return convertColumn(reader.read(chosen), chosen?.length ?? this.rows, reader.chunk.type, field);
  }

  dictionary(field: Field): DictionaryView | undefined {
    const name = this.#sourceOf(field);
    if (name === undefined || field.type !== "text") return undefined;
    const { nested, chunks } = this.#columns[name];
    if (nested || chunks[0].type.kind !== "text") return undefined;
    const reader = this.#chunkReader(name);
    const distinct = reader.distinct();
    return distinct && { ...distinct, substitute: (bytes, chosen) => reader.substitute(bytes, chosen) };
  }
}

/** Loads what the slice needs. The columns live in the heap, so call the result inside `withScratch`. */
export async function openSlice(file: RandomAccess, type: RecordType, slice: GroupSlice): Promise<() => StoredColumns> {
  const hasNested = Object.values(slice.group.columns).some((column) => column.nested);
  if (hasNested) nestedModule ??= await import("./nested-reader.ts");
  return () => new SliceReader(file, type, slice);
}
