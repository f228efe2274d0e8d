// Reads a dataset's files as they are at one commit. The Hub's client is not used: it resolves a file with a Range
// header, which binds the signed address to that range.

import pLimit from "p-limit";
import { messageOf } from "../../runtime/errors.ts";
import { type Reply, request, secondsToWait } from "../http.ts";
import type { DatasetAddress } from "./address.ts";
import { Pace } from "./pace.ts";
import { HubFailure, type HubOptions, patiently, reasonIn, withoutSecrets } from "./transport.ts";

export interface ReaderOptions extends Omit<HubOptions, "token"> {
  token?: string;
}

export interface ListedFile {
  path: string;
  bytes: number;
  sha256?: string;
}

export interface RemoteFile {
  name: string;
  bytes: number;
  /** Exactly those bytes, in a buffer of their own. */
  read(start: number, end: number): Promise<Uint8Array<ArrayBuffer>>;
}

const LIMIT_WINDOW_MS = 300_000;
/** A tenth under the Hub's, without a token and with one. */
const MAX_API_REQUESTS = [450, 900];
const MAX_RESOLVES = [2700, 4500];
const REQUESTS_IN_FLIGHT = 32;
const MAX_REDIRECTS = 5;

const isRedirect = ({ status, headers }: Reply): boolean => status >= 300 && status < 400 && headers.has("Location");
const escapePath = (path: string): string => path.split("/").map(encodeURIComponent).join("/");

export class DatasetReader {
  /** Known after the first request. */
  commit?: string;
  readonly #inFlight = pLimit(REQUESTS_IN_FLIGHT);
  readonly #apiRequests: Pace;
  readonly #resolves: Pace;

  constructor(readonly address: DatasetAddress, readonly options: ReaderOptions) {
    const tier = Number(options.token !== undefined);
    this.#apiRequests = new Pace(MAX_API_REQUESTS[tier], LIMIT_WINDOW_MS, "limit on requests");
    this.#resolves = new Pace(MAX_RESOLVES[tier], LIMIT_WINDOW_MS, "limit on requests");
  }

  get #revision(): string {
    return encodeURIComponent(this.commit ?? this.address.revision);
  }

  #isHub(url: URL): boolean {
    return url.origin === new URL(this.options.hubUrl).origin;
  }

  /** One try, which follows no redirect. Only the Hub's own 404 for a file is a reply, and any other refusal throws. */
  async #request(url: URL, range?: string): Promise<Reply> {
    const { token, signal } = this.options;
    const isHub = this.#isHub(url);
    if (isHub) await (/\/api\/datasets\//.test(url.pathname) ? this.#apiRequests : this.#resolves).takeTurn();
    const headers = { ...isHub && token && { Authorization: `Bearer ${token}` }, ...range && { Range: range } };
    const reply = await this.#inFlight(() => request(url, this.options, { headers, redirect: "manual" })).catch(
      (error) => {
        signal.throwIfAborted();
        throw new HubFailure(withoutSecrets(messageOf(error), token));
      },
    );
    const { status, body } = reply;
    if (status < 400 || isHub && reply.headers.get("X-Error-Code") === "EntryNotFound") return reply;
    const reason = withoutSecrets(reasonIn(new TextDecoder().decode(body)) ?? "no reason given", token);
    const mayHaveExpired = !isHub && status !== 404 && status !== 416;
    const message = `${this.address.repo}: HTTP ${status}: ${reason}`;
    throw new HubFailure(message, status, mayHaveExpired, secondsToWait(reply.headers));
  }

  /** It follows the Hub's redirects as far as they stay on the Hub. */
  async #resolve(path: string): Promise<{ reply: Reply; elsewhere?: URL }> {
    let url = new URL(
      `${this.options.hubUrl}/datasets/${this.address.repo}/resolve/${this.#revision}/${escapePath(path)}`,
    );
    for (let hops = 0; hops < MAX_REDIRECTS; hops++) {
      const reply = await this.#request(url);
      this.commit ??= reply.headers.get("X-Repo-Commit") ?? undefined;
      if (!isRedirect(reply)) return { reply };
      url = new URL(reply.headers.get("Location")!, url);
      if (!this.#isHub(url)) return { reply, elsewhere: url };
    }
    throw new Error(`the Hub redirects ${path} without end`);
  }

  /** Undefined where there is no such file. The first call fixes the commit, and must end before any other. */
  async readText(path: string): Promise<string | undefined> {
    const { status, body } = await patiently(this.options, async () => {
      const { reply, elsewhere } = await this.#resolve(path);
      return elsewhere ? await this.#request(elsewhere) : reply;
    });
    if (this.commit === undefined) {
      throw new Error(`the Hub does not say which commit of ${this.address.repo} it is giving`);
    }
    return status === 404 ? undefined : new TextDecoder().decode(body);
  }

  /** The files under a folder, at any depth. */
  async list(folder: string): Promise<ListedFile[]> {
    const files: ListedFile[] = [];
    const tree = `${this.options.hubUrl}/api/datasets/${this.address.repo}/tree/${this.#revision}`;
    for (let next: string | undefined = `${tree}${folder && "/"}${escapePath(folder)}?recursive=true`; next;) {
      const url: URL = new URL(next, tree);
      const reply: Reply = await patiently(this.options, () => this.#request(url));
      if (reply.status === 404) break;
      const entries = isRedirect(reply) ? [] : JSON.parse(new TextDecoder().decode(reply.body));
      for (const { type, path, size, lfs } of entries) {
        if (type === "file") files.push({ path, bytes: size, sha256: lfs?.oid });
      }
      next = reply.headers.get("Location") ?? /<([^>]+)>;\s*rel="next"/.exec(reply.headers.get("Link") ?? "")?.[1];
    }
    return files;
  }

  open({ path, bytes, sha256 }: ListedFile): RemoteFile {
    const name = `hf://datasets/${this.address.repo}/${path}`;
    // Its signed address, or all of a file that the Hub serves itself.
    let place: Promise<URL | Uint8Array> | undefined;
    const locate = async (): Promise<URL | Uint8Array> => {
      const { reply, elsewhere } = await this.#resolve(path);
      const held = /[\da-f]{64}/.exec(reply.headers.get("X-Linked-ETag") ?? "")?.[0];
      if (reply.status === 404 || sha256 && held && held !== sha256) {
        throw new Error(`${name} is not the file that the dataset lists`);
      }
      return elsewhere ?? reply.body;
    };
    const readOnce = async (start: number, end: number): Promise<Uint8Array<ArrayBuffer>> => {
      const locating = place ??= locate();
      try {
        const located = await locating;
        const body = located instanceof URL
          ? (await this.#request(located, `bytes=${start}-${end - 1}`)).body
          : located;
        if (body.length === bytes) return body.slice(start, end);
        if (body.length !== end - start) {
          throw new HubFailure(`${name} came with ${body.length} of ${end - start} bytes`);
        }
        return body as Uint8Array<ArrayBuffer>;
      } catch (error) {
        // The address may have expired.
        if (place === locating) place = undefined;
        throw error;
      }
    };
    return { name, bytes, read: (start, end) => patiently(this.options, () => readOnce(start, end)) };
  }
}
