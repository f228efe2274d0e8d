// The part of webtorrent that arctic uses. Names with an underscore are not public, which is why its version is pinned.

import type { ParsedMagnet } from "./parse-torrent.d.ts";

export interface Wire {
  destroyed: boolean;
  peerChoking: boolean;
  peerPieces: { get(index: number): boolean };
  /** The blocks that it has been asked for and has not sent. */
  requests: { piece: number; offset: number }[];
  /** In bytes a second. */
  downloadSpeed(): number;
  amInterested: boolean;
  interested(): void;
  on(event: "piece", listener: (index: number) => void): void;
}

export interface ChunkStore {
  chunkLength: number;
  put(index: number, bytes: Uint8Array, done: (error: unknown) => void): void;
  get(
    index: number,
    range: { offset: number; length: number },
    done: (error: unknown, bytes?: Uint8Array) => void,
  ): void;
  close(done: () => void): void;
}

export interface Torrent {
  destroyed: boolean;
  ready: boolean;
  numPeers: number;
  torrentFile: Uint8Array;
  /** Null for a piece that it has. */
  pieces: ({ length: number; missing: number; cancel(block: number): void } | null)[];
  discovery?: { tracker?: { update(): void } };
  select(first: number, last: number): void;
  deselect(first: number, last: number): void;
  destroy(): void;
  on(event: "ready" | "metadata" | "noPeers", listener: () => void): void;
  on(event: "warning" | "error", listener: (error: Error) => void): void;
  on(event: "wire", listener: (wire: Wire, address?: string) => void): void;
  on(event: "verified", listener: (index: number) => void): void;
  /** For each piece, the wire of each block that is on its way. */
  _reservations: ((Wire | null)[] | null)[];
  _addPeer(address: string, type: string, source: string): { secure: number } | null;
  _hasMorePieces(count: number): boolean;
  _hotswap(wire: Wire, index: number): boolean;
  _markUnverified(index: number): void;
  _updateWireInterest(wire: Wire): void;
  _request(wire: Wire, index: number, hotswap: boolean): boolean;
}

export interface TorrentOptions {
  deselect: boolean;
  preloadedStore: ChunkStore;
  storeCacheSlots: number;
  bitfield?: Uint8Array;
  noPeersIntervalTime?: number;
}

export interface ClientOptions {
  dht: false | { bootstrap?: string[] };
  lsd: boolean;
  utp: boolean;
  natUpnp: boolean;
  natPmp: boolean;
  userAgent: string;
}

export default class WebTorrent {
  constructor(options: ClientOptions);
  destroyed: boolean;
  add(torrent: ParsedMagnet, options: TorrentOptions): Torrent;
  on(event: "error", listener: (error: Error) => void): void;
  destroy(done: () => void): void;
}
