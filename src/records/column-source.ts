import { type Column, columnOf, readValues } from "./batch.ts";
import { type Field, fieldNamed, type RecordType } from "./schema.ts";

/** Row numbers in rising order. */
export type Rows = Uint32Array<ArrayBuffer>;

/** Records whose columns are decoded only when asked for: a block of scanned lines, or a Parquet row group. */
export interface ColumnSource {
  type: RecordType;
  rows: number;
  /** A column in the heap, of the chosen rows or of all. */
  column(field: Field, chosen?: Rows): Column;
  /** Where the source keeps a dictionary, a test need run only on that. */
  distinct?(field: Field): DistinctValues | undefined;
}

export interface DistinctValues {
  values: Column;
  size: number;
  /** An integer column that has, in place of each row's value, that value's byte. */
  substitute(bytes: Uint8Array, chosen?: Rows): Column;
}

/** Fills the gaps in a permalink column from the ids, in a form that Reddit redirects. */
export function completePermalinks(stored: Column, source: ColumnSource, chosen?: Rows): Column {
  const rows = chosen?.length ?? source.rows;
  const links = readValues(stored, rows);
  if (links.every(Boolean)) return stored;
  const read = (name: string): (string | null)[] =>
    readValues(source.column(fieldNamed(name), chosen), rows) as (string | null)[];
  const [ids, subreddits] = [read("id"), read("subreddit")];
  const threads = source.type === "comments" ? read("link_id") : ids;
  const complete = links.map((link, row) => {
    if (link || !threads[row]) return link || null;
    const thread = `${subreddits[row] ? `/r/${subreddits[row]}` : ""}/comments/${threads[row].replace(/^t3_/, "")}/`;
    return source.type === "comments" ? `${thread}_/${ids[row]}/` : thread;
  });
  return columnOf(stored.name, "text", complete);
}
