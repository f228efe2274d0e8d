// The views `comments` and `submissions`, over the rows that no newer copy supersedes.

import { Buffer } from "node:buffer";
import { quotedIdentifier } from "@duckdb/node-api";
import type { LiveSegment } from "../engine/sources/read-shards.ts";
import type { SqlQuery } from "../jobs/duckdb-registry.ts";
import { type RecordType, schemaOf } from "../records/schema.ts";
import { filesArgument, textList } from "./database.ts";
import { SQL_TYPES } from "./schema-sql.ts";

const isWholeFile = ({ segment, superseded }: LiveSegment): boolean => !superseded && !segment.slice;

/** One read for each set of columns, so that DuckDB need not open every shard to learn them. */
function readWholeFiles(segments: LiveSegment[]): string[] {
  const byColumns = Map.groupBy(segments, ({ segment }) => segment.part.fields.join());
  return Array.from(byColumns.values(), (alike) => {
    const paths = alike.map(({ segment }) => segment.path);
    return `SELECT * FROM read_parquet(${filesArgument(paths)})`;
  });
}

function readSomeRows({ segment: { path, firstRow, rows }, superseded }: LiveSegment): string {
  const file = `read_parquet(${filesArgument([path])}, file_row_number = true)`;
  const isInSegment = `file_row_number BETWEEN ${firstRow} AND ${firstRow + rows - 1}`;
  const bits = superseded && `from_hex('${Buffer.from(superseded).toString("hex")}')::BIT`;
  // DuckDB may test the bit before the row range, so the remainder keeps the index of any row inside the mask.
  const place = `((file_row_number + ${rows - firstRow % rows}) % ${rows})::INTEGER`;
  const andIsLive = bits ? ` AND get_bit(${bits}, ${place}) = 0` : "";
  return `SELECT * EXCLUDE (file_row_number) FROM ${file} WHERE ${isInSegment}${andIsLive}`;
}

/** Pairs them up, since DuckDB refuses a chain of a thousand unions as too deep. */
function unionOf(selects: string[]): string {
  if (selects.length === 1) return selects[0];
  const half = selects.length >> 1;
  return `(${unionOf(selects.slice(0, half))}) UNION ALL BY NAME (${unionOf(selects.slice(half))})`;
}

export function createView(type: RecordType, live: LiveSegment[], { subreddits, authors }: SqlQuery["names"]): string {
  const segments = live.filter(({ segment }) => segment.part.type === type);
  const held = new Set(segments.flatMap(({ segment }) => segment.part.fields));
  const columns = schemaOf(type, [...held]).map(({ name, type }) =>
    `NULL::${SQL_TYPES[type]} AS ${quotedIdentifier(name)}`
  );
  const selects = [
    `SELECT ${columns.join(", ")} WHERE false`,
    ...readWholeFiles(segments.filter(isWholeFile)),
    ...segments.filter((segment) => !isWholeFile(segment)).map(readSomeRows),
  ];
  const isAmong = (column: string, names?: string[]): string =>
    names ? `lower(${column}) IN ${textList(names)}` : "true";
  return `CREATE VIEW ${type} AS SELECT * FROM (${unionOf(selects)}) WHERE ${isAmong("subreddit", subreddits)} AND ${
    isAmong("author", authors)
  }`;
}
