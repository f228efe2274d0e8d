import { type Batch, sliceBatch, valuesOf } from "../../records/batch.ts";

class Cursor {
  #batch?: Batch;
  #times: number[] = [];
  #row = 0;

  constructor(readonly batches: AsyncIterator<Batch>) {}

  /** The time of the next row; undefined at the end. */
  async peek(): Promise<number | undefined> {
    if (this.#row === this.#times.length) {
      this.#batch = (await this.batches.next()).value;
      this.#times = this.#batch ? valuesOf(this.#batch, "created_utc").map(Number) : [];
      this.#row = 0;
    }
    return this.#times[this.#row];
  }

  /** The next row, and those after it up to the time `limit`. */
  take(limit: number): Batch {
    const from = this.#row++;
    while (this.#times[this.#row] <= limit) this.#row++;
    return this.#row - from === this.#times.length ? this.#batch! : sliceBatch(this.#batch!, from, this.#row);
  }
}

/** Every row of both, in time order as far as each is. No batch may be empty. */
export async function* mergeByTime(
  first: AsyncGenerator<Batch>,
  second: AsyncGenerator<Batch>,
): AsyncGenerator<{ batch: Batch }> {
  const left = new Cursor(first);
  const right = new Cursor(second);
  try {
    for (;;) {
      const leftTime = await left.peek() ?? Infinity;
      const rightTime = await right.peek() ?? Infinity;
      if (leftTime === Infinity && rightTime === Infinity) return;
      yield { batch: leftTime <= rightTime ? left.take(rightTime) : right.take(leftTime) };
    }
  } finally {
    await Promise.all([first.return(undefined), second.return(undefined)]);
  }
}
