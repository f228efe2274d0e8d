// Encodes one column of a row group: picks the encoding, builds and compresses the pages, and finds the statistics.

import { constants } from "node:zlib";
import type { ColumnMetaData, Encoding, PageHeader, Statistics } from "hyparquet";
import type { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writePageHeader } from "hyparquet-writer/src/datapage.js";
import {
  type Column,
  dataOffset,
  type Dictionary,
  dictionaryOf,
  readValues,
  rowsThatFill,
  SLOT_BYTES,
  takeRows,
} from "../../records/batch.ts";
import { heap, heapBytes, kernel, withScratch } from "../../runtime/kernel.ts";
import { compressedBound, ZstdContext } from "../zstd/context.ts";
import { schemaElement } from "./schema-elements.ts";

/** Larger pages of text compress better; smaller ones let a selective query skip more. */
const PAGE_BYTES = 2 * 1024 * 1024;
const MAX_DICTIONARY_BYTES = 1024 * 1024;
/** More distinct numbers than this are times, which are smaller as deltas. */
const MAX_DISTINCT_NUMBERS = 8192;
/** The most that levels and an encoded number or length take for one row. */
const MAX_ROW_OVERHEAD = 12;

/** Level 1's single hash table, made larger. On text that is near level 3's size at near level 1's speed. */
function encoderWith(hashLog: number): ZstdContext {
  return ZstdContext.encoder({
    [constants.ZSTD_c_compressionLevel]: 1,
    [constants.ZSTD_c_hashLog]: hashLog,
    [constants.ZSTD_c_minMatch]: 7,
    [constants.ZSTD_c_windowLog]: 21,
    [constants.ZSTD_c_checksumFlag]: 1,
  });
}

/** Long texts are nearly all of their file, so there a table twice as large is worth its 15% more time. */
const LONG_TEXT_BYTES = 256;
const [usualEncoder, longTextEncoder] = [16, 17].map(encoderWith);

type PageKind = Omit<PageHeader, "uncompressed_page_size" | "compressed_page_size">;

class ChunkWriter {
  uncompressedBytes = 0;
  readonly encodings = new Set<Encoding>(["RLE"]);

  constructor(readonly output: ByteWriter, readonly column: Column) {}

  #page(kind: PageKind, rows: number, textBytes: number, fill: (out: number) => number): void {
    withScratch(() => {
      const start = kernel.allocate(rows * MAX_ROW_OVERHEAD + textBytes + 2048);
      const size = fill(start) - start;
      const room = compressedBound(size);
      const target = kernel.allocate(room);
      const encoder = textBytes >= rows * LONG_TEXT_BYTES ? longTextEncoder : usualEncoder;
      const { written } = encoder.step(heapBytes(start, size), heapBytes(target, room));
      const headerStart = this.output.offset;
      writePageHeader(this.output, { ...kind, uncompressed_page_size: size, compressed_page_size: written });
      this.uncompressedBytes += this.output.offset - headerStart + size;
      this.output.appendBytes(heapBytes(target, written));
    });
  }

  dataPage(encoding: Encoding, from: number, rows: number, textBytes: number, fill: (out: number) => number): void {
    this.encodings.add(encoding);
    const header = {
      num_values: rows,
      encoding,
      definition_level_encoding: "RLE",
      repetition_level_encoding: "RLE",
    } as const;
    const withLevels = (out: number): number => fill(kernel.putDefinitionLevels(out, this.column.valid + from, rows));
    this.#page({ type: "DATA_PAGE", data_page_header: header }, rows, textBytes, withLevels);
  }

  dictionaryPage({ values, size }: Dictionary): void {
    this.encodings.add("PLAIN");
    const kind: PageKind = { type: "DICTIONARY_PAGE", dictionary_page_header: { num_values: size, encoding: "PLAIN" } };
    this.#page(kind, size, dataOffset(heap(), values, size), (out) => putPlain(out, values, size));
  }

  textPages(rows: number): void {
    const { valid, offsets, data } = this.column;
    for (let from = 0, to = 0; from < rows; from = to) {
      to = rowsThatFill({ buffer: heap(), columns: [this.column] }, from, rows, PAGE_BYTES);
      const start = dataOffset(heap(), this.column, from);
      const bytes = dataOffset(heap(), this.column, to) - start;
      if (this.column.name === "id") {
        // Neighbouring ids differ in their last letter or two.
        const fill = (out: number): number =>
          kernel.putSuffixes(out, valid + from, offsets + from * 4, data, to - from);
        this.dataPage("DELTA_BYTE_ARRAY", from, to - from, bytes, fill);
        continue;
      }
      this.dataPage("DELTA_LENGTH_BYTE_ARRAY", from, to - from, bytes, (out) => {
        const text = kernel.putDeltas(out, valid + from, offsets + from * 4, data, to - from);
        new Uint8Array(heap()).copyWithin(text, data + start, data + start + bytes);
        return text + bytes;
      });
    }
  }
}

