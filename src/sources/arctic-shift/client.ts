// One polite, patient client of the Arctic Shift search API.

import { setTimeout as sleep } from "node:timers/promises";
import pRetry, { AbortError } from "p-retry";
import type { Entity } from "../../records/names.ts";
import { type RecordType, schemaOf } from "../../records/schema.ts";
import { BlockedError, messageOf } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import { type HttpOptions, request, secondsToWait } from "../http.ts";

/** Its operator calls about two requests a second fine. */
export const POLITE_GAP_MS = 500;
const RETRIES = 7;
const DEFAULT_RATE_WAIT_S = 30;
const MAX_RATE_WAIT_S = 300;
/** A slow query is answered with 422, and a smaller page helps. `auto` is 100 to 1,000. */
const LIMITS = ["auto", "100", "50", "20"];

export interface ApiRecord {
  id: string;
  time: number;
  json: string;
}

export interface Page {
  records: ApiRecord[];
  /** It holds at least as many records as the server was sure to allow. */
  mayBeFull: boolean;
}

export interface Search {
  entity: Entity;
  type: RecordType;
  /** Ask for every field, not only those of the schema. */
  whole: boolean;
}

export interface ApiOptions extends HttpOptions {
  url: string;
  /** Between the starts of two requests. Retries back off from it too. */
  gapMs: number;
}

class RateLimited extends BlockedError {}

function parseRecords(data: unknown[]): ApiRecord[] {
  return data.map((record) => {
    const { id, created_utc: time } = Object(record);
    if (!id || !Number.isFinite(parseFloat(time))) throw new Error("a record has no id or no time");
    return { id: String(id), time: Math.trunc(Number(time)), json: JSON.stringify(record) };
  });
}

export class ArcticShift {
  #nextStart = 0;
  #limitStep = 0;
  /** Once refused, no other target asks again. */
  #refusal?: BlockedError;

  constructor(readonly options: ApiOptions) {}

  async #request(url: URL): Promise<ApiRecord[]> {
    // A negative wait would print a warning.
    while (performance.now() < this.#nextStart) await sleep(Math.max(0, this.#nextStart - performance.now()));
    if (this.#refusal) throw new AbortError(this.#refusal);
    this.#nextStart = performance.now() + this.options.gapMs;
    log.debug`GET ${url.href}`;
    const { status, headers, body } = await request(url, this.options);
    if (status === 401 || status === 403) throw new AbortError(new BlockedError(`the API refused us (HTTP ${status})`));
    if (status === 429) {
      const wait = secondsToWait(headers) ?? DEFAULT_RATE_WAIT_S;
      const limited = new RateLimited(`the API limits our rate for another ${wait} s`);
      if (wait > MAX_RATE_WAIT_S) throw new AbortError(limited);
      log.info`${limited.message}; waiting`;
      this.#nextStart = performance.now() + wait * 1000;
      throw limited;
    }
    let reply;
    try {
      reply = JSON.parse(new TextDecoder().decode(body));
    } catch {
      // An HTML error page, or a body that was cut off.
    }
    if (status === 200 && Array.isArray(reply?.data) && !reply.error) return parseRecords(reply.data);
    const failure = new Error(`HTTP ${status}: ${reply?.error ?? "not a list of records"}`);
    throw status === 400 || status === 404 ? new AbortError(failure) : failure;
  }

  /** Both `after` and `before` are exclusive. */
  async page({ entity, type, whole }: Search, after: number, before: number, sort: "asc" | "desc"): Promise<Page> {
    const url = new URL(`${this.options.url}/api/${type === "comments" ? "comments" : "posts"}/search`);
    const fields = schemaOf(type).filter((field) => !field.derivation).map((field) => field.name);
    const query = {
      [entity.kind === "user" ? "author" : "subreddit"]: entity.name,
      after,
      before,
      sort,
      ...!whole && { fields },
    };
    const attempt = async (): Promise<Page> => {
      const limit = LIMITS[this.#limitStep];
      const parameters = Object.entries({ ...query, limit }).map(([name, value]) => [name, String(value)]);
      url.search = new URLSearchParams(parameters).toString();
      const records = await this.#request(url);
      const direction = sort === "asc" ? 1 : -1;
      const isSorted = records.slice(1).every(({ time }, previous) => (time - records[previous].time) * direction >= 0);
      if (!isSorted || records.some(({ time }) => time <= after || time >= before)) {
        throw new Error("its records are not those asked for");
      }
      this.#limitStep = Math.max(0, this.#limitStep - 1);
      return { records, mayBeFull: records.length >= (Number(limit) || 100) };
    };
    try {
      return await pRetry(attempt, {
        signal: this.options.signal,
        retries: RETRIES,
        minTimeout: this.options.gapMs,
        maxTimeout: 30_000,
        onFailedAttempt: ({ error }) => {
          if (!(error instanceof RateLimited)) this.#limitStep = Math.min(LIMITS.length - 1, this.#limitStep + 1);
          log.debug`the API failed: ${error.message}`;
        },
      });
    } catch (error) {
      if (error instanceof BlockedError) {
        this.#refusal ??= new BlockedError(`${error.message}; run the command again later to continue`);
        throw this.#refusal;
      }
      throw new Error(`the API failed (${messageOf(error)}); run the command again to continue`, { cause: error });
    }
  }
}
