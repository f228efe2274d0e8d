// Encodes one column of a row group, as plain or dictionary pages. The delta encodings are smaller, but common readers
// refuse them or, worse, read wrong values from them.

import { constants } from "node:zlib";
import type { ColumnMetaData, Encoding, PageHeader } from "hyparquet";
import type { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import {
  type Column,
  dataOffset,
  type Dictionary,
  dictionaryOf,
  rowsThatFill,
  SLOT_BYTES,
} from "../../records/batch.ts";
import { ID_FIELDS } from "../../records/schema.ts";
import { heap, heapBytes, kernel, withScratch } from "../../runtime/kernel.ts";
import { compressedBound, ZstdContext } from "../zstd/context.ts";
import { boundsOf } from "./column-statistics.ts";
import type { ChunkPages, Page } from "./pages.ts";
import { schemaElement } from "./schema-elements.ts";

/** Larger pages of text compress better; smaller ones let a selective query skip more. */
const PAGE_BYTES = 2 * 1024 * 1024;
/** A long column starts with a short page, so that a look at its first rows is quick. */
const FIRST_PAGE_ROWS = 100;
const MAX_DICTIONARY_BYTES = 1024 * 1024;
/** Reading one block takes its columns' whole dictionaries. */
const MAX_DICTIONARY_BYTES_OF_BLOCKS = 128 * 1024;
/** The most that levels and an encoded number or length take for one row. */
const MAX_ROW_OVERHEAD = 12;
const MAX_PAGE_OVERHEAD = 2048;
const LONG_TEXT_BYTES = 256;

function encoderWith(hashLog: number, minMatch: number, level = 1): ZstdContext {
  return ZstdContext.encoder({
    [constants.ZSTD_c_compressionLevel]: level,
    [constants.ZSTD_c_hashLog]: hashLog,
    [constants.ZSTD_c_minMatch]: minMatch,
    [constants.ZSTD_c_windowLog]: 21,
    [constants.ZSTD_c_checksumFlag]: 1,
  });
}

/** Level 1's single hash table, made larger. On text that is near level 3's size at near level 1's speed. */
const usualEncoder = encoderWith(16, 7);
/** Long texts are nearly all of their file, so there a table twice as large is worth its 15% more time. */
const longTextEncoder = encoderWith(17, 7);
/** On the small page of a block, level 3 is as fast as those, and wins back half of what the size costs. */
const blockEncoder = encoderWith(16, 6, 3);
/** An id or a time is most like the one before it. A small table forgets distant ones, which cost more to refer to. */
const serialEncoder = encoderWith(10, 5);

type PageKind = Omit<PageHeader, "uncompressed_page_size" | "compressed_page_size">;
/** Writes at the address `out`, and returns the address after what it wrote. */
type Fill = (out: number) => number;

function plainEncoder(column: Column, rows: number, valueBytes: number, isBlock = false): ZstdContext {
  if (!column.offsets || ID_FIELDS.includes(column.name)) return serialEncoder;
  if (isBlock) return blockEncoder;
  return valueBytes >= rows * LONG_TEXT_BYTES ? longTextEncoder : usualEncoder;
}

function putPlain(out: number, column: Column, from: number, rows: number): number {
  const valid = column.valid + from;
  if (column.offsets) return kernel.putPlain(out, valid, column.offsets + from * 4, column.data, rows, 0);
  const slots = column.data + from * SLOT_BYTES;
  if (column.type === "boolean") return kernel.putPlainBooleans(out, valid, slots, rows);
  return kernel.putPlain(out, valid, 0, slots, rows, column.type === "int32" ? 4 : SLOT_BYTES);
}

/** Codes of whole bytes are larger before zstd and smaller after it. */
function codeWidth(dictionarySize: number): number {
  if (dictionarySize <= 16) return 4;
  return dictionarySize <= 256 ? 8 : 16;
}

class ChunkWriter {
  uncompressedBytes = 0;
  readonly encodings = new Set<Encoding>(["RLE"]);
  readonly pages: ChunkPages = { data: [] };

  constructor(readonly output: ByteWriter, readonly column: Column, readonly rows: number) {}

  #page(
    kind: PageKind,
    maxBytes: number,
    encoder: ZstdContext,
    fill: Fill,
  ): Pick<Page, "start" | "storedBytes" | "bytes"> {
    return withScratch(() => {
      const start = kernel.allocate(maxBytes + MAX_PAGE_OVERHEAD);
      const size = fill(start) - start;
      const room = compressedBound(size);
      const target = kernel.allocate(room);
      const { written } = encoder.step(heapBytes(start, size), heapBytes(target, room));
      const headerStart = this.output.offset;
      writePageHeader(this.output, { ...kind, uncompressed_page_size: size, compressed_page_size: written });
      this.uncompressedBytes += this.output.offset - headerStart + size;
      this.output.appendBytes(heapBytes(target, written));
      return { start: this.output.offset - written, storedBytes: written, bytes: size };
    });
  }

  #dataPage(
    encoding: Encoding,
    from: number,
    rows: number,
    valueBytes: number,
    encoder: ZstdContext,
    putValues: Fill,
  ): void {
    this.encodings.add(encoding);
    const kind: PageKind = {
      type: "DATA_PAGE",
      data_page_header: {
        num_values: rows,
        encoding,
        definition_level_encoding: "RLE",
        repetition_level_encoding: "RLE",
      },
    };
    const page = this.#page(kind, rows * MAX_ROW_OVERHEAD + valueBytes, encoder, (out) => {
      const afterLevels = kernel.putDefinitionLevels(out, this.column.valid + from, rows);
      return putValues(afterLevels);
    });
    this.pages.data.push({ ...page, first: from, values: rows, encoding });
  }

  dictionaryPage({ values, size }: Dictionary): void {
    this.encodings.add("PLAIN");
    const kind: PageKind = { type: "DICTIONARY_PAGE", dictionary_page_header: { num_values: size, encoding: "PLAIN" } };
    const valueBytes = dataOffset(heap(), values, size);
    const encoder = plainEncoder(values, size, valueBytes);
    const page = this.#page(
      kind,
      size * MAX_ROW_OVERHEAD + valueBytes,
      encoder,
      (out) => putPlain(out, values, 0, size),
    );
    this.pages.dictionary = { ...page, first: 0, values: size, encoding: "PLAIN", isDictionary: true };
  }

  codesPages({ codes, size }: Dictionary, pageRows = this.rows): void {
    for (let from = 0, coded = 0; from < this.rows; from += pageRows) {
      const rows = Math.min(pageRows, this.rows - from);
      const present = kernel.countValid(this.column.valid + from, rows);
      const putCodes: Fill = (out) => kernel.putDictionaryCodes(out, codes + coded * 4, present, codeWidth(size));
      this.#dataPage("RLE_DICTIONARY", from, rows, 0, usualEncoder, putCodes);
      coded += present;
    }
  }

  #endOfPlainPage(from: number, pageRows?: number): number {
    const { column, rows } = this;
    // nanoparquet 0.4.3 misreads booleans that span pages.
    if (column.type === "boolean") return rows;
    if (pageRows) return Math.min(rows, from + pageRows);
    const startsShort = from === 0 && rows > 10 * FIRST_PAGE_ROWS;
    return rowsThatFill({ buffer: heap(), columns: [column] }, from, startsShort ? FIRST_PAGE_ROWS : rows, PAGE_BYTES);
  }

  plainPages(pageRows?: number): void {
    const { column } = this;
    for (let from = 0, to = 0; from < this.rows; from = to) {
      to = this.#endOfPlainPage(from, pageRows);
      const rows = to - from;
      const valueBytes = dataOffset(heap(), column, to) - dataOffset(heap(), column, from);
      const encoder = plainEncoder(column, rows, valueBytes, pageRows !== undefined);
      this.#dataPage("PLAIN", from, rows, valueBytes, encoder, (out) => putPlain(out, column, from, rows));
    }
  }
}

