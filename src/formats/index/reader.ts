// Asks an index file which blocks may have a key.

import { type Column, dataOffset, takeRows } from "../../records/batch.ts";
import { allocateZeroed, copyIn, heap, heapBytes, heapWords, kernel, withScratch } from "../../runtime/kernel.ts";
import { decompress } from "../parquet/decompress.ts";
import type { BlockSet } from "./block-set.ts";
import { GROUP_BLOCKS } from "./blocks.ts";
import { type IndexHeader, readHeader, type TableName } from "./header.ts";
import { DamagedIndex, ensureSound, SectionReader } from "./sections.ts";

const SOUGHT_WORDS = 4;
/** A list of thousands is in every block, and looking each key up would only add to the time of reading them. */
const KEYS_BEFORE_GIVING_UP = 128;
const FEW_BLOCKS = 0.05;

export class IndexReader {
  readonly header: IndexHeader;
  readonly #allBlocks: number;

  constructor(readonly sections: SectionReader) {
    this.header = readHeader(sections);
    const groups = this.header.shards.reduce((sum, { groupRows }) => sum + groupRows.length, 0);
    ensureSound(groups < sections.count);
    this.#allBlocks = groups * GROUP_BLOCKS;
  }

  /**
   * It may give blocks that have none of the keys, and never leaves out one that has. `found` gets a 1 in the place
   * of each key that may be there.
   */
  blocksWith(table: TableName, keys: Uint32Array, found?: Uint8Array): BlockSet | undefined {
    const header = this.header.tables[table];
    ensureSound(header);
    const { firstSection, pageBits, keyBounds } = header;
    return withScratch(() => {
      const marks = allocateZeroed(this.#allBlocks);
      const foundHere = allocateZeroed(keys.length / 2);
      const counted = kernel.allocate(4);
      const sought = kernel.soughtEntries(copyIn(keys), keys.length / 2, ...keyBounds, counted);
      const [count] = heapWords(counted, 1);
      const entries = heapWords(sought, count * SOUGHT_WORDS).slice();
      const pageOf = (entry: number): number => Math.floor(entries[entry * SOUGHT_WORDS] / 2 ** (32 - pageBits));
      this.sections.expect(() => Array.from({ length: count }, (_, entry) => firstSection + pageOf(entry)));
      for (let from = 0, to = 0, nextLook = KEYS_BEFORE_GIVING_UP; from < count; from = to) {
        if (from >= nextLook && !found) {
          if (this.#willBeNearlyAll(marks, from / count)) return undefined;
          nextLook *= 2;
        }
        while (to < count && pageOf(to) === pageOf(from)) to++;
        const page = this.sections.read(firstSection + pageOf(from));
        const first = sought + from * SOUGHT_WORDS * 4;
        const mark = (): number =>
          kernel.markPostings(copyIn(page), page.length, pageBits, this.#allBlocks, first, to - from, marks, foundHere);
        ensureSound(withScratch(mark));
      }
      const isFound = heapBytes(foundHere, keys.length / 2);
      for (let place = 0; found && place < isFound.length; place++) if (isFound[place]) found[place] = 1;
      return heapBytes(marks, this.#allBlocks).slice();
    });
  }

  /** Whether the rest of the keys, if they are spread like the share so far, would leave next to no block out. */
  #willBeNearlyAll(marks: number, shareOfKeys: number): boolean {
    const unmarked = 1 - kernel.countValid(marks, this.#allBlocks) / this.#allBlocks;
    return unmarked ** (1 / shareOfKeys) < FEW_BLOCKS;
  }

  /** The words that `mark` passes, each with its newline. Undefined once they are over `maxBytes`. */
  wordsWhere(mark: (words: Column, rows: number, marks: number) => void, maxBytes: number): string | undefined {
    const { firstSection, sectionBytes } = this.header.vocabulary;
    this.sections.expect(() => sectionBytes.map((_, place) => firstSection + place));
    let text = "";
    for (const [place, bytes] of sectionBytes.entries()) {
      text += withScratch(() => {
        const data = this.#decompress(firstSection + place, bytes);
        const offsets = kernel.allocate((bytes + 2) * 4);
        const rows = kernel.splitLines(data, bytes, offsets);
        const valid = kernel.allocate(rows);
        heapBytes(valid, rows).fill(1);
        const words: Column = { name: "", type: "text", valid, offsets, data };
        const marks = allocateZeroed(rows);
        mark(words, rows, marks);
        const listed = kernel.allocate((rows + 1) * 4);
        const count = kernel.listMarked(marks, rows, 1, 0, listed);
        const taken = takeRows(words, listed, count);
        return Buffer.from(heap(), taken.data, dataOffset(heap(), taken, count)).toString();
      });
      if (text.length > maxBytes) return undefined;
    }
    return text;
  }

  #decompress(section: number, bytes: number): number {
    const compressed = this.sections.read(section);
    try {
      return decompress(compressed, bytes, "ZSTD");
    } catch {
      throw new DamagedIndex("it is damaged");
    }
  }
}
