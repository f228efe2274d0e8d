// How many records each monthly dump holds, from the schemas that Arctic Shift publishes.

import type { Month } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import counts from "./counts.json" with { type: "json" };

const COUNTS: Record<RecordType, Partial<Record<Month, number>>> = counts;

export function knownRecords(type: RecordType, month: Month): number | undefined {
  return COUNTS[type][month];
}
