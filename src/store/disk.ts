import { statfsSync } from "node:fs";
import { dirname } from "node:path";
import prettyBytes from "pretty-bytes";

/** The room on the file system that holds `path`, or that will once it is made. */
export function freeBytes(path: string): number {
  try {
    const { bavail, bsize } = statfsSync(path);
    return bavail * bsize;
  } catch (error) {
    if ((error as { code?: string }).code !== "ENOENT" || dirname(path) === path) throw error;
    return freeBytes(dirname(path));
  }
}

export class TooLittleDisk extends Error {}

/** What each running download has yet to write. They share the raw directory, and so a file system. */
const claims = new Set<() => number>();

/** The room that the running downloads will leave. */
export function unclaimedBytes(path: string): number {
  return claims.values().reduce((free, remaining) => free - remaining(), freeBytes(path));
}

/** Throws unless `bytes` fit beside the running downloads and the room to be left free. */
export function assertRoom(path: string, bytes: number, minFreeBytes: number): void {
  const free = freeBytes(path);
  const claimed = claims.values().reduce((sum, remaining) => sum + remaining(), 0);
  if (bytes === 0 || bytes + claimed + minFreeBytes <= free) return;
  const needs = [
    `${prettyBytes(bytes)} is needed`,
    claimed && `${prettyBytes(claimed)} goes to other downloads`,
    minFreeBytes && `ARCTIC_MIN_FREE_GB keeps ${prettyBytes(minFreeBytes)}`,
  ].filter(Boolean).join(", ");
  throw new TooLittleDisk(
    `too little disk: ${path} has ${prettyBytes(free)} free, and ${needs}; make room, or choose another directory`,
  );
}

/** Counts `remaining` against later claims, until it is disposed of. */
export function claimRoom(path: string, remaining: () => number, minFreeBytes: number): Disposable {
  assertRoom(path, remaining(), minFreeBytes);
  claims.add(remaining);
  return { [Symbol.dispose]: () => void claims.delete(remaining) };
}
