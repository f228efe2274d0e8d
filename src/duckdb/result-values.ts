// DuckDB's types and values as those that arctic prints.

import { type DuckDBType, DuckDBTypeId, type DuckDBValue, JsonDuckDBValueConverter } from "@duckdb/node-api";
import accessors from "@duckdb/node-api/lib/vectors/dataAccessors.js";
import type { ColumnType, Value } from "../records/batch.ts";
import { rawJson } from "../records/convert-value.ts";

// The library's own decoder drops a U+FEFF that starts a value.
Object.assign(accessors, { textDecoder: new TextDecoder("utf-8", { ignoreBOM: true }) });

export interface Reading {
  type: ColumnType;
  /** Never given a null. */
  read(value: DuckDBValue): Value;
}

const MAX_MILLISECONDS = 8.64e15;

const NUMBER: Reading = { type: "json", read: String };
const FLOAT: Reading = { type: "double", read: (value) => Number.isFinite(value) ? value as number : null };

function time(unit: string, perSecond: bigint): Reading {
  const read = (value: DuckDBValue): Value => {
    const scaled = (value as unknown as Record<string, bigint>)[unit] * 1000n;
    // Division of bigints rounds towards zero, and a time before 1970 must round down.
    const roundDown = scaled % perSecond < 0n ? 1n : 0n;
    const milliseconds = Number(scaled / perSecond - roundDown);
    const isInfinite = (value as { isFinite?: boolean }).isFinite === false;
    return !isInfinite && Math.abs(milliseconds) <= MAX_MILLISECONDS ? milliseconds : null;
  };
  return { type: "timestamp", read };
}

/** Numbers inside a list or a struct stay numbers, with every digit. */
function toJson(value: DuckDBValue, type: DuckDBType): unknown {
  const isNumber = value !== null && (typeof value === "bigint" || type.typeId === DuckDBTypeId.DECIMAL);
  if (isNumber) return rawJson(String(value));
  return JsonDuckDBValueConverter(value, type, toJson as typeof JsonDuckDBValueConverter);
}

export function readingOf(type: DuckDBType): Reading {
  switch (type.typeId) {
    case DuckDBTypeId.BOOLEAN:
      return { type: "boolean", read: Boolean };
    case DuckDBTypeId.TINYINT:
    case DuckDBTypeId.SMALLINT:
    case DuckDBTypeId.INTEGER:
    case DuckDBTypeId.BIGINT:
    case DuckDBTypeId.UTINYINT:
    case DuckDBTypeId.USMALLINT:
    case DuckDBTypeId.UINTEGER:
      return { type: "int64", read: (value) => value as number | bigint };
    case DuckDBTypeId.UBIGINT:
    case DuckDBTypeId.HUGEINT:
    case DuckDBTypeId.UHUGEINT:
    case DuckDBTypeId.BIGNUM:
    case DuckDBTypeId.DECIMAL:
      return NUMBER;
    case DuckDBTypeId.FLOAT:
    case DuckDBTypeId.DOUBLE:
      return FLOAT;
    case DuckDBTypeId.TIMESTAMP_S:
      return time("seconds", 1n);
    case DuckDBTypeId.TIMESTAMP_MS:
      return time("millis", 1000n);
    case DuckDBTypeId.TIMESTAMP:
    case DuckDBTypeId.TIMESTAMP_TZ:
      return time("micros", 10n ** 6n);
    case DuckDBTypeId.TIMESTAMP_NS:
      return time("nanos", 10n ** 9n);
    case DuckDBTypeId.LIST:
    case DuckDBTypeId.ARRAY:
    case DuckDBTypeId.STRUCT:
    case DuckDBTypeId.MAP:
      return { type: "text", read: (value) => JSON.stringify(toJson(value, type)) };
    default:
      return { type: "text", read: String };
  }
}
