// Shares of a range of months. Only built-in numbers go in, so machines that never talk agree on them.

import type { Month } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { estimatedRecords } from "./counts.ts";

export interface Share {
  months: Month[];
  records: number;
}

/** Takes months in order. The largest goes first, each to the lightest share, so no two differ by more than a month. */
export function divideMonths(months: readonly Month[], types: readonly RecordType[], count: number): Share[] {
  const weighed = months.map((month) => ({
    month,
    records: types.reduce((sum, type) => sum + estimatedRecords(type, month), 0),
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
