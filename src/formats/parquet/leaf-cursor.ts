// Reads one leaf of a nested column, in order. A page does not say which rows it holds, so none can be passed over.
//
// A leaf is a list of entries. An entry's repetition level is 0 where it starts a row, and its definition level is
// the leaf's highest where it has a value.

import { type Batch, type Column, sliceBatch, toBatch, toTable } from "../../records/batch.ts";
import { allocateCells, gatherCells } from "../../records/cells.ts";
import type { SourceValue } from "../../records/convert-value.ts";
import { release } from "../../runtime/buffers.ts";
import type { RandomAccess } from "../../runtime/files.ts";
import { heapBytes, withScratch } from "../../runtime/kernel.ts";
import type { Chunk } from "./chunks.ts";
import type { RowRange } from "./column-reader.ts";
import { PageDecoder, readLevels } from "./page-decoder.ts";
import { type ChunkPages, listPages, type Page } from "./pages.ts";
import { ensureIntact } from "./read-errors.ts";
import { isByteString } from "./stored-type.ts";

export interface Entries {
  repetitions: number[];
  definitions: number[];
  values: SourceValue[];
}

/** Outside the heap, and with no object for each value, since a page may have millions. */
interface DecodedPage {
  repetitions: Uint8Array;
  definitions: Uint8Array;
  values: Batch;
  nextEntry: number;
  nextValue: number;
}

function decodePage(decoder: PageDecoder, page: Page): DecodedPage {
  const { type, maxRepetitionLevel, maxDefinitionLevel } = decoder.chunk;
  const parts = decoder.unpack(page);
  const repetitions = readLevels(parts.repetitionLevels, maxRepetitionLevel, page.values);
  const definitions = readLevels(parts.definitionLevels, maxDefinitionLevel, page.values);
  let present = 0;
  for (let entry = 0; entry < page.values; entry++) present += Number(definitions[entry] === maxDefinitionLevel);

  const cells = allocateCells(present);
  heapBytes(cells.valid, present).fill(1);
  decoder.decodeValues(page, parts.values, present, cells.cells);
  const stored = gatherCells(cells, isByteString(type), present);
  const values = toBatch({ rows: present, columns: [stored] });
  return { repetitions, definitions, values, nextEntry: 0, nextValue: 0 };
}

export class LeafCursor {
  readonly #pages: ChunkPages;
  #nextPage = 0;
  #page?: DecodedPage;
  #rowsStarted = 0;

  constructor(
    file: RandomAccess,
    readonly chunk: Chunk,
    readonly readValues: (stored: Column, count: number) => SourceValue[],
  ) {
    this.#pages = listPages(file, chunk, chunk.values);
  }

  /** The page that has the next entry, if there is one. */
  #currentPage(file: RandomAccess): DecodedPage | undefined {
    if (this.#page && this.#page.nextEntry < this.#page.repetitions.length) return this.#page;
    if (this.#page) release(this.#page.values.buffer);
    const next = this.#pages.data.at(this.#nextPage++);
    const decoder = new PageDecoder(file, this.chunk, this.#pages.dictionary);
    return this.#page = next && withScratch(() => decodePage(decoder, next));
  }

  /** Moves to the entry that starts `row`. False if the page ends first. */
  #advance(page: DecodedPage, row: number): boolean {
    for (; page.nextEntry < page.repetitions.length; page.nextEntry++) {
      const startsRow = page.repetitions[page.nextEntry] === 0;
      if (startsRow && this.#rowsStarted === row) return true;
      if (startsRow) this.#rowsStarted++;
      if (page.definitions[page.nextEntry] === this.chunk.maxDefinitionLevel) page.nextValue++;
    }
    return false;
  }

  /** Adds the entries that the page has passed since `firstEntry` and `firstValue`. */
  #collect(page: DecodedPage, firstEntry: number, firstValue: number, entries: Entries): void {
    for (let entry = firstEntry; entry < page.nextEntry; entry++) {
      entries.repetitions.push(page.repetitions[entry]);
      entries.definitions.push(page.definitions[entry]);
    }
    const passed = sliceBatch(page.values, firstValue, page.nextValue);
    const values = withScratch(() => this.readValues(toTable(passed).columns[0], passed.rows));
    for (const value of values) entries.values.push(value);
  }

  /** The rows must come after any that were taken before. */
  take(file: RandomAccess, [from, to]: RowRange): Entries {
    let page = this.#currentPage(file);
    while (page && !this.#advance(page, from)) page = this.#currentPage(file);

    const entries: Entries = { repetitions: [], definitions: [], values: [] };
    while (page) {
      const { nextEntry, nextValue } = page;
      const isDone = this.#advance(page, to);
      this.#collect(page, nextEntry, nextValue, entries);
      page = isDone ? undefined : this.#currentPage(file);
    }
    ensureIntact(this.#rowsStarted === to);
    return entries;
  }
}
