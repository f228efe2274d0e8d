// Decodes the pages of one chunk into cells. What it returns lives in the heap, until the caller's scratch ends.

import type { Encoding } from "hyparquet";
import { SLOT_BYTES } from "../../records/batch.ts";
import { allocateCells, type Cells } from "../../records/cells.ts";
import { release } from "../../runtime/buffers.ts";
import { type RandomAccess, readRange } from "../../runtime/files.ts";
import { copyIn, heap, heapBytes, kernel, withScratch } from "../../runtime/kernel.ts";
import { type Chunk, MAX_GROUP_ROWS } from "./chunks.ts";
import { decompress } from "./decompress.ts";
import { isDictionaryCoded, type Page } from "./pages.ts";
import { LARGE_PAGE_BYTES, readStored } from "./read-ahead.ts";
import { ensureIntact, isCount } from "./read-errors.ts";
import { isByteString, type StoredType } from "./stored-type.ts";

const LENGTH_BYTES = 4;

/** Addresses in the heap. */
export interface Span {
  at: number;
  end: number;
}

export interface PageParts {
  repetitionLevels: Span;
  definitionLevels: Span;
  values: Span;
}

export interface PageDictionary extends Cells {
  size: number;
}

// The kernel's readers return 0 for data that makes no sense, and so do these.

function readPlain(type: StoredType, { at, end }: Span, count: number, cells: number): number {
  if (type.physical === "BYTE_ARRAY") return kernel.readPlainText(at, end, count, cells);
  if (isByteString(type)) return kernel.readFixedBytes(at, end, type.width, count, cells);
  const bits = type.physical === "BOOLEAN" ? 1 : type.width * 8;
  return kernel.readBits(at, end, bits, count, cells);
}

function readSplitStreams(type: StoredType, { at, end }: Span, count: number, cells: number): number {
  const bytes = type.width * count;
  if (bytes === 0 || bytes > end - at) return 0;
  const joined = kernel.allocate(bytes);
  kernel.joinStreams(at, type.width, count, joined);
  return readPlain(type, { at: joined, end: joined + bytes }, count, cells);
}

function readEncoded(
  type: StoredType,
  encoding: Encoding | undefined,
  span: Span,
  count: number,
  cells: number,
): number {
  const { at, end } = span;
  switch (encoding) {
    case "PLAIN":
    case "PLAIN_DICTIONARY":
      return readPlain(type, span, count, cells);
    case "BYTE_STREAM_SPLIT":
      return readSplitStreams(type, span, count, cells);
    case "DELTA_BINARY_PACKED":
      return isByteString(type) ? 0 : kernel.readDeltas(at, end, count, cells);
    case "DELTA_LENGTH_BYTE_ARRAY":
      return isByteString(type) ? kernel.readLengthsThenText(at, end, count, cells) : 0;
    case "DELTA_BYTE_ARRAY":
      return isByteString(type) ? kernel.readSuffixes(at, end, count, cells) : 0;
    case "RLE":
      return type.physical === "BOOLEAN" ? kernel.readHybrid(at + LENGTH_BYTES, end, 1, count, cells) : 0;
    default:
      throw new Error(`a page has an encoding that arctic does not know, ${encoding ?? "with no name"}`);
  }
}

/** The levels at `at`, which version 1 pages write behind their length. */
function levelsAt(at: number, end: number, maxLevel: number): Span {
  if (maxLevel === 0) return { at, end: at };
  const length = new DataView(heap()).getUint32(at, true);
  ensureIntact(at + LENGTH_BYTES + length <= end);
  return { at: at + LENGTH_BYTES, end: at + LENGTH_BYTES + length };
}

export class PageDecoder {
  /** The pages that it is about to be given. */
  upcoming: Page[] = [];
  #dictionary?: PageDictionary;

  constructor(readonly file: RandomAccess, readonly chunk: Chunk, readonly dictionaryPage?: Page) {}

  /** A decoder of the same chunk that holds nothing in the heap yet. */
  copy(): PageDecoder {
    return new PageDecoder(this.file, this.chunk, this.dictionaryPage);
  }

