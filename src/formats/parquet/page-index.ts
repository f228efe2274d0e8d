// Parquet's page indexes, by which other readers can pass over a small page without opening it.

import type { ColumnChunk } from "hyparquet";
import type { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { writeIndexes } from "hyparquet-writer/src/indexes.js";
import { unconvertMinMax } from "hyparquet-writer/src/unconvert.js";
import { type Bound, type Column, columnFrom, minMaxOf } from "../../records/batch.ts";
import type { Field } from "../../records/schema.ts";
import { kernel } from "../../runtime/kernel.ts";
import type { ChunkPages, Page } from "./pages.ts";
import { schemaElement } from "./schema-elements.ts";

/** In the other columns a page's values are spread as widely as the whole group's. */
const BOUNDED_FIELDS = ["subreddit", "created_utc", "created_at", "score"];

export interface PageStatistics {
  nulls: number;
  /** Missing where every value is null. */
  bounds?: [min: Bound, max: Bound];
}

export interface PageIndex {
  /** Their starts count from that of the group. */
  pages: ChunkPages;
  /** In step with the data pages. */
  statistics?: PageStatistics[];
}

function statisticsOf(column: Column, { first, values }: Page): PageStatistics {
  const ofPage = columnFrom(column, first);
  const present = kernel.countValid(ofPage.valid, values);
  return { nulls: values - present, bounds: present ? minMaxOf(ofPage, values) : undefined };
}

export function pageIndexOf(column: Column, pages: ChunkPages): PageIndex {
  const isBounded = BOUNDED_FIELDS.includes(column.name);
  return { pages, statistics: isBounded ? pages.data.map((page) => statisticsOf(column, page)) : undefined };
}

/** A chunk as it stands in the file. */
export interface IndexedChunk extends PageIndex {
  chunk: ColumnChunk;
  field: Field;
  groupStart: number;
}

type Indexes = Parameters<typeof writeIndexes>[1][number];

function offsetIndexOf({ chunk, pages, groupStart }: IndexedChunk): Indexes["offsetIndex"] {
  let headerStart = Number(chunk.meta_data!.data_page_offset);
  const locations = pages.data.map(({ start, storedBytes, first }) => {
    const offset = headerStart;
    headerStart = groupStart + start + storedBytes;
    return { offset: BigInt(offset), compressed_page_size: headerStart - offset, first_row_index: BigInt(first) };
  });
  return { page_locations: locations };
}

function columnIndexOf({ field, statistics }: IndexedChunk): Indexes["columnIndex"] {
  const encode = (bound: Bound | undefined, isMax: boolean): Uint8Array => {
    const value = typeof bound === "number" ? BigInt(bound) : bound;
    return unconvertMinMax(value, schemaElement(field), isMax) ?? new Uint8Array();
  };
  return statistics && {
    null_pages: statistics.map(({ bounds }) => !bounds),
    min_values: statistics.map(({ bounds }) => encode(bounds?.[0], false)),
    max_values: statistics.map(({ bounds }) => encode(bounds?.[1], true)),
    boundary_order: "UNORDERED",
    null_counts: statistics.map(({ nulls }) => BigInt(nulls)),
  };
}

/** `output` is to stand at `start` in the file. Each chunk's metadata gets the places of its indexes. */
export function writePageIndexes(output: ByteWriter, start: number, chunks: IndexedChunk[]): void {
  const indexes = chunks.map((each) => ({
    chunk: each.chunk,
    offsetIndex: offsetIndexOf(each),
    columnIndex: columnIndexOf(each),
  }));
  writeIndexes(output, indexes);
  for (const { chunk } of chunks) {
    if (chunk.offset_index_length) chunk.offset_index_offset! += BigInt(start);
    if (chunk.column_index_length) chunk.column_index_offset! += BigInt(start);
  }
}
