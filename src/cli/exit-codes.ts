import { BlockedError, firstFailure, NoDataError, StalledError, UsageError } from "../runtime/errors.ts";

export const EXIT = {
  done: 0,
  failed: 1,
  usage: 2,
  noData: 3,
  partial: 4,
  blocked: 5,
  stalled: 75,
  interrupted: 130,
} as const;

export function exitCodeOf(thrown: unknown): number {
  const error = firstFailure(thrown);
  if (error instanceof UsageError) return EXIT.usage;
  if (error instanceof NoDataError) return EXIT.noData;
  if (error instanceof BlockedError) return EXIT.blocked;
  return error instanceof StalledError ? EXIT.stalled : EXIT.failed;
}
