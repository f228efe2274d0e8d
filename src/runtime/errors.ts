// The failures that a caller treats differently. The command line maps each to an exit code.

/** The user asked for something that cannot be understood. The message names the flag. */
export class UsageError extends Error {
  override name = "UsageError";
}

/** Nothing matched, or there is nothing to work on. */
export class NoDataError extends Error {
  override name = "NoDataError";
}

/** A file with nothing in it. That is a failure only where no other target has anything either. */
export class EmptyFileError extends Error {
  override name = "EmptyFileError";
}

/** A service refused us, or kept limiting our rate. */
export class BlockedError extends Error {
  override name = "BlockedError";
}

/** An upload stopped moving. */
export class StalledError extends Error {
  override name = "StalledError";
}

const ELSEWHERE = "choose another place with --data-dir, --raw-dir, --work-dir or --out";
const DISK_FAULTS = [
  {
    sign: /no space left on device|not enough space on the disk|quota exceeded \(os error|EDQUOT/i,
    cause: "the disk is full",
    remedy: `make room and run the command again, or ${ELSEWHERE}`,
  },
  { sign: /read-only file system/i, cause: "the disk is read-only", remedy: ELSEWHERE },
];

/** Deno opens these only for a program that has every permission, which would end all confinement. */
const GUARDED_PATH = /Requires all access to "?([^",]+)/;

/** When cleaning up after a failure fails too, the first failure is the one to tell. */
export function firstFailure(error: unknown): unknown {
  return error instanceof SuppressedError ? firstFailure(error.suppressed) : error;
}

/** The system names no file when a write to an open one fails, so this adds where it was. */
export function failedWriting(place: string, thrown: unknown): unknown {
  const error = firstFailure(thrown);
  if (error instanceof Error && /\(os error \d+\)$/.test(error.message)) {
    if (DISK_FAULTS.some(({ sign }) => sign.test(error.message))) error.message += `: writing ${place}`;
  }
  return error;
}

export function messageOf(thrown: unknown): string {
  const error = firstFailure(thrown);
  const message = error instanceof Error ? error.message : String(error);
  const guarded = GUARDED_PATH.exec(message)?.[1];
  if (guarded) {
    const remedy = /^[\\/]{2}/.test(guarded)
      ? "map the share to a drive letter"
      : "write - for standard input, or use an ordinary folder or mkfifo";
    return `arctic may not open ${guarded}, which is a device or a network path; ${remedy}`;
  }
  const fault = DISK_FAULTS.find(({ sign }) => sign.test(message));
  return fault && !message.includes(fault.cause) ? `${fault.cause} (${message}); ${fault.remedy}` : message;
}
