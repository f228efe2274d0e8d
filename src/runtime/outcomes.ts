// A job has targets, such as files or months, and the failure of one does not stop the rest.

import { UsageError } from "./errors.ts";

export type Outcome<Result> = { label: string; result: Result } | { label: string; error: unknown };

/** Where a job reports each target as it ends. */
export type OnOutcome<Result> = (outcome: Outcome<Result>) => Promise<void>;

export interface Targets<Result> {
  signal: AbortSignal;
  onOutcome: OnOutcome<Result>;
}

/** Works on one target and reports how it went. Only a cancellation or a usage error ends the job. */
export async function attempt<Result>(
  { signal, onOutcome }: Targets<Result>,
  label: string,
  work: () => Promise<Result>,
): Promise<void> {
  signal.throwIfAborted();
  let outcome: Outcome<Result>;
  try {
    outcome = { label, result: await work() };
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof UsageError) throw error;
    outcome = { label, error };
  }
  await onOutcome(outcome);
}
