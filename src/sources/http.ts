// What every request shares: a time limit, cancellation, our name, and how a service says "wait".

import { joinBytes } from "../runtime/buffers.ts";
import { BlockedError, messageOf } from "../runtime/errors.ts";

/** Several times the largest torrent file of the archive. */
const MAX_BYTES = 64 * 1024 ** 2;
export const REFUSALS = [401, 403, 429, 451];

export interface HttpOptions {
  timeoutMs: number;
  userAgent: string;
  signal: AbortSignal;
}

export interface Reply {
  status: number;
  headers: Headers;
  body: Uint8Array<ArrayBuffer>;
}

/** A whole small reply, whatever its status. Failing to get one is a plain Error. The time limit is on each pause. */
export async function request(
  url: string | URL,
  { timeoutMs, userAgent, signal }: HttpOptions,
  init: Pick<RequestInit, "redirect"> & { headers?: Record<string, string> } = {},
): Promise<Reply> {
  const pausing = new AbortController();
  const timer = setTimeout(() => pausing.abort(new Error(`timed out after ${timeoutMs / 1000} s`)), timeoutMs);
  try {
    const asked = {
      ...init,
      headers: { ...init.headers, "User-Agent": userAgent },
      signal: AbortSignal.any([signal, pausing.signal]),
    };
    const { status, headers, body } = await fetch(url, asked);
    const chunks: Uint8Array<ArrayBuffer>[] = [];
    let size = 0;
    for await (const chunk of body ?? []) {
      timer.refresh();
      size += chunk.length;
      if (size > MAX_BYTES) throw new Error("the reply is too large");
      chunks.push(chunk);
    }
    return { status, headers, body: joinBytes(chunks) };
  } catch (error) {
    signal.throwIfAborted();
    // A broken connection throws a TypeError, which p-retry would take for a bug.
    throw new Error(messageOf((error as Error).cause ?? error));
  } finally {
    clearTimeout(timer);
  }
}

/** The seconds that a 429 asks us to wait, as the Hub, Arctic Shift or any other server says it. */
export function secondsToWait(headers: Headers): number | undefined {
  const ofHub = /\bt=(\d+)/.exec(headers.get("RateLimit") ?? "")?.[1];
  // Arctic Shift's header counts the seconds that remain, and is no time of day.
  const seconds = Number(ofHub ?? headers.get("X-RateLimit-Reset") ?? headers.get("Retry-After") ?? NaN);
  return seconds >= 0 ? seconds : undefined;
}

/** A whole small file. A refusal is a BlockedError. */
export async function fetchBytes(url: string, options: HttpOptions): Promise<Uint8Array> {
  const { status, body } = await request(url, options).catch((error) => {
    throw new Error(`cannot fetch ${url}: ${messageOf(error)}`);
  });
  if (status >= 200 && status < 300) return body;
  const Failure = REFUSALS.includes(status) ? BlockedError : Error;
  throw new Failure(`${url} answered ${status}`);
}
