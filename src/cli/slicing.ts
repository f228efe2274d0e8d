// The months that `plan` and `--slice` divide. No catalog is asked, since each machine may have another.

import { type Month, type MonthChoice, resolveMonths } from "../records/months.ts";
import type { RecordType } from "../records/schema.ts";
import { UsageError } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
import { divideMonths } from "../sources/catalog/slices.ts";
import type { Slice } from "./values.ts";

const NO_CATALOG = { first: "9999-12", last: "0000-01" };

export interface SlicedChoice extends MonthChoice {
  types: readonly RecordType[];
  slice?: Slice;
}

export function closedRange(choice: MonthChoice, flag: string): Month[] {
  const parts = (choice.months ?? []).flatMap((list) => list.split(",")).map((part) => part.trim());
  const isClosed = parts.length ? !parts.some((part) => /^\.\.|\.\.$/.test(part)) : choice.from && choice.to;
  if (!isClosed) {
    throw new UsageError(`${flag} needs both ends of the range, as in 2020-01..2024-12, so that every machine agrees`);
  }
  const months = resolveMonths(choice, NO_CATALOG);
  if (months.length === 0) throw new UsageError(`${flag}: that range has no month in it`);
  return months;
}

/** The months to work on. Undefined where there are more slices than months, which is not a failure. */
export function withinSlice({ slice, types, months, from, to }: SlicedChoice): MonthChoice | undefined {
  if (!slice) return { months, from, to };
  const shares = divideMonths(closedRange({ months, from, to }, "--slice"), types, slice.count);
  const share = shares[slice.index - 1].months;
  if (share.length) return { months: [share.join()] };
  log.info`slice ${slice.index}/${slice.count} gets no month, so there is nothing to do`;
}
