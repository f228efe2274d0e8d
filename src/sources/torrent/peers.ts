// Where webtorrent's ways with peers do not suit a torrent of terabytes, of which one file is wanted in order.

import type { Torrent, Wire } from "./webtorrent.d.ts";

const BLOCK_BYTES = 16 * 1024;

/** Every second try at a peer that has never answered is in plain, since some hang up on an encrypted greeting. */
export function alsoGreetInPlain(torrent: Torrent): void {
  const peers = new Map<string, { isPlain: boolean; hasAnswered: boolean }>();
  torrent.on("wire", (_wire, address = "") => {
    if (peers.has(address)) peers.get(address)!.hasAnswered = true;
  });
  const addPeer = torrent._addPeer.bind(torrent);
  torrent._addPeer = (address, type, source) => {
    const peer = addPeer(address, type, source);
    if (!peer) return peer;
    const known = peers.getOrInsert(address, { isPlain: true, hasAnswered: false });
    if (!known.hasAnswered) known.isPlain = !known.isPlain;
    peer.secure = Number(!known.isPlain);
    return peer;
  };
}

/** Both of these would otherwise go through every piece of the torrent, for each peer and each block. */
export function lookOnlyAtWanted(torrent: Torrent, wanted: () => IteratorObject<number>): void {
  // It only decides whether to take the "allowed fast" pieces of a peer that chokes, and those are of other files.
  torrent._hasMorePieces = () => true;
  // Interest is never withdrawn: between two files that would get us choked, until the peer's next round.
  torrent._updateWireInterest = (wire) => {
    if (!wire.amInterested && wanted().some((index) => wire.peerPieces.get(index))) wire.interested();
  };
}

/** A peer with nothing left to ask for takes over the blocks of one at under half its best speed. */
export function overtakeSlowPeers(torrent: Torrent): void {
  const bestSpeeds = new WeakMap<Wire, number>();
  torrent._hotswap = (wire, index) => {
    // Its speed falls while it waits, and says nothing of what it can do.
    const best = Math.max(wire.downloadSpeed(), bestSpeeds.get(wire) ?? 0);
    bestSpeeds.set(wire, best);
    const holders = torrent._reservations[index] ?? [];
    const isSlow = (other: Wire): boolean => other !== wire && 2 * other.downloadSpeed() < best;
    const slow = wire.requests.length === 0 || best > BLOCK_BYTES
      ? new Set(holders).values().find((other) => other && isSlow(other))
      : undefined;
    if (!slow) return false;
    holders.forEach((holder, place) => holders[place] = holder === slow ? null : holder);
    for (const { piece, offset } of slow.requests) {
      if (piece === index) torrent.pieces[index]!.cancel(Math.floor(offset / BLOCK_BYTES));
    }
    return true;
  };
}
