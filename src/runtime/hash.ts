import { createHash } from "node:crypto";

const CHUNK_BYTES = 4 * 1024 * 1024;

export async function sha256OfFile(path: string, signal?: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  using file = await Deno.open(path);
  const chunk = new Uint8Array(Math.min(CHUNK_BYTES, (await file.stat()).size + 1));
  for (let count; (count = await file.read(chunk));) {
    signal?.throwIfAborted();
    hash.update(chunk.subarray(0, count));
  }
  return hash.digest("hex");
}
