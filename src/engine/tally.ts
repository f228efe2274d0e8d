import { type Extent, joinExtents } from "../records/extent.ts";
import type { PartialResult } from "./plan.ts";

export function rowsReadFor({ rows, dropped }: PartialResult): number {
  return Object.values(dropped).reduce((sum, count) => sum + count, rows);
}

/** The sum of a run's counts. `read` is `kept` plus all that is `dropped`. */
export class Tally {
  read = 0;
  kept = 0;
  skipped = 0;
  otherRecords = 0;
  readonly dropped: Record<string, number> = {};
  readonly filledFields = new Set<string>();
  extent?: Extent;

  add(result: PartialResult): void {
    const { rows, dropped, skipped = [], otherRecords = 0, filledFields = [], extent } = result;
    this.kept += rows;
    this.read += rowsReadFor(result);
    for (const [rule, count] of Object.entries(dropped)) this.dropped[rule] = (this.dropped[rule] ?? 0) + count;
    this.skipped += skipped.length;
    this.otherRecords += otherRecords;
    for (const name of filledFields) this.filledFields.add(name);
    if (extent) this.extent = joinExtents(this.extent, extent);
  }

  /** Of their counts alone. */
  static sum(tallies: Tally[]): Tally {
    const sum = new Tally();
    for (const { kept, dropped, skipped } of tallies) {
      sum.add({ rows: kept, dropped });
      sum.skipped += skipped;
    }
    return sum;
  }

  /** Counts the results as they pass. */
  async *watch(results: AsyncIterable<PartialResult>): AsyncGenerator<PartialResult> {
    for await (const result of results) {
      this.add(result);
      yield result;
    }
  }

  static async of(results: AsyncIterable<PartialResult>): Promise<Tally> {
    const tally = new Tally();
    for await (const result of results) tally.add(result);
    return tally;
  }
}
