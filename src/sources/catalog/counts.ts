// How many records each monthly dump holds, from the schemas that Arctic Shift publishes.

import type { Month } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import counts from "./counts.json" with { type: "json" };

const COUNTS: Record<RecordType, Partial<Record<Month, number>>> = counts;

export function knownRecords(type: RecordType, month: Month): number | undefined {
  return COUNTS[type][month];
}

/** A month without a count is taken to be like the last one before it that has one. */
export function estimatedRecords(type: RecordType, month: Month): number {
  const latest = Object.keys(COUNTS[type]).filter((known) => known <= month).sort().at(-1);
  return latest === undefined ? 0 : COUNTS[type][latest]!;
}
