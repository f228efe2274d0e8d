// Decodes one column of a row group. Pages that hold no chosen row are not even decompressed.

import type { Encoding, PageHeader } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { FrameWalker } from "../zstd/frames.ts";
import { allocateColumn, type Column, SLOT_BYTES } from "../../records/batch.ts";
import type { Rows } from "../../records/column-source.ts";
import { readRange } from "../../runtime/files.ts";
import { copyIn, heap, heapBytes, kernel, withScratch } from "../../runtime/kernel.ts";
import { ZstdContext } from "../zstd/context.ts";
import { type Chunk, MAX_GROUP_ROWS } from "./footer.ts";
import { checkThrift } from "./thrift.ts";

/** Headers are a few dozen bytes, unless a writer put long statistics in them. */
const USUAL_HEADER_BYTES = 256;
const MAX_PAGE_BYTES = 2 ** 30;
/** The most that each format can make of a byte, so that a damaged size reserves no more than a true one could. */
const MAX_GROWTH: Partial<Record<Chunk["codec"], number>> = { UNCOMPRESSED: 1, SNAPPY: 22, ZSTD: 2 ** 15 };

let decoder = ZstdContext.decoder();

interface Page extends PageHeader {
  /** Where its content starts in the file. */
  start: number;
  firstRow: number;
  rows: number;
  encoding?: Encoding;
}

function ensure(condition: unknown, what = "a page is damaged"): asserts condition {
  if (!condition) throw new Error(what);
}

/** A damaged header may hold any type of value in any field. */
function isCount(value: number, most: number): boolean {
  return Number.isInteger(value) && value >= 0 && value <= most;
}

/** A page that stopped inside its frame would leave the decoder there, and spoil the next page of any file. */
function isWholeFrames(bytes: Uint8Array): boolean {
  const walker = new FrameWalker();
  try {
    walker.push(bytes);
    walker.finish();
    return true;
  } catch {
    return false;
  }
}

function readHeader(
  file: Deno.FsFile,
  start: number,
  room: number,
  length = USUAL_HEADER_BYTES,
): Omit<Page, "firstRow"> {
  const reader = { view: new DataView(readRange(file, start, Math.min(length, room)).buffer), offset: 0 };
  try {
    checkThrift(reader.view, 0);
    const header = parquetHeader(reader);
    const data = header.data_page_header ?? header.data_page_header_v2;
    return { ...header, start: start + reader.offset, rows: data?.num_values ?? 0, encoding: data?.encoding };
  } catch (error) {
    if (length >= room) throw error;
    return readHeader(file, start, room, length * 64);
  }
}

function decompress(bytes: Uint8Array, size: number, codec: Chunk["codec"]): number {
  const growth = MAX_GROWTH[codec];
  ensure(growth, `its pages are ${codec}, and arctic reads zstd and snappy`);
  ensure(isCount(size, Math.min(MAX_PAGE_BYTES, bytes.length * growth)));
  if (codec === "UNCOMPRESSED" || size === 0) return copyIn(bytes);
  // The spare bytes let zstd reach the checksum at the end of its frame, and Snappy copy whole vectors.
  const address = kernel.allocate(size + 16);
  if (codec === "SNAPPY") {
    ensure(withScratch(() => kernel.unpackSnappy(copyIn(bytes), bytes.length, address, size)));
  } else {
    ensure(isWholeFrames(bytes));
    try {
      const { read, written } = decoder.step(bytes, heapBytes(address, size + 1));
      ensure(read === bytes.length && written === size);
    } catch (error) {
      decoder[Symbol.dispose]();
      decoder = ZstdContext.decoder();
      throw error;
    }
  }
  return address;
}

const isCoded = ({ encoding }: Page): boolean => encoding === "RLE_DICTIONARY" || encoding === "PLAIN_DICTIONARY";

export class ChunkReader {
  readonly #pages: Page[] = [];
  readonly #dictionaryPage?: Page;
  readonly #decoded = new Set<Page>();
  #dictionary?: { cells: number; size: number };
  #rowCells?: { valid: number; cells: number };

  constructor(readonly file: Deno.FsFile, readonly name: string, readonly chunk: Chunk, readonly rows: number) {
    const end = chunk.start + chunk.bytes;
    let row = 0;
    for (let at = chunk.start; row < rows;) {
      const page = { ...readHeader(file, at, end - at), firstRow: row };
      ensure(isCount(page.compressed_page_size, end - page.start) && isCount(page.rows, rows - row));
      at = page.start + page.compressed_page_size;
      // Rows that were counted and never decoded would be read from whatever the heap held.
      ensure(!page.dictionary_page_header || page.rows === 0);
      if (page.dictionary_page_header) this.#dictionaryPage = page;
      else if (page.rows) this.#pages.push(page);
      row += page.rows;
    }
  }

