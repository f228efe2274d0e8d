// Decodes one column of a slice, as it is stored. Pages that hold no chosen row are not even decompressed.

import { type Column, toBatch, toTable } from "../../records/batch.ts";
import { allocateCells, type Cells, cellsFrom, copyCells, gatherCells } from "../../records/cells.ts";
import type { Rows } from "../../records/column-source.ts";
import type { RandomAccess } from "../../runtime/files.ts";
import { copyIn, withScratch } from "../../runtime/kernel.ts";
import { lastNotAbove } from "../../runtime/sorted.ts";
import type { Chunk } from "./chunks.ts";
import { GiantPages } from "./giant-page.ts";
import { PageDecoder, type PageDictionary } from "./page-decoder.ts";
import { type ChunkPages, isDictionaryCoded, isGiant, listPages, type Page } from "./pages.ts";
import { isByteString } from "./stored-type.ts";

const HEAD_ROWS = 1000;

/** Rows of a group, from the first up to the second. */
export type RowRange = [from: number, to: number];

/** What reading one slice of a chunk leaves for the next. None of it is in the heap. */
export interface ChunkProgress {
  pages?: ChunkPages;
  giants?: GiantPages;
}

export class ChunkReader {
  readonly #from: number;
  readonly #rows: number;
  /** Those that overlap the slice. */
  readonly #pages: Page[];
  readonly #decoder: PageDecoder;
  readonly #giants: GiantPages;
  readonly #decoded = new Set<Page>();
  #cells?: Cells;

  constructor(
    file: RandomAccess,
    readonly name: string,
    readonly chunk: Chunk,
    groupRows: number,
    [from, to]: RowRange = [0, groupRows],
    progress: ChunkProgress = {},
  ) {
    const pages = progress.pages ??= listPages(file, chunk, groupRows);
    this.#giants = progress.giants ??= new GiantPages();
    this.#from = from;
    this.#rows = to - from;
    this.#pages = pages.data.filter(({ first, values }) => first < to && first + values > from);
    this.#decoder = new PageDecoder(file, chunk, pages.dictionary);
  }

  /** The rows of the slice that the page holds. */
  #overlap({ first, values }: Page): RowRange {
    return [Math.max(0, first - this.#from), Math.min(this.#rows, first + values - this.#from)];
  }

  /** The decoder is told that they are coming. */
  #pagesWith(chosen?: Rows): Page[] {
    const hasChosen = (page: Page): boolean => {
      const [from, to] = this.#overlap(page);
      return chosen![lastNotAbove(chosen!, to - 1)] >= from;
    };
    return this.#decoder.upcoming = chosen ? this.#pages.filter(hasChosen) : this.#pages;
  }

  #decode(page: Page, sliceCells: Cells, dictionary?: PageDictionary): void {
    const [from, to] = this.#overlap(page);
    const target = cellsFrom(sliceCells, from);
    if (to - from === page.values) return this.#decoder.decodeRows(page, target, dictionary);
    const rowInGroup = this.#from + from;
    if (isGiant(page)) return this.#giants.decodeShare(this.#decoder, page, rowInGroup, target);
    const whole = allocateCells(page.values);
    this.#decoder.decodeRows(page, whole, dictionary);
    copyCells(cellsFrom(whole, rowInGroup - page.first), target, to - from);
  }

  #gather(cells: Cells, count: number, chosen?: Rows): Column {
    return { ...gatherCells(cells, isByteString(this.chunk.type), count, chosen), name: this.name };
  }

  /**
   * The first few rows, as a limit asks for, or undefined where that would save nothing. Each column's page takes the
   * place of the one before, since fresh memory costs more than decoding does.
   */
  #readHead(chosen: Rows): Column | undefined {
    const [page] = this.#pages;
    const rows = (chosen.at(-1) ?? Infinity) + 1;
    const isHead = this.#from === 0 && page?.first === 0 && rows <= HEAD_ROWS && rows <= page?.values &&
      this.#rows > HEAD_ROWS;
    if (!isHead || this.#cells || page.encoding !== "PLAIN" && !isDictionaryCoded(page)) return undefined;
    const batch = withScratch(() => {
      const cells = allocateCells(rows);
      this.#decoder.copy().decodeRows(page, cells, undefined, rows);
      return toBatch({ rows: chosen.length, columns: [this.#gather(cells, rows, chosen)] });
    });
    return toTable(batch).columns[0];
  }

  /** A page that a filter has decoded is not decoded again for printing. */
  read(chosen?: Rows): Column {
    const head = chosen && this.#readHead(chosen);
    if (head) return head;
    this.#cells ??= allocateCells(this.#rows);
    for (const page of this.#pagesWith(chosen)) {
      if (!this.#decoded.has(page)) this.#decode(page, this.#cells);
      this.#decoded.add(page);
    }
    return this.#gather(this.#cells, this.#rows, chosen);
  }

  /** The chunk's distinct values, when every page of the slice refers to them. */
  distinct(): { values: Column; size: number } | undefined {
    const keepsCodes = (page: Page): boolean => isDictionaryCoded(page) && !isGiant(page);
    if (!this.#decoder.dictionaryPage || !this.#pages.every(keepsCodes)) return undefined;
    const dictionary = this.#decoder.dictionary();
    return { values: this.#gather(dictionary, dictionary.size), size: dictionary.size };
  }

  /** An integer column that has, in place of each distinct value, its byte in `substitutes`. */
  substitute(substitutes: Uint8Array, chosen?: Rows): Column {
    // A cell is two words, the low one first.
    const words = new Uint32Array(substitutes.length * 2);
    substitutes.forEach((byte, code) => words[code * 2] = byte);
    const dictionary = { ...this.#decoder.dictionary(), cells: copyIn(words) };
    const cells = allocateCells(this.#rows);
    for (const page of this.#pagesWith(chosen)) this.#decode(page, cells, dictionary);
    return { ...gatherCells(cells, false, this.#rows, chosen), name: this.name };
  }
}
