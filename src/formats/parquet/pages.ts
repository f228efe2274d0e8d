// Finds the pages of a chunk, from their headers alone.

import type { Encoding, PageHeader } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { type RandomAccess, readRange } from "../../runtime/files.ts";
import { type Chunk, MAX_GROUP_ROWS, SLICE_ROWS } from "./chunks.ts";
import { ensureIntact, isCount } from "./read-errors.ts";

/** Headers are a few dozen bytes, unless a writer put long statistics in them. */
const USUAL_HEADER_BYTES = 256;
/** A page within both limits is cheap enough to decode again for each slice. pyarrow's and Polars' all are. */
const GIANT_PAGE_VALUES = 2 ** 20;
const GIANT_PAGE_BYTES = 4 * 2 ** 20;

export interface Page {
  /** Where its content starts in the file. */
  start: number;
  storedBytes: number;
  /** Once it is decompressed. */
  bytes: number;
  /** How many values the chunk has before this page. Outside lists, a value is a row. */
  first: number;
  /** Nulls included. */
  values: number;
  encoding?: Encoding;
  isDictionary?: boolean;
  version2?: PageHeader["data_page_header_v2"];
}

export interface ChunkPages {
  dictionary?: Page;
  data: Page[];
}

function readHeader(file: RandomAccess, start: number, room: number): { header: PageHeader; length: number } {
  for (let guess = USUAL_HEADER_BYTES;; guess *= 64) {
    const bytes = readRange(file, start, Math.min(guess, room));
    const reader = { view: new DataView(bytes.buffer), offset: 0 };
    try {
      const header = parquetHeader(reader);
      return { header, length: reader.offset };
    } catch (error) {
      if (guess >= room) throw error;
    }
  }
}

export function* walkPages(file: RandomAccess, chunk: Chunk, totalValues: number): Generator<Page> {
  const end = chunk.start + chunk.bytes;
  for (let at = chunk.start, first = 0; first < totalValues;) {
    const { header, length } = readHeader(file, at, end - at);
    const start = at + length;
    const dataHeader = header.data_page_header ?? header.data_page_header_v2;
    const values = dataHeader?.num_values ?? 0;
    ensureIntact(isCount(header.compressed_page_size, end - start));
    ensureIntact(isCount(values, Math.min(MAX_GROUP_ROWS, totalValues - first)));
    // Rows that were counted and never decoded would be read from whatever the heap held.
    ensureIntact(!header.dictionary_page_header || values === 0);
    const { compressed_page_size: storedBytes, uncompressed_page_size: bytes, dictionary_page_header } = header;
    const page = { start, storedBytes, bytes, first, version2: header.data_page_header_v2 };
    if (values > 0) yield { ...page, values, encoding: dataHeader!.encoding };
    else if (dictionary_page_header) {
      const { num_values: size, encoding } = dictionary_page_header;
      yield { ...page, values: size, encoding, isDictionary: true };
    }
    at = start + header.compressed_page_size;
    first += values;
  }
}

export function listPages(file: RandomAccess, chunk: Chunk, totalValues: number): ChunkPages {
  if (chunk.pages) return chunk.pages;
  const pages = [...walkPages(file, chunk, totalValues)];
  return {
    dictionary: pages.findLast((page) => page.isDictionary),
    data: pages.filter((page) => !page.isDictionary),
  };
}

export function isDictionaryCoded({ encoding }: Page): boolean {
  return encoding === "RLE_DICTIONARY" || encoding === "PLAIN_DICTIONARY";
}

/** DuckDB and fastparquet put up to a whole row group in one page. */
export function isGiant({ bytes, values }: Page): boolean {
  if (values <= SLICE_ROWS) return false;
  return values > GIANT_PAGE_VALUES || bytes > GIANT_PAGE_BYTES;
}
