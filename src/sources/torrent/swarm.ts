// One running torrent, shared by all the files that are wanted from it.
//
// webtorrent starts with no piece and selects none. Each piece that it verifies goes to the copies that lack it, and
// the bytes of other files in it are dropped.

import { untilAborted } from "../../runtime/abort.ts";
import type { Copy } from "./copy.ts";
import { CorruptPieces } from "./corrupt-pieces.ts";
import type { Metadata } from "./metadata.ts";
import { alsoGreetInPlain, lookOnlyAtWanted, overtakeSlowPeers } from "./peers.ts";
import { piecesOf, runsOf } from "./pieces.ts";
import { StallWatch } from "./stall.ts";
import type { ChunkStore, Torrent } from "./webtorrent.d.ts";
import type WebTorrent from "./webtorrent.d.ts";

/** How often to ask the trackers again while there is no peer. */
const LONELY_ANNOUNCE_SECONDS = 120;
/** While more than this waits for the disk, nothing is asked for. A slow disk then slows the peers, and fills no memory. */
const MAX_UNWRITTEN_BYTES = 64 * 1024 ** 2;

export type OnProgress = (bytes: number, peers: number) => void;

export class Swarm implements Disposable {
  readonly watch: StallWatch;
  readonly #torrent: Torrent;
  readonly #corrupt: CorruptPieces;
  readonly #copies = new Map<Copy, PromiseWithResolvers<void>>();

  /** It stands for every piece that has not been wanted. */
  #idlePiece: Torrent["pieces"][number] = null;
  #unwrittenBytes = 0;

  constructor(client: WebTorrent, metadata: Metadata) {
    const torrent = this.#torrent = client.add(metadata, {
      deselect: true,
      preloadedStore: this.#store(metadata.pieceLength),
      storeCacheSlots: 0,
      // Without it webtorrent would look for every piece of terabytes.
      bitfield: new Uint8Array(Math.ceil(metadata.pieces.length / 8)),
      noPeersIntervalTime: LONELY_ANNOUNCE_SECONDS,
    });
    this.watch = new StallWatch(torrent);
    this.#corrupt = new CorruptPieces(torrent);
    alsoGreetInPlain(torrent);
    lookOnlyAtWanted(torrent, () => this.#copies.keys().flatMap((copy) => copy.missing));
    overtakeSlowPeers(torrent);
    torrent.on("ready", () => {
      // The collector would otherwise walk two objects for each piece of terabytes, several times a second.
      this.#idlePiece = torrent.pieces[0];
      torrent.pieces.fill(this.#idlePiece);
      torrent._reservations.fill(null);
      this.#select();
    });
    torrent.on("noPeers", () => {
      if (!torrent.numPeers) torrent.discovery?.tracker?.update();
    });
    const request = torrent._request.bind(torrent);
    torrent._request = (wire, index, hotswap) => {
      const mayAsk = this.#isWanted(index) && this.#corrupt.mayAsk(wire, index);
      return mayAsk && this.#unwrittenBytes <= MAX_UNWRITTEN_BYTES && request(wire, index, hotswap);
    };
  }

  get isRunning(): boolean {
    return !this.#torrent.destroyed;
  }

  #isWanted(index: number): boolean {
    for (const copy of this.#copies.keys()) if (copy.wants(index)) return true;
    return false;
  }

  #hasCorruptPiece({ missing }: Copy): boolean {
    return missing.values().some((index) => this.#corrupt.has(index));
  }

  /** A copy that joins meanwhile gets the piece too, so nothing may be awaited between the last copy and `done`. */
  async #handOut(index: number, piece: Uint8Array, done: (error: null) => void): Promise<void> {
    this.#unwrittenBytes += piece.length;
    for (const [copy, { reject }] of this.#copies) {
      if (copy.missing.has(index)) await copy.take(index, piece).catch(reject);
    }
    this.#unwrittenBytes -= piece.length;
    for (const [copy, { resolve }] of this.#copies) if (copy.missing.size === 0) resolve();
    if (this.isRunning) done(null);
    // Frees the piece now. The garbage collector would let several of up to 64 MiB pile up.
    if (piece.length === piece.buffer.byteLength) (piece.buffer as ArrayBuffer).transfer(0);
  }

  #store(chunkLength: number): ChunkStore {
    return {
      chunkLength,
      put: (index, piece, done) => this.#handOut(index, piece, done),
      get: (index, { offset, length }, done) => {
        const block = this.#copies.keys().map((copy) => copy.block(index, offset, length)).find(Boolean);
        done(block ? null : new Error("the block is no longer here"), block);
      },
      close: (done) => done(),
    };
  }

  #select(): void {
    const torrent = this.#torrent;
    if (!torrent.ready || torrent.destroyed) return;
    const wanted = new Set(this.#copies.keys().flatMap((copy) => copy.wanted()));
    // An earlier file may have had this piece, and kept only its own bytes.
    for (const index of wanted) {
      if (!torrent.pieces[index] || torrent.pieces[index] === this.#idlePiece) torrent._markUnverified(index);
    }
    torrent.deselect(0, torrent.pieces.length - 1);
    for (const [first, last] of runsOf(wanted)) torrent.select(first, last);
  }

  /** The bytes so far. It counts the blocks of unfinished pieces too, since one piece can take minutes. */
  #received(copy: Copy): number {
    let bytes = copy.doneBytes;
    for (const index of this.#torrent.ready ? copy.missing : []) {
      const piece = this.#torrent.pieces[index];
      if (piece) bytes += (1 - piece.missing / piece.length) * copy.overlap(index).length;
    }
    return bytes;
  }

  /** Resolves when the copy has been given every piece that it lacks. */
  async complete(copy: Copy, onProgress: OnProgress, stallMs: number, signal?: AbortSignal): Promise<void> {
    const outcome = Promise.withResolvers<void>();
    this.#copies.set(copy, outcome);
    copy.onWantedChange = () => this.#select();
    try {
      this.#select();
      await this.watch.until(signal ? untilAborted(signal, outcome.promise) : outcome.promise, {
        stallMs,
        isPaused: () => copy.isWaiting,
        progress: () => {
          // webtorrent leaves a piece to the fastest peer, even a barred one, and looks again only on an event.
          if (this.#hasCorruptPiece(copy)) this.#select();
          const bytes = this.#received(copy);
          onProgress(bytes, this.#torrent.numPeers);
          return bytes;
        },
        obstacle: () =>
          this.#hasCorruptPiece(copy)
            ? "the peers send a piece that fails its hash"
            : `no peer sends the ${copy.missing.size} missing pieces`,
      });
    } finally {
      this.#copies.delete(copy);
      this.#withdraw(copy);
      this.#select();
    }
  }

  /** New peers must not be offered a file that is closed. */
  #withdraw({ metadata, file }: Copy): void {
    const torrent = this.#torrent;
    if (!torrent.ready || torrent.destroyed) return;
    for (const index of piecesOf(metadata, file)) if (!torrent.pieces[index]) torrent._markUnverified(index);
  }

  [Symbol.dispose](): void {
    this.#torrent.destroy();
  }
}
