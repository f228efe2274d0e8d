// Fields that any record has, though no source stores them.

import { allocateZeroed } from "../runtime/kernel.ts";
import { type Column, columnOf, takeRows } from "./batch.ts";
import type { Rows } from "./column-source.ts";
import { RecordColumns } from "./record-columns.ts";
import { COMPUTED_FIELDS, fieldNamed, TEXT_FIELDS, THREAD_FIELD } from "./schema.ts";
import { isTimeKey, type TimeKey, timeKeyColumn } from "./time-keys.ts";

/** As a field, a time key has this in front, since a source may have a column named `month` of its own. */
const PERIOD = "period:";

/** The id of the record's submission, which may be its own. */
export const THREAD = "thread:id";
/** The terms that it matched, as their places in the list of terms, with commas between. */
export const TERM_PLACES = "matched:places";

/** Fields that are made on the way, whatever the source holds. */
export const DERIVED_FIELDS = ["type", "text", "permalink"];

/** A field that arctic does not know is text, whatever the source had. So it may well hold numbers. */
export function isUntyped(name: string): boolean {
  const isKnownText = [...DERIVED_FIELDS, ...COMPUTED_FIELDS].includes(name) || timeKeyOf(name) !== undefined;
  return fieldNamed(name).meaning === "anyValue" && !isKnownText;
}

export function periodField(key: TimeKey): string {
  return PERIOD + key;
}

/** The field that records are grouped by, for a key as a user names it. */
export function fieldOfKey(key: string): string {
  return isTimeKey(key) ? periodField(key) : key;
}

export function timeKeyOf(field: string): TimeKey | undefined {
  return field.startsWith(PERIOD) ? field.slice(PERIOD.length) as TimeKey : undefined;
}

/** Any column of the chosen rows: also `type`, `text`, which is the body or the title, and a period. */
export function derivedColumn(records: RecordColumns, name: string, chosen?: Rows): Column {
  const rows = chosen?.length ?? records.rows;
  if (records.holds(name)) return records.column(name, chosen);
  if (name === "type") return takeRows(columnOf(name, "text", [records.type]), allocateZeroed(rows * 4), rows);
  if (name === "text") return { ...records.column(TEXT_FIELDS[records.type][0], chosen), name };
  if (name === THREAD) return { ...records.column(THREAD_FIELD[records.type], chosen), name };
  const key = timeKeyOf(name);
  return key ? timeKeyColumn(name, key, records.column("created_utc", chosen), rows) : records.column(name, chosen);
}
