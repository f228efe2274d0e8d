import { messageOf, NoDataError, UsageError } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
import { EXIT, exitCodeOf } from "./exit-codes.ts";

/** The outcomes of a command's targets, where one failure does not stop the rest. */
export class Targets {
  #done = 0;
  readonly #failures: number[] = [];

  #isHalted = false;

  /** Waits for the work, but throws as soon as `halted` does. Targets that it cuts short say nothing more. */
  async unless(halted: Promise<never> | undefined, work: Promise<unknown>): Promise<void> {
    await Promise.race([work, halted?.finally(() => this.#isHalted = true) ?? work]);
  }

  /** A target with no data is skipped, not failed. */
  async attempt(label: string, work: () => Promise<unknown>): Promise<void> {
    try {
      if (this.#isHalted) return;
      await work();
      this.#done++;
    } catch (error) {
      if (this.#isHalted) return;
      if (error instanceof UsageError) throw error;
      if (error instanceof NoDataError) return log.warn`${label}: ${error.message}`;
      this.#failures.push(exitCodeOf(error));
      log.error`${label}: ${messageOf(error)}`;
      if (error instanceof Error) log.debug`${error.stack}`;
    }
  }

  get exitCode(): number {
    const gravest = [EXIT.stalled, EXIT.blocked].find((code) => this.#failures.includes(code));
    if (this.#failures.length) return gravest ?? (this.#done ? EXIT.partial : EXIT.failed);
    return this.#done ? EXIT.done : EXIT.noData;
  }
}
