// When two files are one source: by their path or by their content, and never by their name alone.

import { type DumpIdentity, SAMPLE_BYTES } from "../formats/dump/dump-file.ts";
import { parseDumpName } from "../records/dump-names.ts";

export function isPipe({ fingerprint }: DumpIdentity): boolean {
  return fingerprint === undefined;
}

export function hasSameContent(held: DumpIdentity, given: DumpIdentity): boolean {
  if (isPipe(given) || held.fingerprint !== given.fingerprint || held.bytes !== given.bytes) return false;
  // A large plain file can change in its middle, which the fingerprint does not cover.
  const isAllCovered = given.bytes! <= 2 * SAMPLE_BYTES || parseDumpName(given.name).compression !== "none";
  return isAllCovered || held.modified === given.modified;
}

/** Where the held content was met at another path too, a change at one of them must not take it from the other. */
export function isOnlyPath(held: DumpIdentity, given: DumpIdentity): boolean {
  return held.paths?.length === 1 && held.paths[0] === given.paths?.[0];
}

export function isSameSource(held: DumpIdentity, given: DumpIdentity): boolean {
  return isOnlyPath(held, given) || hasSameContent(held, given);
}

/** The identity to record for `given`, which remembers where the same content was met before. */
export function withEarlierPaths(given: DumpIdentity, held?: DumpIdentity): DumpIdentity {
  if (!held || !hasSameContent(held, given)) return given;
  return { ...given, paths: [...new Set([...held.paths ?? [], ...given.paths ?? []])] };
}
