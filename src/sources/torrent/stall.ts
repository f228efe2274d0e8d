// Waits on a torrent for as long as it moves, and says why when it stops.

import prettyMs from "pretty-ms";
import { BlockedError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import { REFUSALS } from "../http.ts";
import type { Torrent } from "./webtorrent.d.ts";

const POLL_MS = 200;

export interface Wait {
  stallMs: number;
  /** A figure that grows with progress. Only a new high counts, since a corrupt piece is fetched and dropped. */
  progress(): number;
  /** Whether nothing is being asked for just now. */
  isPaused?(): boolean;
  /** Why peers that are there do not help. */
  obstacle(): string;
}

export class StallWatch {
  /** The last wait stalled with nobody to ask. */
  isDeserted = false;
  #lastWarning?: string;
  readonly #waits = new Set<(error: unknown) => void>();

  constructor(readonly torrent: Torrent) {
    torrent.on("error", (error) => this.#waits.forEach((fail) => fail(error)));
    torrent.on("warning", ({ message }) => {
      log.debug`torrent: ${message}`;
      if (!/^Piece |^Unsupported tracker|^No nodes/.test(message)) this.#lastWarning = message;
    });
  }

  /** Its timer also keeps the process alive while no socket does. */
  async until<Result>(work: Promise<Result>, { stallMs, progress, isPaused, obstacle }: Wait): Promise<Result> {
    const { promise: failure, reject } = Promise.withResolvers<never>();
    let max = progress();
    let movedAt = performance.now();
    const timer = setInterval(() => {
      if (this.torrent.destroyed) return reject(new Error("the torrent client has stopped"));
      const current = progress();
      if (current > max || isPaused?.()) {
        max = current;
        movedAt = performance.now();
      } else if (performance.now() - movedAt >= stallMs) {
        reject(this.#stalled(stallMs, obstacle));
      }
    }, POLL_MS);
    this.#waits.add(reject);
    try {
      return await Promise.race([work, failure]);
    } finally {
      clearInterval(timer);
      this.#waits.delete(reject);
    }
  }

  #stalled(stallMs: number, obstacle: () => string): Error {
    const stalled = `no progress for ${prettyMs(stallMs)}`;
    this.isDeserted = this.torrent.numPeers === 0;
    if (!this.isDeserted) return new Error(`${stalled}: ${obstacle()}`);
    if (!this.#lastWarning) return new Error(`${stalled}: no peers`);
    const status = Number(/response code (\d+)/.exec(this.#lastWarning)?.[1]);
    const Failure = REFUSALS.includes(status) ? BlockedError : Error;
    return new Failure(`${stalled}: no peers (tracker: ${this.#lastWarning})`);
  }
}
