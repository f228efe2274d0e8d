// Finds out which peer sends a corrupt piece. webtorrent alone would ask the same peer for it without end.

import type { Torrent, Wire } from "./webtorrent.d.ts";

interface Inquiry {
  guilty: Set<Wire>;
  /** When several peers had a hand in a corrupt piece, one of them next sends it alone. */
  onTrial?: Wire;
}

export class CorruptPieces {
  readonly #senders = new Map<number, Set<Wire>>();
  readonly #inquiries = new Map<number, Inquiry>();

  constructor(torrent: Torrent) {
    torrent.on("wire", (wire) =>
      wire.on("piece", (index) => {
        if (!torrent.pieces[index]) return;
        const senders = this.#senders.get(index) ?? new Set();
        senders.add(wire);
        this.#senders.set(index, senders);
      }));
    torrent.on("verified", (index) => {
      this.#senders.delete(index);
      this.#inquiries.delete(index);
    });
    torrent.on("warning", ({ message }) => {
      const failed = /^Piece (\d+) failed verification/.exec(message);
      if (failed) this.#onCorrupt(Number(failed[1]));
    });
  }

  #onCorrupt(index: number): void {
    const [first, ...others] = this.#senders.get(index) ?? [];
    const guilty = this.#inquiries.get(index)?.guilty ?? new Set();
    if (first && others.length === 0) guilty.add(first);
    this.#inquiries.set(index, { guilty, onTrial: others.length ? first : undefined });
    this.#senders.delete(index);
  }

  has(index: number): boolean {
    return this.#inquiries.has(index);
  }

  mayAsk(wire: Wire, index: number): boolean {
    const inquiry = this.#inquiries.get(index);
    if (!inquiry) return true;
    const { guilty, onTrial } = inquiry;
    return !guilty.has(wire) && (!onTrial || onTrial === wire || onTrial.destroyed || onTrial.peerChoking);
  }
}
