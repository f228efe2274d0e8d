// The one conversion from a source's value to a column's type, for JSON and Parquet alike. Readers pass on a value
// that is already in its column's usual form, and bring every other here.

import type { Value } from "./batch.ts";
import { ORDINARY_SECONDS, secondsFromEpoch, secondsFromText } from "./exported-times.ts";
import type { Field } from "./schema.ts";

/** A `Date` is a Parquet time, and any other object is nested. */
export type SourceValue = string | number | bigint | boolean | Date | object | null;

/** How pandas, R, Python and spreadsheets write "no value" in a column that is not text. */
const NO_VALUE = /^(|null|none|nan|na|n\/a|nat|<na>|\\n)$/i;
const DECIMAL = /^([+-]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i;
const TRUE = /^(true|t|yes)$/i;
const FALSE = /^(false|f|no)$/i;
/** Past this, a power of ten is outside 64 bits, or leaves nothing. */
const MAX_EXPONENT = 400;

/** Drops the fraction in decimal, so that no digit is lost to a double on the way. */
function wholePart(value: string | number | bigint): bigint | undefined {
  if (typeof value === "bigint") return value;
  if (typeof value === "number") return BigInt(Math.trunc(value));
  const [, sign, whole, fraction = "", exponent = "0"] = DECIMAL.exec(value) ?? [];
  if (whole === undefined) return undefined;
  const shift = Math.max(-MAX_EXPONENT, Math.min(MAX_EXPONENT, Number(exponent) - fraction.length));
  const digits = BigInt(sign + whole + fraction);
  return shift < 0 ? digits / 10n ** BigInt(-shift) : digits * 10n ** BigInt(shift);
}

function isScalar(value: SourceValue): value is string | number | bigint {
  return typeof value === "string" || typeof value === "number" || typeof value === "bigint";
}

function toInteger(value: SourceValue): Value | undefined {
  const whole = isScalar(value) ? wholePart(value) : undefined;
  return whole !== undefined && BigInt.asIntN(64, whole) === whole ? whole : undefined;
}

function toDouble(value: SourceValue): Value | undefined {
  if (!isScalar(value) || typeof value === "string" && !DECIMAL.test(value)) return undefined;
  return Number.isFinite(Number(value)) ? Number(value) : undefined;
}

function toBoolean(value: SourceValue): boolean | undefined {
  if (typeof value === "boolean") return value;
  if (typeof value === "string" && TRUE.test(value)) return true;
  if (typeof value === "string" && FALSE.test(value)) return false;
  const number = toDouble(value);
  return number === 0 || number === 1 ? number === 1 : undefined;
}

function toSeconds(value: SourceValue): number | undefined {
  if (value instanceof Date) return Number.isNaN(value.getTime()) ? undefined : Math.floor(value.getTime() / 1000);
  if (typeof value === "number" && value >= ORDINARY_SECONDS[0] && value < ORDINARY_SECONDS[1]) {
    return Math.trunc(value);
  }
  if (!isScalar(value)) return undefined;
  const epoch = wholePart(value);
  return epoch === undefined ? secondsFromText(String(value)) : secondsFromEpoch(epoch);
}

function toText(value: SourceValue, allowsNested: boolean): string | undefined {
  if (value instanceof Date) return value.toJSON() ?? undefined;
  if (typeof value !== "object") return String(value);
  return allowsNested ? JSON.stringify(value, keepDigits) : undefined;
}

function keepDigits(_key: string, value: unknown): unknown {
  return typeof value === "bigint" ? rawJson(String(value)) : value;
}

export type JsonObject = Record<string, unknown>;

/** False for an array, and for a number from `rawJson`. */
export function isJsonObject(value: unknown): value is JsonObject {
  return typeof value === "object" && value !== null && Object.getPrototypeOf(value) === Object.prototype;
}

/** A number that `JSON.stringify` writes with exactly these digits. */
export function rawJson(digits: string): object {
  return (JSON as unknown as { rawJSON(text: string): object }).rawJSON(digits);
}

/** The value as the field's column holds it. Undefined when it has no such meaning, as "many" is no score. */
export function convertValue(source: SourceValue, { type, meaning }: Field): Value | undefined {
  if (source === null || typeof source === "number" && !Number.isFinite(source)) return null;
  if (type === "text") return toText(source, meaning === "anyValue");

  const value = typeof source === "string" ? source.trim() : source;
  if (typeof value === "string" && NO_VALUE.test(value)) return null;
  switch (meaning) {
    case "time":
      return toSeconds(value);
    case "editTime":
      return toBoolean(value) === undefined ? toSeconds(value) : null;
    case "editFlag":
      return toBoolean(value) ?? (toSeconds(value) === undefined ? undefined : true);
  }
  if (type === "boolean") return toBoolean(value);
  return type === "double" ? toDouble(value) : toInteger(value);
}

function expectedOf({ type, meaning }: Field): string {
  if (meaning === "time" || meaning === "editTime") return "a time (write epoch seconds, or 2024-01-31T12:00:00Z)";
  if (meaning === "editFlag") return "true, false or a time";
  if (type === "boolean") return "true or false";
  if (type === "text") return "text";
  return type === "double" ? "a number" : "a whole number";
}

const SHOWN_LENGTH = 40;

/** Says why `convertValue` gave undefined. */
export function describeMisfit(source: SourceValue, field: Field): string {
  // A nested value may hold anything, such as the name of someone who is to stay unnamed.
  const shown = isScalar(source) || typeof source === "boolean"
    ? JSON.stringify(source, keepDigits).slice(0, SHOWN_LENGTH)
    : source instanceof Date
    ? "a time"
    : "a nested value";
  return `${field.name} is ${shown}, which is not ${expectedOf(field)}`;
}
