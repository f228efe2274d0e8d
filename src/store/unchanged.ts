// Readers take no lock, so that none can hold up a writer. This is how one learns that its shards were swapped.

import { join } from "node:path";
import { type Manifest, MANIFEST_FILE } from "./manifest.ts";

const hashesOf = ({ shards }: Manifest): string => shards.map(({ sha256 }) => sha256).join();

/** Returns a check to make after each read. It throws unless `directory` still holds the manifest's shards. */
export function unchangedCheck(directory: string, manifest: Manifest): () => void {
  const path = join(directory, MANIFEST_FILE);
  let confirmed: string | undefined;
  return () => {
    try {
      const { ino, size, mtime } = Deno.statSync(path);
      const stamp = `${ino} ${size} ${mtime?.getTime()}`;
      if (stamp === confirmed || hashesOf(JSON.parse(Deno.readTextFileSync(path))) === hashesOf(manifest)) {
        confirmed = stamp;
        return;
      }
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) throw error;
    }
    throw new Error(`${directory} changed while it was being read; run the command again`);
  };
}
