// What a column's values are, from its annotations. Writers use the logical type, the older converted type, or both.

import type { ParquetType, SchemaElement, TimeUnit } from "hyparquet";

export type Kind =
  | "text"
  | "binary"
  | "boolean"
  | "integer"
  | "unsigned"
  | "float"
  | "decimal"
  | "timestamp"
  | "date"
  | "timeOfDay"
  | "interval"
  | "uuid";

export interface StoredType {
  physical: ParquetType;
  kind: Kind;
  /** The bytes of one value. 0 for booleans, and where the length varies. */
  width: number;
  /** How many of a decimal's digits, or of a time's seconds, are after the point. */
  scale: number;
}

const UNIT_SCALES: Record<TimeUnit, number> = { MILLIS: 3, MICROS: 6, NANOS: 9 };
const WIDTHS: Partial<Record<ParquetType, number>> = { INT32: 4, INT64: 8, INT96: 12, FLOAT: 4, DOUBLE: 8 };
const TEXT_ANNOTATIONS = ["STRING", "UTF8", "ENUM", "JSON"];

function integerKind({ logical_type: logical, converted_type: converted }: SchemaElement): Kind {
  const annotation = logical?.type ?? converted ?? "";
  if (annotation === "DECIMAL") return "decimal";
  if (annotation === "DATE") return "date";
  if (annotation.startsWith("TIMESTAMP")) return "timestamp";
  if (annotation.startsWith("TIME")) return "timeOfDay";
  // Unsigned integers of 8 and 16 bits never reach the sign bit of what stores them.
  if (logical?.type === "INTEGER") return logical.isSigned || logical.bitWidth < 32 ? "integer" : "unsigned";
  return converted === "UINT_32" || converted === "UINT_64" ? "unsigned" : "integer";
}

function bytesKind(element: SchemaElement, width: number): Kind {
  const annotation = element.logical_type?.type ?? element.converted_type ?? "";
  if (TEXT_ANNOTATIONS.includes(annotation)) return "text";
  if (annotation === "DECIMAL") return "decimal";
  if (annotation === "FLOAT16" && width === 2) return "float";
  if (annotation === "UUID" && width === 16) return "uuid";
  return element.converted_type === "INTERVAL" && width === 12 ? "interval" : "binary";
}

function kindOf(element: SchemaElement, width: number): Kind {
  switch (element.type) {
    case "BOOLEAN":
      return "boolean";
    case "FLOAT":
    case "DOUBLE":
      return "float";
    case "INT96":
      return "timestamp";
    case "INT32":
    case "INT64":
      return integerKind(element);
    default:
      return bytesKind(element, width);
  }
}

function scaleOf({ logical_type: logical, converted_type: converted, scale }: SchemaElement): number {
  if (logical?.type === "DECIMAL") return logical.scale;
  if (logical?.type === "TIMESTAMP" || logical?.type === "TIME") return UNIT_SCALES[logical.unit];
  if (converted?.endsWith("_MILLIS")) return UNIT_SCALES.MILLIS;
  if (converted?.endsWith("_MICROS")) return UNIT_SCALES.MICROS;
  return converted === "DECIMAL" ? scale ?? 0 : 0;
}

/** For an element that has no children. */
export function storedTypeOf(element: SchemaElement): StoredType {
  const physical = element.type!;
  const width = physical === "FIXED_LEN_BYTE_ARRAY" ? element.type_length ?? 0 : WIDTHS[physical] ?? 0;
  return { physical, kind: kindOf(element, width), width, scale: scaleOf(element) };
}

/** Whether a value is decoded as a string of bytes. Any other is decoded into 64 bits. */
export function isByteString({ physical }: StoredType): boolean {
  return physical === "BYTE_ARRAY" || physical === "FIXED_LEN_BYTE_ARRAY" || physical === "INT96";
}