  #decompress(start: number, length: number, size: number, codec = this.chunk.codec): Span {
    const bytes = readStored(this.file, start, length, this.upcoming);
    const at = decompress(bytes, size, codec);
    if (length > LARGE_PAGE_BYTES) release(bytes.buffer);
    return { at, end: at + size };
  }

  #decompressWhole({ start, storedBytes, bytes }: Page): Span {
    return this.#decompress(start, storedBytes, bytes);
  }

  #readValues(encoding: Encoding | undefined, span: Span, count: number, cells: number): void {
    const { type } = this.chunk;
    ensureIntact(readEncoded(type, encoding, span, count, cells));
    if (type.physical === "INT32") kernel.signExtend(cells, count);
  }

  dictionary(): PageDictionary {
    if (this.#dictionary) return this.#dictionary;
    const page = this.dictionaryPage;
    ensureIntact(page);
    const { values: size, encoding } = page;
    const span = this.#decompressWhole(page);
    ensureIntact(isCount(size, Math.min(MAX_GROUP_ROWS, (span.end - span.at) * 8)));
    const { valid, cells } = allocateCells(size);
    heapBytes(valid, size).fill(1);
    this.#readValues(encoding, span, size, cells);
    return this.#dictionary = { valid, cells, size };
  }

  unpack(page: Page): PageParts {
    const { start, storedBytes, bytes, version2 } = page;
    if (!version2) {
      const { at, end } = this.#decompressWhole(page);
      const repetitionLevels = levelsAt(at, end, this.chunk.maxRepetitionLevel);
      const definitionLevels = levelsAt(repetitionLevels.end, end, this.chunk.maxDefinitionLevel);
      return { repetitionLevels, definitionLevels, values: { at: definitionLevels.end, end } };
    }
    // Version 2 leaves the levels uncompressed, and has their lengths in the header.
    const { repetition_levels_byte_length: repetitionBytes, definition_levels_byte_length: definitionBytes } = version2;
    ensureIntact(isCount(repetitionBytes, storedBytes));
    ensureIntact(isCount(definitionBytes, storedBytes - repetitionBytes));
    const levelBytes = repetitionBytes + definitionBytes;
    const levels = copyIn(readRange(this.file, start, levelBytes));
    const values = this.#decompress(
      start + levelBytes,
      storedBytes - levelBytes,
      bytes - levelBytes,
      version2.is_compressed === false ? "UNCOMPRESSED" : this.chunk.codec,
    );
    return {
      repetitionLevels: { at: levels, end: levels + repetitionBytes },
      definitionLevels: { at: levels + repetitionBytes, end: levels + levelBytes },
      values,
    };
  }

  /** The page's `count` values that are not null, side by side. Codes are looked up in `dictionary`, if given. */
  decodeValues(page: Page, span: Span, count: number, cells: number, dictionary?: PageDictionary): void {
    if (count === 0) return;
    if (!isDictionaryCoded(page)) return this.#readValues(page.encoding, span, count, cells);
    const entries = dictionary ?? this.dictionary();
    const [codeWidth] = heapBytes(span.at, 1);
    ensureIntact(kernel.readHybrid(span.at + 1, span.end, codeWidth, count, cells));
    ensureIntact(kernel.lookUpCodes(cells, count, entries.cells, entries.size));
  }

  /**
   * Fills a cell for each row of a page of a column that is not nested. A plain or dictionary page can stop after
   * fewer `rows`.
   */
  decodeRows(page: Page, { valid, cells }: Cells, dictionary?: PageDictionary, rows = page.values): void {
    const { definitionLevels: levels, values } = this.unpack(page);
    let present = rows;
    if (this.chunk.maxDefinitionLevel === 0) heapBytes(valid, rows).fill(1);
    else present = kernel.readValid(levels.at, levels.end, rows, cells, valid);
    ensureIntact(present >= 0);
    this.decodeValues(page, values, present, cells, dictionary);
    kernel.spreadCells(valid, rows, present, cells);
  }
}

/** Repetition or definition levels. None are stored where the schema allows only 0. */
export function readLevels({ at, end }: Span, maxLevel: number, count: number): Uint8Array {
  const levels = new Uint8Array(count);
  if (maxLevel === 0) return levels;
  const bits = 32 - Math.clz32(maxLevel);
  withScratch(() => {
    const cells = kernel.allocate(count * SLOT_BYTES);
    ensureIntact(bits <= 8 && kernel.readHybrid(at, end, bits, count, cells));
    const bytes = heapBytes(cells, count * SLOT_BYTES);
    for (let index = 0; index < count; index++) levels[index] = bytes[index * SLOT_BYTES];
  });
  ensureIntact(levels.every((level) => level <= maxLevel));
  return levels;
}
