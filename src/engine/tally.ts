import { type Extent, joinExtents } from "../records/extent.ts";
import { type PartialResult, REPEAT } from "./plan.ts";
import type { Consumer } from "./reading.ts";

/** What the index or a shard's statistics ruled out, so that no rule saw it. */
const PRUNED = "pruned";
/** Matches that a later step left out: a sample of each group, a limit, or a condition on context. */
const NOT_TAKEN = "not-taken";

/** What Parquet holds, which is more than a reading that prunes will count. */
export interface Held {
  records: number;
  /** How many of them a newer copy supersedes, if that is known. */
  repeats?: number;
}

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

  #drop(reason: string, count: number): void {
    if (count <= 0) return;
    this.read += count;
    this.dropped[reason] = (this.dropped[reason] ?? 0) + count;
  }

  /** After the last result. It makes `read` the same with an index as without. */
  addUnread({ records, repeats = 0 }: Held): void {
    this.#drop(REPEAT, repeats - (this.dropped[REPEAT] ?? 0));
    this.#drop(PRUNED, records - this.read);
  }

  /** After the last result, where only so many of the matches were taken. */
  narrowTo(taken: number): void {
    const left = this.kept - taken;
    this.kept = taken;
    this.read -= left;
    this.#drop(NOT_TAKEN, left);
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

/** The same consumer, whose results are counted. */
export function tallied(consumer: Consumer, tally: Pick<Tally, "add">): Consumer {
  return {
    sink: consumer.sink,
    get wantsMore(): boolean {
      return consumer.wantsMore;
    },
    take: (result) => {
      tally.add(result);
      return consumer.take(result);
    },
  };
}
