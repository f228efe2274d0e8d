import { BlockedError, messageOf } from "../../runtime/errors.ts";

/** Several times the largest torrent file of the archive. */
const MAX_BYTES = 64 * 1024 ** 2;
export const REFUSALS = [401, 403, 429, 451];

export interface HttpOptions {
  timeoutMs: number;
  userAgent: string;
}

/** A whole small file. A refusal is a BlockedError. */
export async function fetchBytes(url: string, { timeoutMs, userAgent }: HttpOptions): Promise<Uint8Array> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let response: Response;
  try {
    response = await fetch(url, { headers: { "user-agent": userAgent }, signal: AbortSignal.timeout(timeoutMs) });
    let size = 0;
    for await (const chunk of response.body ?? []) {
      if (!response.ok) break;
      if ((size += chunk.length) > MAX_BYTES) throw new Error("the reply is too large");
      chunks.push(chunk);
    }
  } catch (error) {
    throw new Error(`cannot fetch ${url}: ${messageOf((error as Error).cause ?? error)}`);
  }
  if (response.ok) return await new Blob(chunks).bytes();
  throw new (REFUSALS.includes(response.status) ? BlockedError : Error)(`${url} answered ${response.status}`);
}
