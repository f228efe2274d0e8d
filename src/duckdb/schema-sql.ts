// The schema in SQL, and the lines in which rows reach DuckDB.

import { quotedIdentifier } from "@duckdb/node-api";
import { render, type Rendered } from "../formats/text/render.ts";
import { type Batch, type Column, toTable } from "../records/batch.ts";
import type { Field, ValueType } from "../records/schema.ts";
import { withScratch } from "../runtime/kernel.ts";
import { filesArgument } from "./database.ts";

export const SQL_TYPES: Record<ValueType, string> = {
  text: "VARCHAR",
  int64: "BIGINT",
  int32: "INTEGER",
  double: "DOUBLE",
  boolean: "BOOLEAN",
  timestamp: "TIMESTAMPTZ",
};

/** These travel as the integer that their slot holds, so that nothing is rounded or respelled on the way. */
const FROM_INTEGER: Partial<Record<ValueType, (key: string) => string>> = {
  timestamp: (key) => `epoch_ms(${key})`,
  double: (key) => `${key}::BIT::DOUBLE`,
};

const carriedType = (type: ValueType): ValueType => FROM_INTEGER[type] ? "int64" : type;
const keyAt = (place: number): string => `c${place}`;

/**
 * A dump's own lines will not do: `read_json` refuses repeated keys and lone surrogates, and reads unusual values by
 * other rules than the schema's.
 */
export function linesOf(batch: Batch, fields: Field[]): Rendered {
  return withScratch(() => {
    const table = toTable(batch);
    const columns = fields.map(({ type }, place): Column => {
      return { ...table.columns[place], name: keyAt(place), type: carriedType(type) };
    });
    return render({ format: "jsonl", fields: [], ownFields: true, verbatim: true }, { ...table, columns });
  });
}

/** The query that turns a file of `linesOf` into rows. */
export function selectFromLines(path: string, maxLineBytes: number, fields: Field[]): string {
  const keys = fields.map(({ type }, place) => `${keyAt(place)}: '${SQL_TYPES[carriedType(type)]}'`);
  const columns = fields.map(({ name, type }, place) =>
    `${FROM_INTEGER[type]?.(keyAt(place)) ?? keyAt(place)} AS ${quotedIdentifier(name)}`
  );
  return `SELECT ${columns.join(", ")} FROM read_json(${filesArgument([path])}, format = 'newline_delimited', ` +
    `records = true, columns = {${keys.join(", ")}}, maximum_object_size = ${maxLineBytes})`;
}

/** The query that joins converted pieces. DuckDB reads any time as microseconds, so only here can it be narrowed. */
export function selectFromPieces(paths: string[], fields: Field[]): string {
  const columns = fields.map(({ name, type }) =>
    `${quotedIdentifier(name)}${type === "timestamp" ? "::TIMESTAMP_MS" : ""} AS ${quotedIdentifier(name)}`
  );
  return `SELECT ${columns.join(", ")} FROM read_parquet(${filesArgument(paths)})`;
}