function putPlain(out: number, { type, valid, offsets, data }: Column, rows: number): number {
  if (type === "boolean") return kernel.putPlainBooleans(out, valid, data, rows);
  return kernel.putPlain(out, valid, offsets, data, rows, type === "int32" ? 4 : SLOT_BYTES);
}

function chooseDictionary(column: Column, rows: number, present: number): Dictionary | undefined {
  if (present === 0 || column.type === "boolean" || column.type === "double") return undefined;
  const maxSize = column.offsets ? present >> 1 : Math.min(present >> 1, MAX_DISTINCT_NUMBERS);
  return dictionaryOf(column, rows, maxSize, MAX_DICTIONARY_BYTES);
}

function extremesOf(column: Column, rows: number): Pick<Statistics, "min_value" | "max_value"> {
  if (column.type === "double") {
    const values = readValues(column, rows).filter((value) => value !== null) as number[];
    return { min_value: values.reduce((a, b) => Math.min(a, b)), max_value: values.reduce((a, b) => Math.max(a, b)) };
  }
  const found = kernel.allocate(8);
  kernel.findExtremes(column.valid, column.offsets, column.data, rows, found);
  const [min_value, max_value] = readValues(takeRows(column, found, 2), 2) as (string | number | bigint | boolean)[];
  return { min_value, max_value };
}

/** Appends the column's pages to `output`. The offsets in the result count from its start. */
export function writeColumn(output: ByteWriter, column: Column, rows: number): ColumnMetaData {
  const start = output.offset;
  const writer = new ChunkWriter(output, column);
  const present = kernel.countValid(column.valid, rows);
  const dictionary = chooseDictionary(column, rows, present);
  if (dictionary) writer.dictionaryPage(dictionary);
  const dataStart = output.offset;

  if (dictionary) {
    // Codes of whole bytes are larger before zstd and smaller after it.
    const width = dictionary.size > 256 ? 16 : dictionary.size > 16 ? 8 : 4;
    writer.dataPage(
      "RLE_DICTIONARY",
      0,
      rows,
      0,
      (out) => kernel.putDictionaryCodes(out, dictionary.codes, present, width),
    );
  } else if (present > 0 && column.type === "text") writer.textPages(rows);
  else if (present > 0 && (column.type === "int64" || column.type === "timestamp")) {
    writer.dataPage(
      "DELTA_BINARY_PACKED",
      0,
      rows,
      0,
      (out) => kernel.putDeltas(out, column.valid, 0, column.data, rows),
    );
  } else writer.dataPage("PLAIN", 0, rows, 0, (out) => putPlain(out, column, rows));

  const extremes = present === 0
    ? {}
    : dictionary
    ? extremesOf(dictionary.values, dictionary.size)
    : extremesOf(column, rows);
  return {
    type: schemaElement(column).type!,
    encodings: [...writer.encodings],
    path_in_schema: [column.name],
    codec: "ZSTD",
    num_values: BigInt(rows),
    total_uncompressed_size: BigInt(writer.uncompressedBytes),
    total_compressed_size: BigInt(output.offset - start),
    data_page_offset: BigInt(dataStart),
    dictionary_page_offset: dictionary && BigInt(start),
    statistics: { ...extremes, null_count: BigInt(rows - present) },
  };
}