function chooseDictionary(column: Column, rows: number, present: number, maxBytes: number): Dictionary | undefined {
  if (present === 0 || column.type === "boolean" || column.type === "double") return undefined;
  // A dictionary pays when its values come twice on average.
  return dictionaryOf(column, rows, present >> 1, maxBytes);
}

export interface WrittenColumn {
  /** Its offsets, and those of the pages, count from the start of the output. */
  metadata: ColumnMetaData;
  pages: ChunkPages;
  /** The one that it was written with. It is in the heap. */
  dictionary?: Dictionary;
}

/** Appends the column's pages to `output`. With `blockRows`, each block of that many rows has a page of its own. */
export function writeColumn(output: ByteWriter, column: Column, rows: number, blockRows?: number): WrittenColumn {
  const start = output.offset;
  const writer = new ChunkWriter(output, column, rows);
  const present = kernel.countValid(column.valid, rows);
  const dictionary = chooseDictionary(
    column,
    rows,
    present,
    blockRows ? MAX_DICTIONARY_BYTES_OF_BLOCKS : MAX_DICTIONARY_BYTES,
  );
  if (dictionary) writer.dictionaryPage(dictionary);
  const dataStart = output.offset;
  if (dictionary) writer.codesPages(dictionary, blockRows);
  else writer.plainPages(blockRows);
  const bounds = present > 0 ? boundsOf(dictionary?.values ?? column, dictionary?.size ?? rows) : {};
  const metadata: ColumnMetaData = {
    type: schemaElement(column).type!,
    encodings: [...writer.encodings],
    path_in_schema: [column.name],
    codec: "ZSTD",
    num_values: BigInt(rows),
    total_uncompressed_size: BigInt(writer.uncompressedBytes),
    total_compressed_size: BigInt(output.offset - start),
    data_page_offset: BigInt(dataStart),
    dictionary_page_offset: dictionary && BigInt(start),
    statistics: { ...bounds, null_count: BigInt(rows - present) },
  };
  return { metadata, pages: writer.pages, dictionary };
}
