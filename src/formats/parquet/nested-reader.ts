// Reads a list, a struct or a map as JavaScript values. Pages are decoded as for any column, and hyparquet puts their
// leaves together again. Only a file with such a column loads this.

import type { SchemaTree } from "hyparquet";
import { assembleColumn } from "hyparquet/src/assemble.js";
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import type { Column } from "../../records/batch.ts";
import { rawJson, type SourceValue } from "../../records/convert-value.ts";
import type { RandomAccess } from "../../runtime/files.ts";
import { type Chunk, leafPaths } from "./chunks.ts";
import type { RowRange } from "./column-reader.ts";
import { LeafCursor } from "./leaf-cursor.ts";
import { bytesReader, sourceValues } from "./source-values.ts";
import type { StoredType } from "./stored-type.ts";

/** The values of the leaf at the end of `path`, as they are to stand in JSON. */
function leafValues(stored: Column, count: number, type: StoredType, path: SchemaTree[]): SourceValue[] {
  const isInVariant = path.some(({ element }) => element.logical_type?.type === "VARIANT");
  if (isInVariant && type.kind === "binary") {
    // hyparquet decodes these bytes.
    const bytesAt = bytesReader(stored, count);
    return Array.from({ length: count }, (_, index) => new Uint8Array(bytesAt(index)));
  }
  const values = sourceValues(stored, count, type);
  // A map's keys become the keys of an object, which are text.
  const isKey = path.at(-1)!.element.name === "key" && path.at(-3)?.element.converted_type === "MAP";
  if (type.kind === "decimal" && !isKey) return values.map((digits) => rawJson(String(digits)));
  return type.kind === "timestamp" ? values.map((time) => (time as Date).toJSON()) : values;
}

/** One nested column of a row group. Its slices are cheapest read in order. */
export class NestedReader {
  #leaves: { path: SchemaTree[]; cursor: LeafCursor }[] = [];
  /** The slice that the cursors have just passed. */
  #last?: { from: number; values: SourceValue[] };

  constructor(readonly name: string, readonly schema: SchemaTree, readonly chunks: Chunk[]) {}

  #rewind(file: RandomAccess): void {
    this.#leaves = leafPaths(this.schema).map((path, index) => {
      const chunk = this.chunks[index];
      const readValues = (stored: Column, count: number): SourceValue[] =>
        leafValues({ ...stored, name: this.name }, count, chunk.type, path);
      return { path, cursor: new LeafCursor(file, chunk, readValues) };
    });
  }

  #assemble(file: RandomAccess, [from, to]: RowRange): SourceValue[] {
    // A struct without fields has no leaves.
    if (this.#leaves.length === 0) return new Array(to - from).fill(null);
    const byPath: Parameters<typeof assembleColumn>[1] = new Map();
    for (const { path, cursor } of this.#leaves) {
      const { definitions, repetitions, values } = cursor.take(file, [from, to]);
      byPath.set(path.at(-1)!.path.join("."), {
        skipped: 0,
        definitionLevels: Uint8Array.from(definitions),
        repetitionLevels: Uint8Array.from(repetitions),
        data: [values],
      });
    }
    return assembleColumn(this.schema, byPath, DEFAULT_PARSERS, 0, to - from);
  }

  read(file: RandomAccess, [from, to]: RowRange): SourceValue[] {
    if (this.#last?.from === from) return this.#last.values;
    if (!this.#last || from < this.#last.from) this.#rewind(file);
    // A read that fails leaves the cursors half way, so the next must start again.
    this.#last = undefined;
    const values = this.#assemble(file, [from, to]);
    this.#last = { from, values };
    return values;
  }
}
