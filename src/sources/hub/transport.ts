// Runs one call of the Hub's client under watch. The client retries nothing, drops response headers from its errors,
// ignores an abort during a Xet upload, and can lose the failure of one of several uploads and then wait for ever.
// All four are dealt with in the `fetch` that it is given.

import { clearTimeout, setTimeout } from "node:timers";
import { setTimeout as sleep } from "node:timers/promises";
import pRetry from "p-retry";
import { BlockedError, messageOf, StalledError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import { type HttpOptions, secondsToWait } from "../http.ts";
import { LazyBlob } from "./lazy-blob.ts";

/** Between requests the client hashes a batch of files, so a pause of up to this long is no stall. */
const MAX_LOCAL_WORK_MS = 300_000;
const RETRIES = 5;
const PIECE_RETRIES = 3;
const RATE_LIMIT_RETRIES = 8;
const DEFAULT_RATE_WAIT_S = 60;

export interface HubOptions extends HttpOptions {
  hubUrl: string;
  token: string;
  /** It also bounds the wait for a rate limit. */
  stallMs: number;
}

/** A failed request, without the presigned address or the token that the client's own message may hold. */
export class HubFailure extends Error {
  constructor(
    message: string,
    readonly status?: number,
    readonly isFromStorage = false,
    readonly waitSeconds?: number,
  ) {
    super(message);
  }

  get isRefusal(): boolean {
    // From storage, these mean that a presigned address has expired.
    return !this.isFromStorage && [401, 402, 403].includes(this.status ?? 0);
  }

  get isTransient(): boolean {
    return this.status === undefined || this.status >= 500 || this.status === 408 || this.status === 429 ||
      this.isFromStorage;
  }
}

class Timeout extends HubFailure {}

/** The Hub words a refusal under either name. */
export function reasonIn(reply: string): string | undefined {
  const [error, message] = ["error", "message"].map((key) =>
    new RegExp(`"${key}"\\s*:\\s*"((?:[^"\\\\]|\\\\.)*)"`).exec(reply)?.[1]
  );
  return error ?? message;
}

/** Without the signature of any address, and without the token. */
export function withoutSecrets(message: string, token: string | undefined): string {
  const unsigned = message.replace(/(https?:\/\/[^\s?]*)\?\S*/g, "$1");
  return token ? unsigned.replaceAll(token, "hf_…") : unsigned;
}

/** Undefined for a body that is no upload. */
function uploadOf(body: RequestInit["body"]): LazyBlob | undefined {
  if (body instanceof Uint8Array) return LazyBlob.ofBytes(body);
  return body instanceof LazyBlob ? body : undefined;
}

/** Sends again after a broken connection or a server's error. The last reply is given whatever it says. */
function untilTaken<Sent extends { response: Response }>(
  send: () => Promise<Sent>,
  timeoutMs: number,
  signal: AbortSignal,
): Promise<Sent> {
  const attempt = async (number: number): Promise<Sent> => {
    // p-retry would take the TypeError of a broken connection for a bug.
    const sent = await send().catch((error) => Promise.reject(new Error(messageOf(error.cause ?? error))));
    if (sent.response.status >= 500 && number <= PIECE_RETRIES) throw new Error(`HTTP ${sent.response.status}`);
    return sent;
  };
  return pRetry(attempt, { retries: PIECE_RETRIES, minTimeout: Math.min(1000, timeoutMs / 60), signal });
}

/** One try. Once it has ended, no request of its own can start or go on, so nothing commits behind our back. */
export async function watched<Result>(
  { hubUrl, token, userAgent, timeoutMs, stallMs, signal }: HubOptions,
  call: (fetch: typeof globalThis.fetch) => Promise<Result>,
  onSent?: (bytes: number) => void,
): Promise<Result> {
  const ending = new AbortController();
  const failure = Promise.withResolvers<never>();
  const isHub = (url: string): boolean => URL.parse(url)?.origin === new URL(hubUrl).origin;
  let waitSeconds: number | undefined;
  let requests = 0;
  const stalled = new StalledError(
    `the Hub made no progress for ${stallMs / 1000} s; run the same command again to resume`,
  );
  const idle = setTimeout(() => {
    if (requests === 0) failure.reject(stalled);
  }, Math.max(stallMs, MAX_LOCAL_WORK_MS));

  const watchedFetch: typeof fetch = async (input, init = {}) => {
    const url = String(input);
    const headers = new Headers(init.headers);
    headers.set("User-Agent", userAgent);
    if (!isHub(url) && headers.get("Authorization")?.includes(token)) headers.delete("Authorization");
    const upload = uploadOf(init.body);
    const mayStall = upload !== undefined || stallMs <= timeoutMs;
    const giveUp = (): void =>
      failure.reject(
        mayStall ? stalled : new Timeout(`no answer within ${timeoutMs / 1000} s`),
      );
    let timer: ReturnType<typeof setTimeout> | undefined;
    const noteProgress = (): void => {
      clearTimeout(timer);
      timer = setTimeout(giveUp, mayStall ? stallMs : timeoutMs);
    };
    noteProgress();
    requests++;
    try {
      const stop = AbortSignal.any([signal, ending.signal]);
      const send = async (): Promise<{ response: Response; reply: string }> => {
        const body = upload?.watched((bytes) => {
          noteProgress();
          onSent?.(bytes);
        });
        const response = await fetch(url, { ...init, headers, body: body ?? init.body, signal: stop });
        // Replies are small. Reading one here keeps it under the timer.
        return { response, reply: await response.clone().text() };
      };
      // Storage knows a piece by its hash, so sending one again does no harm, and spares sending the whole batch again.
      const { response, reply } = upload && !isHub(url) ? await untilTaken(send, timeoutMs, stop) : await send();
      if (response.status === 429) waitSeconds = secondsToWait(response.headers);
      if (response.ok || (init.method ?? "GET") === "GET") return response;
      const reason = reasonIn(reply) ?? response.statusText;
      throw Object.assign(new Error(reason), { statusCode: response.status, url });
    } catch (error) {
      failure.reject(error);
      throw error;
    } finally {
      clearTimeout(timer);
      requests--;
      idle.refresh();
    }
  };

  try {
    return await Promise.race([call(watchedFetch), failure.promise]);
  } catch (error) {
    signal.throwIfAborted();
    if (error instanceof StalledError || error instanceof HubFailure) throw error;
    const { statusCode, url = hubUrl, cause } = error as { statusCode?: number; url?: string; cause?: unknown };
    const message = withoutSecrets(messageOf(cause ?? error), token);
    throw new HubFailure(statusCode ? `HTTP ${statusCode}: ${message}` : message, statusCode, !isHub(url), waitSeconds);
  } finally {
    ending.abort();
    clearTimeout(idle);
    failure.promise.catch(() => {});
  }
}

/** Tries again after transient failures and rate limits, within bounds. */
export async function patiently<Result>(
  { stallMs, timeoutMs }: Pick<HubOptions, "stallMs" | "timeoutMs">,
  attempt: () => Promise<Result>,
): Promise<Result> {
  let limits = 0;
  let waitedMs = 0;
  const isRateLimit = (error: unknown): error is HubFailure => error instanceof HubFailure && error.status === 429;
  try {
    return await pRetry(attempt, {
      retries: RETRIES,
      minTimeout: Math.min(1000, timeoutMs / 60),
      factor: 3,
      shouldRetry: ({ error }) => error instanceof HubFailure && error.isTransient,
      shouldConsumeRetry: ({ error }) => !isRateLimit(error),
      onFailedAttempt: async ({ error }) => {
        if (!isRateLimit(error)) {
          log.debug`the Hub failed: ${error.message}`;
          return;
        }
        const seconds = error.waitSeconds ?? DEFAULT_RATE_WAIT_S;
        waitedMs += seconds * 1000;
        limits++;
        if (limits > RATE_LIMIT_RETRIES || waitedMs > stallMs) {
          throw new BlockedError(`the Hub limits our rate for another ${seconds} s; run the same command again later`);
        }
        log.info`the Hub limits our rate; waiting ${seconds} s`;
        await sleep(seconds * 1000);
      },
    });
  } catch (error) {
    if (error instanceof Timeout) {
      throw new StalledError(`the Hub keeps timing out; run the same command again to resume`);
    }
    if (error instanceof HubFailure && error.isRefusal) {
      const remedy = /quota|storage|limit/i.test(error.message) ? "" : "; check the token and its access";
      throw new BlockedError(`the Hub refused (${error.message})${remedy}`);
    }
    throw error;
  }
}
