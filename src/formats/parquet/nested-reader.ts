// Reads a list, a struct or a map as JavaScript values. Pages are decoded as for any column, and hyparquet puts their
// leaves together again. Only a file with such a column loads this.

import type { SchemaTree } from "hyparquet";
import { assembleLists, assembleNested } from "hyparquet/src/assemble.js";
import { DEFAULT_PARSERS } from "hyparquet/src/convert.js";
import type { Column } from "../../records/batch.ts";
import { rawJson, type SourceValue } from "../../records/convert-value.ts";
import { heapBytes, withScratch } from "../../runtime/kernel.ts";
import { allocateCells, gatherCells } from "./cells.ts";
import { type Chunk, leafPaths } from "./chunks.ts";
import type { RowRange } from "./column-reader.ts";
import { PageDecoder, readLevels } from "./page-decoder.ts";
import { type ChunkPages, listPages, type Page } from "./pages.ts";
import { ensureIntact } from "./read-errors.ts";
import { bytesReader, sourceValues } from "./source-values.ts";
import { isByteString } from "./stored-type.ts";

/** hyparquet's paths start at the root of the schema. */
const ROOT: SchemaTree = { element: { name: "schema", repetition_type: "REQUIRED" }, children: [], count: 1, path: [] };

/** The rows of one leaf, in order. A page does not say which rows it holds, so none can be passed over. */
class LeafCursor {
  readonly #pages: ChunkPages;
  #nextPage = 0;
  /** Decoded rows. The last may go on in the next page. */
  #rows: unknown[] = [];
  /** The row of the group that `#rows` starts with. */
  #firstRow = 0;

  constructor(file: Deno.FsFile, readonly name: string, readonly chunk: Chunk, readonly path: SchemaTree[]) {
    this.#pages = listPages(file, chunk, chunk.values);
  }

  #leafValues(stored: Column, count: number): SourceValue[] {
    const { type } = this.chunk;
    const isInVariant = this.path.some(({ element }) => element.logical_type?.type === "VARIANT");
    if (isInVariant && type.kind === "binary") {
      const bytesAt = bytesReader(stored, count);
      return Array.from({ length: count }, (_, index) => new Uint8Array(bytesAt(index)));
    }
    const values = sourceValues(stored, count, type);
    // A map's keys become the keys of an object, which are text.
    const isKey = this.path.at(-1)!.element.name === "key" && this.path.at(-3)?.element.converted_type === "MAP";
    if (type.kind === "decimal" && !isKey) return values.map((digits) => rawJson(String(digits)));
    return type.kind === "timestamp" ? values.map((time) => (time as Date).toJSON()) : values;
  }

  #decodePage(file: Deno.FsFile, page: Page): void {
    const { chunk } = this;
    const decoder = new PageDecoder(file, chunk, this.#pages.dictionary);
    const parts = decoder.unpack(page);
    const repetitions = readLevels(parts.repetitionLevels, chunk.maxRepetitionLevel, page.values);
    const definitions = readLevels(parts.definitionLevels, chunk.maxDefinitionLevel, page.values);
    const nulls = definitions.reduce((sum, level) => sum + Number(level < chunk.maxDefinitionLevel), 0);
    const present = page.values - nulls;

    const cells = allocateCells(present);
    heapBytes(cells.valid, present).fill(1);
    decoder.decodeValues(page, parts.values, present, cells.cells);
    const stored = gatherCells(cells, isByteString(chunk.type), present);
    const values = this.#leafValues({ ...stored, name: this.name }, present);

    if (chunk.maxDefinitionLevel === 0) this.#rows = this.#rows.concat(values);
    else assembleLists(this.#rows, definitions, repetitions, values, [ROOT, ...this.path]);
  }

  /** Frees the rows before `row`, but for the last decoded, which the next page may add to. */
  #dropBefore(row: number): void {
    const count = Math.min(row - this.#firstRow, this.#rows.length - 1);
    if (count <= 0) return;
    this.#rows = this.#rows.slice(count);
    this.#firstRow += count;
  }

  take(file: Deno.FsFile, [from, to]: RowRange): unknown[] {
    const { data: pages } = this.#pages;
    while (this.#firstRow + this.#rows.length <= to && this.#nextPage < pages.length) {
      this.#dropBefore(from);
      withScratch(() => this.#decodePage(file, pages[this.#nextPage]));
      this.#nextPage++;
    }
    const taken = this.#rows.slice(from - this.#firstRow, to - this.#firstRow);
    ensureIntact(taken.length === to - from);
    // They are about to be built into whole values, which should not outlive their slice.
    this.#rows.fill(null, from - this.#firstRow, to - this.#firstRow);
    return taken;
  }
}

function keyOf(node: SchemaTree): string {
  return node.path.join(".");
}

/** hyparquet gives undefined for a null list or map, and JSON would leave out its key. */
function withNulls(value: unknown): SourceValue {
  if (typeof value !== "object" || value === null) return (value ?? null) as SourceValue;
  // A number with exact digits, from `rawJson`.
  if (Object.isFrozen(value)) return value;
  const members = value as Record<string, unknown>;
  for (const key of Object.keys(members)) members[key] = withNulls(members[key]);
  return value;
}

/** One nested column of a row group. Its slices are cheapest read in order. */
export class NestedReader {
  #leaves: LeafCursor[] = [];
  /** The slice that the cursors have just passed. */
  #last?: { from: number; values: SourceValue[] };

  constructor(readonly name: string, readonly schema: SchemaTree, readonly chunks: Chunk[]) {}

  #rewind(file: Deno.FsFile): void {
    const paths = leafPaths(this.schema);
    this.#leaves = paths.map((path, index) => new LeafCursor(file, this.name, this.chunks[index], path));
  }

  #assemble(file: Deno.FsFile, [from, to]: RowRange): SourceValue[] {
    const byPath = new Map<string, unknown[]>();
    for (const leaf of this.#leaves) byPath.set(keyOf(leaf.path.at(-1)!), leaf.take(file, [from, to]));
    assembleNested(byPath, this.schema, DEFAULT_PARSERS);
    // A struct without fields has no leaves.
    const rows = byPath.get(keyOf(this.schema)) ?? new Array(to - from).fill(null);
    ensureIntact(rows.length === to - from);
    return rows.map(withNulls);
  }

  read(file: Deno.FsFile, [from, to]: RowRange): SourceValue[] {
    if (this.#last?.from === from) return this.#last.values;
    if (!this.#last || from < this.#last.from) this.#rewind(file);
    // A read that fails leaves the cursors half way, so the next must start again.
    this.#last = undefined;
    const values = this.#assemble(file, [from, to]);
    this.#last = { from, values };
    return values;
  }
}
