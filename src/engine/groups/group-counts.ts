// Adds up the partial counts of any number of tasks, in bounded memory.

import { pMapIterable } from "p-map";
import type { Value } from "../../records/batch.ts";
import type { Partitioned } from "../../records/packed-rows.ts";
import { NAME_FIELDS } from "../../records/schema.ts";
import { spillDirectory } from "../../store/layout.ts";
import { MIB } from "../budget.ts";
import { Engine } from "../engine.ts";
import { Spill } from "../spill.ts";
import type { MergeTask, SeriesRequest } from "./merge-task.ts";

/** Once they take this much, the counts are merged, so that a long run needs no more disk than its groups do. */
const FIRST_MERGE_BYTES = 1024 * MIB;
const GROWTH_BETWEEN_MERGES = 4;
const MEMORY_BYTES = 64 * MIB;

/** Names are alike in any case. */
export function seriesKey(keys: string[], values: Value[]): string {
  const spell = (value: Value, place: number): string | null =>
    value === null ? null : NAME_FIELDS.includes(keys[place]) ? String(value).toLowerCase() : String(value);
  return JSON.stringify(values.map(spell));
}

export class GroupCounts implements Disposable {
  #spill: Spill;
  #mergeAt = FIRST_MERGE_BYTES;
  #merging?: Promise<void>;

  constructor(readonly engine: Engine, readonly keys: string[]) {
    this.#spill = this.#newSpill();
  }

  #newSpill(): Spill {
    return new Spill(spillDirectory(this.engine.options.directories), MEMORY_BYTES);
  }

  get isEmpty(): boolean {
    return this.#spill.bytes === 0;
  }

  async add(counts: Partitioned | undefined): Promise<void> {
    if (!counts) return;
    this.#spill.addAll(counts);
    if (this.#spill.bytes > this.#mergeAt) this.#merging ??= this.#mergeAll().finally(() => this.#merging = undefined);
    await this.#merging;
  }

  async #mergeAll(): Promise<void> {
    for await (const { merged } of this.drain((task) => this.engine.pool.call("mergeGroups", task))) {
      this.#spill.addAll(merged);
    }
    this.#mergeAt = Math.max(FIRST_MERGE_BYTES, this.#spill.bytes * GROWTH_BETWEEN_MERGES);
  }

  /** Gives all the counts to `work`, some whole partitions at a time. */
  async *drain<Result>(work: (task: MergeTask) => Promise<Result>): AsyncGenerator<Result> {
    using spill = this.#spill;
    this.#spill = this.#newSpill();
    const { keys, engine: { pool } } = this;
    yield* pMapIterable(spill.runs(), (run) => work({ packed: spill.take(run), keys }), {
      concurrency: pool.size + 1,
    }) as AsyncIterable<Awaited<Result>>;
  }

  /** The values that these of the keys have together. Undefined where there are more than `max`. */
  async series(request: SeriesRequest): Promise<Value[][] | undefined> {
    const found = new Map<string, Value[]>();
    for (const run of [...this.#spill.runs()]) {
      const task = { packed: this.#spill.take(run), keys: this.keys, series: request };
      const { merged, series } = await this.engine.pool.call("mergeGroups", task);
      this.#spill.addAll(merged);
      for (const values of series) found.getOrInsert(seriesKey(request.keys, values), values);
      if (found.size > request.max) return undefined;
    }
    return [...found.values()];
  }

  [Symbol.dispose](): void {
    this.#spill[Symbol.dispose]();
  }
}
