// Sorts keyed rows in bounded memory.
//
// What one worker can sort at once, it does. More is first dealt into ranges of keys on disk, which samples of the keys
// make about equal. Where only the first rows of each group are wanted, the others are dropped now and then on the way.

import { pMapIterable } from "p-map";
import { type Batch, filterBatch } from "../../records/batch.ts";
import { rowRange } from "../../records/column-source.ts";
import type { ColumnShape, Partitioned } from "../../records/packed-rows.ts";
import { spillDirectory } from "../../store/layout.ts";
import { MIB } from "../budget.ts";
import { Engine } from "../engine.ts";
import { Spill } from "../spill.ts";
import type { KeyedRows } from "./keyed-rows.ts";
import type { EdgeGroup, SortTask } from "./sort-task.ts";

const ONE_SORT_BYTES = 24 * MIB;
const CHUNK_BYTES = 4 * MIB;
const MIN_RANGE_BYTES = 8 * MIB;
const MAX_RANGE_BYTES = 96 * MIB;
/** More than this many make the pieces that are appended to them small. */
const USUAL_RANGES = 1024;
/** Each holds a range several times over. */
const MAX_SORTS_AHEAD = 4;
const GROWTH_BETWEEN_THINNINGS = 4;

export class Sorter implements Disposable {
  #unsorted: Spill;
  #chunks = 0;
  #samples: string[] = [];
  #thinAt = ONE_SORT_BYTES / 2;
  #thinning?: Promise<void>;

  /** `take` is the most rows of a group that are wanted, or 0 for all. */
  constructor(readonly engine: Engine, readonly shapes: ColumnShape[], readonly take: number) {
    this.#unsorted = this.#newSpill();
  }

  #newSpill(memoryBytes?: number): Spill {
    return new Spill(spillDirectory(this.engine.options.directories), memoryBytes);
  }

  #hold({ packed, samples }: KeyedRows): void {
    if (packed.rows === 0) return;
    if (this.#unsorted.bytesOf(this.#chunks) >= CHUNK_BYTES) this.#chunks++;
    this.#unsorted.add(this.#chunks, packed);
    this.#samples.push(...samples);
  }

  async add(keyed: KeyedRows | undefined): Promise<void> {
    if (!keyed) return;
    this.#hold(keyed);
    if (this.take && this.#unsorted.bytes > this.#thinAt) {
      this.#thinning ??= this.#thinOut().finally(() => this.#thinning = undefined);
    }
    await this.#thinning;
  }

  async #thinOut(): Promise<void> {
    for await (const keyed of this.#drain((task) => this.engine.pool.call("thinOut", task))) this.#hold(keyed);
    this.#thinAt = Math.max(ONE_SORT_BYTES / 2, this.#unsorted.bytes * GROWTH_BETWEEN_THINNINGS);
  }

  /** Gives all the rows to `work`, a range at a time and in order. */
  async *#drain<Result>(work: (task: SortTask) => Promise<Result>): AsyncGenerator<Result> {
    const { shapes, take, engine: { pool } } = this;
    using stack = new DisposableStack();
    const unsorted = stack.use(this.#unsorted);
    const chunks = Array.from(rowRange(0, this.#chunks + 1));
    const samples = this.#samples.splice(0).sort();
    this.#unsorted = this.#newSpill();
    this.#chunks = 0;
    if (unsorted.bytes === 0) return;
    if (unsorted.bytes <= ONE_SORT_BYTES) return yield await work({ packed: unsorted.take(chunks), shapes, take });

    const rangeBytes = Math.min(MAX_RANGE_BYTES, Math.max(MIN_RANGE_BYTES, unsorted.bytes / USUAL_RANGES));
    const count = Math.ceil(unsorted.bytes / rangeBytes);
    const bounds = Array.from(rowRange(1, count), (range) => samples[Math.floor(range * samples.length / count)]);
    const concurrency = Math.min(pool.size + 1, MAX_SORTS_AHEAD);
    using ranges = this.#newSpill(4 * rangeBytes);
    const deal = (chunk: number): Promise<Partitioned> =>
      pool.call("dealByKey", { packed: unsorted.take([chunk]), shapes, bounds });
    for await (const dealt of pMapIterable(chunks, deal, { concurrency })) ranges.addAll(dealt);
    stack.dispose();
    yield* pMapIterable(ranges.runs(), (run) => work({ packed: ranges.take(run), shapes, take }), {
      concurrency,
    }) as AsyncIterable<Awaited<Result>>;
  }

  async *sorted(): AsyncGenerator<Batch> {
    let open: EdgeGroup = { key: "", rows: 0 };
    for await (
      const { batches, rows, first, last } of this.#drain((task) => this.engine.pool.call("sortRange", task))
    ) {
      // The range's first group may have had some of its rows from the ranges before.
      const given = first.key === open.key ? open.rows : 0;
      const room = this.take ? Math.max(0, this.take - given) : rows;
      let before = 0;
      for (const batch of batches) {
        const start = before;
        before += batch.rows;
        const kept = room >= first.rows
          ? batch
          : filterBatch(batch, (row) => start + row < room || start + row >= first.rows);
        if (kept.rows) yield kept;
      }
      open = last.key === first.key ? { ...last, rows: given + last.rows } : last;
    }
  }

  [Symbol.dispose](): void {
    this.#unsorted[Symbol.dispose]();
  }
}
