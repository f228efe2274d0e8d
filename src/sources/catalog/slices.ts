// Shares of a range of months. Only built-in numbers go in, so machines that never talk agree on them.

import { type Month, monthsBetween } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { knownRecords } from "./counts.ts";

const REDDIT_BEGAN: Month = "2005-06";

export interface Share {
  months: Month[];
  records: number;
}

/** A month without a count weighs as much as the last one before it that has one. */
function estimateRecords(type: RecordType, last: Month): Map<Month, number> {
  let records = 0;
  return new Map(
    monthsBetween(REDDIT_BEGAN, last).map((month) => [month, records = knownRecords(type, month) ?? records]),
  );
}

/** Takes months in order. The largest goes first, each to the lightest share, so no two differ by more than a month. */
export function divideMonths(months: readonly Month[], types: readonly RecordType[], count: number): Share[] {
  const estimates = types.map((type) => estimateRecords(type, months.at(-1) ?? REDDIT_BEGAN));
  const weighed = months.map((month) => ({
    month,
    records: estimates.reduce((sum, estimate) => sum + (estimate.get(month) ?? 0), 0),
  }));
  const shares = Array.from({ length: count }, (): Share => ({ months: [], records: 0 }));
  for (const { month, records } of weighed.sort((a, b) => b.records - a.records)) {
    const lightest = shares.reduce((best, share) => share.records < best.records ? share : best);
    lightest.months.push(month);
    lightest.records += records;
  }
  for (const share of shares) share.months.sort();
  return shares;
}
