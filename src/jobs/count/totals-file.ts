// The totals of one of an extraction's outputs: how many records passed all but the rules on text, by day and subreddit.
// The file is Parquet under another extension, so that a pattern such as study/**/*.parquet takes only records.

import { join } from "node:path";
import { GroupCounts } from "../../engine/groups/group-counts.ts";
import { RECORDS } from "../../engine/groups/merge-task.ts";
import type { Part } from "../../engine/sources/part.ts";
import { readFooter } from "../../formats/parquet/footer.ts";
import { cutRowGroups } from "../../formats/parquet/row-groups.ts";
import { ShardFile } from "../../formats/parquet/shard-file.ts";
import { periodField } from "../../records/derived-fields.ts";
import { ANYWHERE } from "../../records/extent.ts";
import { type Field, fieldNamed, type RecordType } from "../../records/schema.ts";
import { removeTree, writeDurably } from "../../runtime/files.ts";
import { TOTALS_FOLDER } from "../../store/manifest.ts";

export const TOTALS_KEYS = [periodField("day"), "subreddit"];

const FIELDS: Field[] = [fieldNamed("created_utc"), fieldNamed("subreddit"), {
  name: RECORDS,
  key: RECORDS,
  type: "int64",
}];

/** `key` is the output's `TYPE/PLACE`. */
export function totalsPath(directory: string, key: string): string {
  return join(directory, TOTALS_FOLDER, `${key}.totals`);
}

/** Resolves to the number of rows. Without any, there is no file. */
export async function writeTotalsFile(path: string, counts: GroupCounts): Promise<number> {
  const { pool } = counts.engine;
  if (counts.isEmpty) return await removeTree(path).then(() => 0);
  let rows = 0;
  await writeDurably(path, async (opened) => {
    const file = new ShardFile(opened, FIELDS);
    for await (const group of cutRowGroups(counts.drain((task) => pool.call("listDays", task)), Infinity)) {
      await file.append(await pool.call("encode", group));
    }
    await file.finish();
    rows = file.rows;
  });
  return rows;
}

/** Each of its rows stands for as many records as its column `RECORDS` says. */
export function totalsPart(path: string, type: RecordType): Part {
  const footer = readFooter(path, { type });
  const { rows: records, names: fields } = footer;
  return {
    kind: "file",
    name: path,
    type,
    path,
    records,
    fields,
    extent: ANYWHERE,
    mayRepeat: false,
    file: { footer, partition: {} },
  };
}
