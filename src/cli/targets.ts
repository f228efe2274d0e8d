import { EmptyFileError, messageOf, NoDataError } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
import type { OnOutcome } from "../runtime/outcomes.ts";
import { EXIT, exitCodeOf } from "./exit-codes.ts";

/** Shows how each of a job's targets went, and makes an exit code of them all. */
export class Targets<Result> {
  #done = 0;
  #empty = 0;
  readonly #failures: number[] = [];

  constructor(readonly print: (result: Result, label: string) => Promise<unknown> | void = () => {}) {}

  /** A target with no data is skipped, not failed. */
  readonly onOutcome: OnOutcome<Result> = async (outcome) => {
    const { label } = outcome;
    if ("result" in outcome) {
      this.#done++;
      await this.print(outcome.result, label);
      return;
    }
    const { error } = outcome;
    if (error instanceof EmptyFileError) this.#empty++;
    if (error instanceof NoDataError || error instanceof EmptyFileError) {
      log.warn`${label}: ${error.message}`;
      return;
    }
    this.#failures.push(exitCodeOf(error));
    log.error`${label}: ${messageOf(error)}`;
    if (error instanceof Error) log.debug`${error.stack}`;
  };

  get exitCode(): number {
    if (this.#failures.includes(EXIT.stalled)) return EXIT.stalled;
    if (this.#failures.includes(EXIT.blocked)) return EXIT.blocked;
    if (this.#failures.length) return this.#done ? EXIT.partial : EXIT.failed;
    if (this.#done) return EXIT.done;
    return this.#empty ? EXIT.failed : EXIT.noData;
  }
}
