import { setTimeout as sleep } from "node:timers/promises";
import { log } from "../../runtime/log.ts";

/** Keeps some kind of request under the Hub's limit for it, by waiting. */
export class Pace {
  readonly #times: number[] = [];

  constructor(readonly max: number, readonly windowMs: number, readonly limitName: string) {}

  async takeTurn(): Promise<void> {
    const now = performance.now();
    const time = Math.max(now, (this.#times.at(-this.max) ?? -Infinity) + this.windowMs);
    const isFirstToWait = time > now && !(this.#times.at(-1)! > now);
    if (this.#times.push(time) > this.max) this.#times.shift();
    if (isFirstToWait) log.info`waiting ${Math.ceil((time - now) / 1000)} s, to stay under the Hub's ${this.limitName}`;
    if (time > now) await sleep(time - now);
  }
}
