// A field such as `_meta.removal_type` is a member of a nested object.

import { type Column, columnOf, readValues, type Value } from "./batch.ts";
import { isJsonObject, rawJson } from "./convert-value.ts";

const STRING_OR_NAN = /"(?:[^"\\]|\\.)*"|NaN|-?Infinity/g;

/** Keeps every digit of a number, and takes Python's NaN for a null. */
export function parseExactly(json: string): unknown {
  const standard = json.replace(STRING_OR_NAN, (token) => token.startsWith('"') ? token : "null");
  const keepDigits = (_key: string, value: unknown, context?: { source: string }): unknown =>
    typeof value === "number" ? rawJson(context!.source) : value;
  return JSON.parse(standard, keepDigits);
}

function memberOf(json: string, path: string[]): string | null {
  let value;
  try {
    value = parseExactly(json);
  } catch {
    return null;
  }
  for (const key of path) value = isJsonObject(value) && Object.hasOwn(value, key) ? value[key] : null;
  return value === null || typeof value === "string" ? value : JSON.stringify(value);
}

/** From the JSON texts of its outer field. */
export function memberColumn(name: string, outer: Column, rows: number): Column {
  const path = name.split(".").slice(1);
  // Most records lack most members, and parsing is slow.
  const mayHold = (json: Value): json is string =>
    typeof json === "string" && (json.includes(path.at(-1)!) || json.includes("\\u"));
  return columnOf(name, "text", readValues(outer, rows).map((json) => mayHold(json) ? memberOf(json, path) : null));
}
