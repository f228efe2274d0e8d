import type { SchemaElement } from "hyparquet";
import type { ColumnType } from "../../records/batch.ts";

const TEXT = { type: "BYTE_ARRAY", converted_type: "UTF8", logical_type: { type: "STRING" } } as const;

const PARQUET_TYPES: Record<ColumnType, Omit<SchemaElement, "name">> = {
  text: TEXT,
  json: TEXT,
  int64: { type: "INT64" },
  int32: { type: "INT32" },
  double: { type: "DOUBLE" },
  boolean: { type: "BOOLEAN" },
  timestamp: {
    type: "INT64",
    converted_type: "TIMESTAMP_MILLIS",
    logical_type: { type: "TIMESTAMP", isAdjustedToUTC: true, unit: "MILLIS" },
  },
};

export function schemaElement({ name, type }: { name: string; type: ColumnType }): SchemaElement {
  return { name, repetition_type: "OPTIONAL", ...PARQUET_TYPES[type] };
}
