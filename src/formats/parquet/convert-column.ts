// A stored column in its field's type. One that is in its usual form already is passed on untouched, and every value
// of any other goes through `convertValue`.

import { type Column, columnOf, type ColumnType, type Value } from "../../records/batch.ts";
import { convertValue, describeMisfit, type SourceValue } from "../../records/convert-value.ts";
import { ORDINARY_SECONDS } from "../../records/exported-times.ts";
import type { Field } from "../../records/schema.ts";
import { heap, kernel } from "../../runtime/kernel.ts";
import { UnsupportedColumn } from "./read-errors.ts";
import { sourceValues } from "./source-values.ts";
import type { StoredType } from "./stored-type.ts";

const MILLISECOND_SCALE = 3;

/** The type of a column that arctic does not know. `json` keeps every digit of a number that fits no other. */
function naturalType({ kind, physical }: StoredType): ColumnType {
  switch (kind) {
    case "boolean":
    case "timestamp":
      return kind;
    case "integer":
      return physical === "INT32" ? "int32" : "int64";
    case "unsigned":
      return physical === "INT32" ? "int64" : "json";
    case "decimal":
      return "json";
    case "float":
      return "double";
    default:
      return "text";
  }
}

function holdsOrdinarySeconds({ valid, data }: Column, rows: number): boolean {
  const [min, limit] = ORDINARY_SECONDS;
  return Boolean(kernel.allWithin(valid, data, rows, BigInt(min), BigInt(limit)));
}

function isUsual(stored: Column, rows: number, type: StoredType, wanted: ColumnType, { meaning }: Field): boolean {
  switch (wanted) {
    case "text":
    case "boolean":
      return type.kind === wanted;
    case "int32":
    case "int64":
      if (type.kind !== "integer") return false;
      return meaning === "time" || meaning === "editTime" ? holdsOrdinarySeconds(stored, rows) : true;
    case "double":
      return type.physical === "DOUBLE" && new Float64Array(heap(), stored.data, rows).every(Number.isFinite);
    case "timestamp":
      return type.physical === "INT64" && type.scale === MILLISECOND_SCALE;
    case "json":
      return false;
  }
}

function convertOrRefuse(source: SourceValue, field: Field): Value {
  const value = convertValue(source, field);
  if (value === undefined) throw new UnsupportedColumn(describeMisfit(source, field));
  return value;
}

export function convertValues(sources: SourceValue[], field: Field): Column {
  return columnOf(field.name, field.type, sources.map((source) => convertOrRefuse(source, field)));
}

/** A time too far off for a `Date`, such as DuckDB's infinity, is null as an infinite number is. */
function millisecondsOf(source: SourceValue): Value {
  const milliseconds = source instanceof Date ? source.getTime() : NaN;
  return Number.isNaN(milliseconds) ? null : milliseconds;
}

export function convertColumn(stored: Column, rows: number, type: StoredType, field: Field): Column {
  const wanted = field.meaning === "anyValue" ? naturalType(type) : field.type;
  if (isUsual(stored, rows, type, wanted, field)) return { ...stored, name: field.name, type: wanted };

  const sources = sourceValues(stored, rows, type);
  if (wanted === "timestamp") return columnOf(field.name, wanted, sources.map(millisecondsOf));
  const converted = convertValues(sources, { ...field, type: wanted === "json" ? "text" : wanted });
  return { ...converted, type: wanted };
}
