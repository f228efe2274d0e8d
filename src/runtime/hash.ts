import { createHash } from "node:crypto";
import { sizeOf } from "./files.ts";

const CHUNK_BYTES = 4 * 1024 * 1024;

/** The SHA-256 of a value's JSON. */
export function digestOf(value: unknown): string {
  return createHash("sha256").update(JSON.stringify(value)).digest("hex");
}

export async function sha256OfFile(path: string, signal?: AbortSignal): Promise<string> {
  const hash = createHash("sha256");
  using file = await Deno.open(path);
  const chunk = new Uint8Array(Math.min(CHUNK_BYTES, sizeOf(file) + 1));
  for (let count; (count = await file.read(chunk));) {
    signal?.throwIfAborted();
    hash.update(chunk.subarray(0, count));
  }
  return hash.digest("hex");
}
