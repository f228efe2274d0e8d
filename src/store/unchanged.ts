// Readers take no lock, so that none can hold up a writer. This is how one learns that its shards were swapped.

import { type Manifest, manifestStamp, readManifest } from "./manifest.ts";

const hashesOf = (manifest?: Manifest): string | undefined => manifest?.shards.map(({ sha256 }) => sha256).join();

export function changedWhileRead(directory: string): Error {
  return new Error(`${directory} changed while it was being read; run the command again`);
}

/** Returns a check to make after each read. It throws unless `directory` still holds the manifest's shards. */
export function unchangedCheck(directory: string, manifest: Manifest): () => void {
  let confirmed: string | undefined;
  return () => {
    const stamp = manifestStamp(directory);
    if (stamp !== undefined && stamp === confirmed) return;
    if (hashesOf(readManifest(directory)) !== hashesOf(manifest)) throw changedWhileRead(directory);
    confirmed = stamp;
  };
}
