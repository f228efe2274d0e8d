// The failures that a caller treats differently. The command line maps each to an exit code.

/** The user asked for something that cannot be understood. The message names the flag. */
export class UsageError extends Error {
  override name = "UsageError";
}

/** Nothing matched, or there is nothing to work on. */
export class NoDataError extends Error {
  override name = "NoDataError";
}

/** A service refused us, or kept limiting our rate. */
export class BlockedError extends Error {
  override name = "BlockedError";
}

/** An upload stopped moving. */
export class StalledError extends Error {
  override name = "StalledError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
