// The schema in SQL: each column's type, and the expression that makes it from a line's keys.

import { quotedIdentifier } from "@duckdb/node-api";
import { type Field, type RecordType, THREAD_FIELD, type ValueType } from "../records/schema.ts";
import { filesArgument } from "./database.ts";

export const SQL_TYPES: Record<ValueType, string> = {
  text: "VARCHAR",
  int64: "BIGINT",
  int32: "INTEGER",
  double: "DOUBLE",
  boolean: "BOOLEAN",
  timestamp: "TIMESTAMPTZ",
};

/** The range of a JavaScript date. */
const MAX_SECONDS = 8_640_000_000_000;

/** `read_json` cannot give the line that it read, so `raw` travels inside the line as a key like any other. */
export function keysOf(fields: Field[]): string[] {
  return [...new Set(fields.map((field) => field.key))];
}

const source = (key: string): string => `line.${quotedIdentifier(key)}`;

function madePermalink(type: RecordType): string {
  const thread = `regexp_replace(nullif(${source(THREAD_FIELD[type])}, ''), '^t3_', '')`;
  const link = `coalesce('/r/' || nullif(${source("subreddit")}, ''), '') || '/comments/' || ${thread} || '/'`;
  return type === "comments" ? `${link} || '_/' || ${source("id")} || '/'` : link;
}

function expressionOf(field: Field, type: RecordType): string {
  const value = source(field.key);
  const cast = (expression: string): string => `TRY_CAST(${expression} AS ${SQL_TYPES[field.type]})`;
  switch (field.derivation) {
    case "length":
      return cast(`length(${value})`);
    case "milliseconds":
      return `CASE WHEN ${value}::BIGINT BETWEEN -${MAX_SECONDS} AND ${MAX_SECONDS} ` +
        `THEN epoch_ms(${value}::BIGINT * 1000) END`;
    case "permalink":
      return `coalesce(nullif(${value}, ''), ${madePermalink(type)})`;
    default:
      return cast(value);
  }
}

/** The query that turns a file of screened lines into rows. */
export function selectFromLines(path: string, longestLine: number, type: RecordType, fields: Field[]): string {
  const columns = fields.map((field) => `${expressionOf(field, type)} AS ${quotedIdentifier(field.name)}`);
  const keys = keysOf(fields).map((key) => `${quotedIdentifier(key)}: 'VARCHAR'`);
  return `SELECT ${columns.join(", ")} FROM read_json(${filesArgument([path])}, format = 'newline_delimited', ` +
    `records = true, columns = {${keys.join(", ")}}, maximum_object_size = ${longestLine}) AS line`;
}

/** The query that joins converted pieces. DuckDB reads any time as microseconds, so only here can it be narrowed. */
export function selectFromPieces(paths: string[], fields: Field[]): string {
  const columns = fields.map(({ name, type }) =>
    `${quotedIdentifier(name)}${type === "timestamp" ? "::TIMESTAMP_MS" : ""} AS ${quotedIdentifier(name)}`
  );
  return `SELECT ${columns.join(", ")} FROM read_parquet(${filesArgument(paths)})`;
}