  #content({ start, compressed_page_size }: Page): Uint8Array {
    return readRange(this.file, start, compressed_page_size);
  }

  #readValues(encoding: Encoding | undefined, at: number, end: number, count: number, cells: number): void {
    const { stored, divisor } = this.chunk;
    const isText = stored === "BYTE_ARRAY";
    if (encoding === "PLAIN" || encoding === "PLAIN_DICTIONARY") {
      const width = stored === "BOOLEAN" ? 1 : stored === "INT32" ? 32 : 64;
      ensure(isText ? kernel.readPlainText(at, end, count, cells) : kernel.readBits(at, end, width, count, cells));
    } else if (encoding === "DELTA_BINARY_PACKED" && !isText) ensure(kernel.readDeltas(at, end, count, cells));
    else if (encoding === "DELTA_LENGTH_BYTE_ARRAY" && isText) {
      ensure(kernel.readLengthsThenText(at, end, count, cells));
    } else if (encoding === "DELTA_BYTE_ARRAY" && isText) ensure(kernel.readSuffixes(at, end, count, cells));
    else if (encoding === "RLE" && stored === "BOOLEAN") ensure(kernel.readHybrid(at + 4, end, 1, count, cells));
    else throw new Error(`${this.name} is encoded as ${encoding}, which arctic does not read`);
    if (stored === "INT32" || divisor > 1) kernel.adjustNumbers(cells, count, Number(stored === "INT32"), divisor);
  }

  #readDictionary(): { cells: number; size: number } {
    if (this.#dictionary) return this.#dictionary;
    const page = this.#dictionaryPage;
    ensure(page?.dictionary_page_header);
    const { num_values: size, encoding } = page.dictionary_page_header;
    const at = decompress(this.#content(page), page.uncompressed_page_size, this.chunk.codec);
    ensure(isCount(size, Math.min(MAX_GROUP_ROWS, page.uncompressed_page_size * 8)));
    const cells = kernel.allocate(size * SLOT_BYTES);
    this.#readValues(encoding, at, at + page.uncompressed_page_size, size, cells);
    return this.#dictionary = { cells, size };
  }

  /** Where a page's levels and values stand once it is decompressed. Version 2 leaves the levels uncompressed. */
  #unpack(page: Page): { levels: number; levelBytes: number; at: number; end: number } {
    const { data_page_header_v2: second, uncompressed_page_size: size } = page;
    const content = this.#content(page);
    if (second) {
      const levelBytes = second.definition_levels_byte_length;
      ensure(isCount(levelBytes, content.length));
      const at = decompress(
        content.subarray(levelBytes),
        size - levelBytes,
        second.is_compressed === false ? "UNCOMPRESSED" : this.chunk.codec,
      );
      return { levels: copyIn(content.subarray(0, levelBytes)), levelBytes, at, end: at + size - levelBytes };
    }
    const start = decompress(content, size, this.chunk.codec);
    if (!this.chunk.nullable) return { levels: 0, levelBytes: 0, at: start, end: start + size };
    const levelBytes = new DataView(heap()).getUint32(start, true);
    ensure(levelBytes + 4 <= size);
    return { levels: start + 4, levelBytes, at: start + 4 + levelBytes, end: start + size };
  }

  #decode(page: Page, valid: number, cells: number, dictionary?: { cells: number; size: number }): void {
    const { levels, levelBytes, at, end } = this.#unpack(page);
    let present = page.rows;
    if (this.chunk.nullable) present = kernel.readValid(levels, levels + levelBytes, page.rows, cells, valid);
    else heapBytes(valid, page.rows).fill(1);
    ensure(present >= 0);
    if (present > 0 && isCoded(page)) {
      dictionary ??= this.#readDictionary();
      ensure(kernel.readHybrid(at + 1, end, heapBytes(at, 1)[0], present, cells));
      ensure(kernel.lookUpCodes(cells, present, dictionary.cells, dictionary.size));
    } else if (present > 0) this.#readValues(page.encoding, at, end, present, cells);
    kernel.spreadCells(valid, page.rows, present, cells);
  }

  #pagesWith(chosen?: Rows): Page[] {
    let next = 0;
    return this.#pages.filter(({ firstRow, rows }) => {
      while (chosen && chosen[next] < firstRow) next++;
      return !chosen || chosen[next] < firstRow + rows;
    });
  }

  #gather(type: Column["type"], valid: number, cells: number, count: number, chosen?: Rows): Column {
    const column = allocateColumn(this.name, type, count);
    column.data = kernel.gatherCells(valid, cells, chosen ? copyIn(chosen) : 0, count, column.valid, column.offsets);
    return column;
  }

  /** A page that a filter has decoded is not decoded again for printing. */
  read(chosen?: Rows): Column {
    const { valid, cells } = this.#rowCells ??= {
      valid: kernel.allocate(this.rows),
      cells: kernel.allocate(this.rows * SLOT_BYTES),
    };
    for (const page of this.#pagesWith(chosen).filter((page) => !this.#decoded.has(page))) {
      this.#decode(page, valid + page.firstRow, cells + page.firstRow * SLOT_BYTES);
      this.#decoded.add(page);
    }
    return this.#gather(this.chunk.type, valid, cells, chosen?.length ?? this.rows, chosen);
  }

  /** The distinct values, when every page refers to them. */
  distinct(): { values: Column; size: number } | undefined {
    if (!this.#dictionaryPage || !this.#pages.every(isCoded)) return undefined;
    const { cells, size } = this.#readDictionary();
    return { values: this.#gather(this.chunk.type, copyIn(new Uint8Array(size).fill(1)), cells, size), size };
  }

  /** An integer column that has, in place of each value, its byte in `substitutes`. */
  substitute(substitutes: Uint8Array, chosen?: Rows): Column {
    const words = new Uint32Array(substitutes.length * 2);
    substitutes.forEach((byte, code) => words[code * 2] = byte);
    const dictionary = { cells: copyIn(words), size: substitutes.length };
    const [valid, cells] = [kernel.allocate(this.rows), kernel.allocate(this.rows * SLOT_BYTES)];
    for (const page of this.#pagesWith(chosen)) {
      this.#decode(page, valid + page.firstRow, cells + page.firstRow * SLOT_BYTES, dictionary);
    }
    return this.#gather("int64", valid, cells, chosen?.length ?? this.rows, chosen);
  }
}
