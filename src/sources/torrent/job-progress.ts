// How far all the downloads of a job have come, and so how long the whole of it will take.

import type { Meter, StartMeter } from "../../runtime/progress.ts";

export class JobProgress implements Disposable {
  readonly #done = new Map<string, number>();
  readonly #meter: Meter;

  /** `sizes` are by the dumps' names. */
  constructor(readonly sizes: Map<string, number>, startMeter: StartMeter) {
    this.#meter = startMeter(`all ${sizes.size} dumps`, "bytes", sizes.values().reduce((sum, bytes) => sum + bytes, 0));
  }

  note(name: string, bytes: number): void {
    const done = Math.min(bytes, this.sizes.get(name) ?? 0);
    this.#meter.done += done - (this.#done.get(name) ?? 0);
    this.#done.set(name, done);
  }

  /** What has not come of the dump never will. */
  end(name: string): void {
    this.#meter.total! -= (this.sizes.get(name) ?? 0) - (this.#done.get(name) ?? 0);
    this.sizes.set(name, this.#done.get(name) ?? 0);
  }

  [Symbol.dispose](): void {
    this.#meter[Symbol.dispose]();
  }
}
