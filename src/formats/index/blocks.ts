// A block is the run of rows that one page of each column holds. The index names blocks, and its directory of each row
// group says where their pages are, so that reading one takes no footer and no page header.
//
// A directory is doubles and then 32-bit words:
//
//     doubles   the group's start in its shard, the rows of a block, then each block's min and max of time and score
//     words     for each column: the size of its dictionary, the number of its pages, and for each page its start in
//               the group, its stored bytes and its decompressed bytes. A dictionary's page comes first.

import { dataBytes } from "../../records/batch.ts";
import type { Rows } from "../../records/column-source.ts";
import type { Field } from "../../records/schema.ts";
import { type Chunk, SLICE_ROWS } from "../parquet/chunks.ts";
import type { Group } from "../parquet/footer.ts";
import type { GroupStatistics } from "../parquet/group-statistics.ts";
import type { PageIndex } from "../parquet/page-index.ts";
import type { ChunkPages, Page } from "../parquet/pages.ts";
import { isCount } from "../parquet/read-errors.ts";
import type { GroupLimits, PendingGroup } from "../parquet/row-groups.ts";
import { schemaElement } from "../parquet/schema-elements.ts";
import { storedTypeOf } from "../parquet/stored-type.ts";
import { ensureSound } from "./sections.ts";

/** A block's number is that of its group in the unit times this, plus its place in the group. */
export const GROUP_BLOCKS = 64;
/** Smaller blocks make a look-up read less, and compress worse. */
const BLOCK_BYTES = 192 * 1024;

export const INDEXED_GROUP_LIMITS: GroupLimits = { rows: SLICE_ROWS, bytes: GROUP_BLOCKS * BLOCK_BYTES };

const LEADING_DOUBLES = 2;
const BLOCK_DOUBLES = 4;
const PAGE_WORDS = 3;

export function blockRowsOf({ batches, rows }: PendingGroup): number {
  const bytes = batches.reduce((sum, batch) => sum + dataBytes(batch, 0, batch.rows), 0);
  const blocks = Math.min(GROUP_BLOCKS, Math.ceil(bytes / BLOCK_BYTES));
  return Math.ceil(rows / blocks);
}

export function encodeDirectory(start: number, blockRows: number, fields: Field[], indexes: PageIndex[]): Uint8Array {
  const boundsOf = (name: string): number[][] => {
    const { statistics } = indexes[fields.findIndex((field) => field.name === name)];
    // A block of nulls matches no range.
    return statistics!.map(({ bounds }) => bounds?.map(Number) ?? [Infinity, -Infinity]);
  };
  const scores = boundsOf("score");
  const bounds = boundsOf("created_utc").flatMap((times, block) => [...times, ...scores[block]]);
  const words = indexes.flatMap(({ pages: { dictionary, data } }) => {
    const pages = dictionary ? [dictionary, ...data] : data;
    const places = pages.flatMap(({ start, storedBytes, bytes }) => [start, storedBytes, bytes]);
    return [dictionary?.values ?? 0, pages.length, ...places];
  });
  const parts = [Float64Array.from([start, blockRows, ...bounds]), Uint32Array.from(words)];
  return Buffer.concat(parts.map(({ buffer }) => new Uint8Array(buffer)));
}

export class GroupDirectory {
  readonly blockRows: number;
  readonly blocks: number;
  readonly #doubles: Float64Array;
  readonly #words: Uint32Array;
  /** Where each column's words start. */
  readonly #columnStarts: number[] = [];

  constructor({ buffer, length }: Uint8Array<ArrayBuffer>, readonly rows: number, readonly fields: Field[]) {
    this.#doubles = new Float64Array(buffer, 0, length >> 3);
    const [start, blockRows] = this.#doubles;
    this.blockRows = blockRows;
    this.blocks = Math.ceil(rows / blockRows);
    const wordsStart = (LEADING_DOUBLES + this.blocks * BLOCK_DOUBLES) * 8;
    ensureSound(isCount(start, Number.MAX_SAFE_INTEGER) && isCount(blockRows, rows));
    ensureSound(this.blocks <= GROUP_BLOCKS && wordsStart <= length);
    this.#words = new Uint32Array(buffer, wordsStart, (length - wordsStart) >> 2);
    let at = 0;
    for (const _field of fields) {
      this.#columnStarts.push(at);
      const dataPages = this.#words[at + 1] - Number(this.#words[at] > 0);
      ensureSound(dataPages === this.blocks || dataPages === 1);
      at += 2 + this.#words[at + 1] * PAGE_WORDS;
    }
    ensureSound(at === this.#words.length);
  }

  boundsOf(block: number): Required<Pick<GroupStatistics, "time" | "score">> {
    const at = LEADING_DOUBLES + block * BLOCK_DOUBLES;
    const doubles = this.#doubles;
    return { time: [doubles[at], doubles[at + 1]], score: [doubles[at + 2], doubles[at + 3]] };
  }

  /** Undefined where they are all the group's. */
  rowsOf(blocks: number[]): Rows | undefined {
    if (blocks.length === this.blocks) return undefined;
    const rows = new Uint32Array(blocks.length * this.blockRows);
    let count = 0;
    for (const block of blocks) {
      const end = Math.min(this.rows, (block + 1) * this.blockRows);
      for (let row = block * this.blockRows; row < end; row++) rows[count++] = row;
    }
    return rows.subarray(0, count);
  }

  #pagesOf(column: number, blocks: number[]): ChunkPages {
    const words = this.#words;
    const columnStart = this.#columnStarts[column];
    const dictionarySize = words[columnStart];
    const pageAt = (place: number, first: number, values: number, encoding: Page["encoding"]): Page => {
      const at = columnStart + 2 + place * PAGE_WORDS;
      const start = this.#doubles[0] + words[at];
      return { start, storedBytes: words[at + 1], bytes: words[at + 2], first, values, encoding };
    };
    const dictionary = dictionarySize ? pageAt(0, 0, dictionarySize, "PLAIN") : undefined;
    const firstPlace = Number(dictionarySize > 0);
    const encoding = dictionary ? "RLE_DICTIONARY" : "PLAIN";
    const isOnePage = words[columnStart + 1] - firstPlace === 1;
    if (isOnePage) return { dictionary, data: [pageAt(firstPlace, 0, this.rows, encoding)] };
    const data = blocks.map((block) => {
      const first = block * this.blockRows;
      return pageAt(firstPlace + block, first, Math.min(this.blockRows, this.rows - first), encoding);
    });
    return { dictionary, data };
  }

  /** The group as a footer would give it, but with the pages of these blocks alone. */
  groupOf(blocks: number[]): Group {
    const columns: Group["columns"] = {};
    this.fields.forEach((field, column) => {
      const chunk: Chunk = {
        type: storedTypeOf(schemaElement(field)),
        maxDefinitionLevel: 1,
        maxRepetitionLevel: 0,
        codec: "ZSTD",
        start: 0,
        bytes: 0,
        values: this.rows,
        pages: this.#pagesOf(column, blocks),
      };
      columns[field.name] = { chunks: [chunk] };
    });
    return { rows: this.rows, statistics: { timeHasNulls: true }, columns };
  }
}
