// The BitTorrent client of a run. webtorrent loads, and a port opens, only when peers are first needed.

import { messageOf } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import { tolerateStrayErrors } from "../../runtime/stray-errors.ts";
import type { Contacts } from "../catalog/files.ts";
import type { Copy } from "./copy.ts";
import type { ParsedMagnet } from "./parse-torrent.d.ts";
import { alsoGreetInPlain } from "./peers.ts";
import { StallWatch } from "./stall.ts";
import { type OnProgress, Swarm } from "./swarm.ts";
import type { ChunkStore } from "./webtorrent.d.ts";
import type WebTorrent from "./webtorrent.d.ts";

/** A swarm is kept this long without work, since the next file is often in the same torrent. */
const LINGER_MS = 10_000;
const NO_STORE: ChunkStore = {
  chunkLength: 0,
  put: (_index, _bytes, done) => done(null),
  get: (_index, _range, done) => done(new Error("nothing is stored")),
  close: (done) => done(),
};

export interface ClientOptions {
  stallMs: number;
  userAgent: string;
  /** Replaces the public routers; empty turns the DHT off. */
  dhtRouters?: string[];
}

interface Joined {
  swarm: Swarm;
  users: number;
  linger?: ReturnType<typeof setTimeout>;
}

const magnetOf = (infoHash: string, { trackers, webSeeds, peers }: Contacts): ParsedMagnet => ({
  infoHash,
  announce: trackers,
  urlList: webSeeds,
  peerAddresses: peers,
});

export class TorrentClient implements AsyncDisposable {
  #client?: Promise<WebTorrent>;
  #tolerance?: Disposable;
  readonly #joined = new Map<string, Joined>();
  /** Torrents that had no peers just now. Their other files fail at once, and do not each wait out the timeout. */
  readonly #deserted = new Map<string, { error: unknown; until: number }>();

  constructor(readonly options: ClientOptions) {}

  async #start(): Promise<WebTorrent> {
    const Client = (await import("webtorrent")).default as unknown as typeof WebTorrent;
    const { dhtRouters, userAgent } = this.options;
    const dht = dhtRouters?.length === 0 ? false : { bootstrap: dhtRouters };
    // Its libraries do not await all that they start, such as reading a tracker's reply.
    this.#tolerance = tolerateStrayErrors();
    const client = new Client({
      dht,
      userAgent,
      lsd: false,
      utp: false,
      natUpnp: false,
      natPmp: false,
    });
    client.on("error", (error) => log.error`the torrent client failed: ${messageOf(error)}`);
    return client;
  }

  /** Throws where waiting is known to be of no use. */
  #clientFor(infoHash: string, addresses: string[]): Promise<WebTorrent> {
    const deserted = this.#deserted.get(infoHash);
    if (deserted && performance.now() < deserted.until) throw deserted.error;
    if (addresses.length === 0 && this.options.dhtRouters?.length === 0) {
      throw new Error("no peers can be found without a tracker or the DHT; see ARCTIC_TRACKERS and ARCTIC_DHT");
    }
    this.#client ??= this.#start();
    return this.#client;
  }

  #noteFailure(infoHash: string, { isDeserted }: StallWatch, error: unknown): void {
    if (isDeserted) this.#deserted.set(infoHash, { error, until: performance.now() + this.options.stallMs });
  }

  /** A torrent file, from peers. */
  async fetchMetadata(infoHash: string, contacts: Contacts): Promise<Uint8Array> {
    const client = await this.#clientFor(infoHash, [...contacts.trackers, ...contacts.peers]);
    const torrent = client.add(magnetOf(infoHash, { ...contacts, webSeeds: [] }), {
      deselect: true,
      preloadedStore: NO_STORE,
      storeCacheSlots: 0,
    });
    alsoGreetInPlain(torrent);
    const watch = new StallWatch(torrent);
    const arrival = new Promise<Uint8Array>((resolve) =>
      torrent.on("metadata", () => {
        resolve(torrent.torrentFile);
        // At once, before webtorrent looks for every piece.
        torrent.destroy();
      })
    );
    try {
      const { stallMs } = this.options;
      return await watch.until(arrival, { stallMs, progress: () => 0, obstacle: () => "no peer sends the metadata" });
    } catch (error) {
      this.#noteFailure(infoHash, watch, error);
      throw error;
    } finally {
      torrent.destroy();
    }
  }

  isDeserted(infoHash: string): boolean {
    return this.#deserted.has(infoHash);
  }

  /** Gives the copy the pieces that it lacks. */
  async complete(copy: Copy, contacts: Contacts, onProgress: OnProgress, signal?: AbortSignal): Promise<void> {
    const { infoHash } = copy.metadata;
    const client = await this.#clientFor(infoHash, [...contacts.trackers, ...contacts.webSeeds, ...contacts.peers]);
    const earlier = this.#joined.get(infoHash);
    const joined: Joined = earlier?.swarm.isRunning
      ? earlier
      : { swarm: new Swarm(client, { ...copy.metadata, ...magnetOf(infoHash, contacts) }), users: 0 };
    this.#joined.set(infoHash, joined);
    clearTimeout(joined.linger);
    joined.users++;
    try {
      await joined.swarm.complete(copy, onProgress, this.options.stallMs, signal);
    } catch (error) {
      this.#noteFailure(infoHash, joined.swarm.watch, error);
      throw error;
    } finally {
      joined.users--;
      if (joined.users === 0) joined.linger = setTimeout(() => this.#leave(infoHash, joined), LINGER_MS);
    }
  }

  #leave(infoHash: string, joined: Joined): void {
    clearTimeout(joined.linger);
    joined.swarm[Symbol.dispose]();
    if (this.#joined.get(infoHash) === joined) this.#joined.delete(infoHash);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const { linger } of this.#joined.values()) clearTimeout(linger);
    const client = await this.#client?.catch(() => undefined);
    if (client && !client.destroyed) await new Promise<void>((resolve) => client.destroy(resolve));
    this.#tolerance?.[Symbol.dispose]();
  }
}
