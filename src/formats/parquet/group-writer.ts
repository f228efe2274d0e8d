import type { ColumnMetaData } from "hyparquet";
import { ByteWriter } from "hyparquet-writer/src/bytewriter.js";
import { joinColumn } from "../../records/batch.ts";
import { type GroupCensus, takeCensus } from "../../records/census.ts";
import { release, withScratch } from "../../runtime/kernel.ts";
import { writeColumn } from "./column-writer.ts";
import type { PendingGroup } from "./row-groups.ts";

export interface EncodedGroup {
  bytes: Uint8Array<ArrayBuffer>;
  rows: number;
  /** Their offsets count from the start of `bytes`. */
  columns: ColumnMetaData[];
  census: GroupCensus;
}

export function encodeGroup({ batches, rows }: PendingGroup): EncodedGroup {
  const names = batches[0].columns.map((column) => column.name);
  const output = new ByteWriter(batches.reduce((sum, batch) => sum + (batch.buffer.byteLength >> 1), 4096));
  const columns = names.map((_, index) =>
    withScratch(() => writeColumn(output, joinColumn(batches, index, rows), rows))
  );
  const census = withScratch(() =>
    takeCensus(
      joinColumn(batches, names.indexOf("subreddit"), rows),
      joinColumn(batches, names.indexOf("created_utc"), rows),
      rows,
    )
  );
  for (const batch of batches) release(batch.buffer);
  return { bytes: output.getBytes() as Uint8Array<ArrayBuffer>, rows, columns, census };
}
