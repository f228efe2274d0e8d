// A file that the user brought may be a small part of its month, and must not be published as all of it.

import type { Month } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { estimatedRecords, knownRecords } from "../../sources/catalog/counts.ts";

/** Editions of a month differ by a little. */
const SHARE_OF_KNOWN = 0.9;
/** One month can differ from the one before by a lot. */
const SHARE_OF_ESTIMATE = 0.5;

/** The fewest records that pass for the whole month. */
export function minWholeMonth(type: RecordType, month: Month): number {
  const known = knownRecords(type, month);
  if (known !== undefined) return known * SHARE_OF_KNOWN;
  const estimate = estimatedRecords(type, month);
  // Before the archive begins there is no estimate, and no file passes for a whole month.
  return estimate ? estimate * SHARE_OF_ESTIMATE : Infinity;
}

export function fragmentError(name: string, records: number, type: RecordType, month: Month): Error {
  const known = knownRecords(type, month);
  const share = known === undefined
    ? `${records} records, and the last month with a known count has ${estimatedRecords(type, month)}`
    : `${records} of the month's ${known} records`;
  return new Error(
    `${name} holds ${share}; get the whole month with "arctic pull ${month} --process --force", ` +
      "or publish it as it is with --force",
  );
}
