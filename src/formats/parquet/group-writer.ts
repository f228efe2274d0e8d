import type { ColumnMetaData } from "hyparquet";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { type Column, joinColumn } from "../../records/batch.ts";
import { type GroupCensus, takeCensus } from "../../records/census.ts";
import { release, takeBuffer } from "../../runtime/buffers.ts";
import { withScratch } from "../../runtime/kernel.ts";
import { writeColumn } from "./column-writer.ts";
import { type PageIndex, pageIndexOf } from "./page-index.ts";
import type { PendingGroup } from "./row-groups.ts";

export interface EncodedGroup {
  bytes: Uint8Array<ArrayBuffer>;
  rows: number;
  /** Their offsets count from the start of `bytes`. */
  columns: ColumnMetaData[];
  /** In step with the columns, for a group that is cut into blocks. */
  pageIndexes?: PageIndex[];
  census: GroupCensus;
}

export interface BlockLayout {
  blockRows: number;
  /** Sees each column while it is in the heap. */
  inspect(column: Column): void;
}

function writerOn(buffer: ArrayBuffer): ByteWriter {
  return Object.assign(new ByteWriter(0), { buffer, view: new DataView(buffer) });
}

export function encodeGroup({ batches, rows }: PendingGroup, blocks?: BlockLayout): EncodedGroup {
  const names = batches[0].columns.map((column) => column.name);
  const joined = (name: string): Column => joinColumn(batches, names.indexOf(name), rows);
  const batchBytes = batches.reduce((sum, batch) => sum + batch.buffer.byteLength, 0);
  // Pages seldom come to more than half of their rows' size, and the writer grows if they do.
  const output = writerOn(takeBuffer(4096 + (batchBytes >> 1)));
  const pageIndexes: PageIndex[] | undefined = blocks && [];
  let census!: GroupCensus;
  const write = (name: string): ColumnMetaData => {
    const column = joined(name);
    const { metadata, pages, dictionary } = writeColumn(output, column, rows, blocks?.blockRows);
    if (name === "subreddit") census = takeCensus(column, joined("created_utc"), rows, dictionary);
    pageIndexes?.push(pageIndexOf(column, pages));
    blocks?.inspect(column);
    return metadata;
  };
  const columns = names.map((name) => withScratch(() => write(name)));
  for (const batch of batches) release(batch.buffer);
  return { bytes: output.getBytes() as Uint8Array<ArrayBuffer>, rows, columns, pageIndexes, census };
}
