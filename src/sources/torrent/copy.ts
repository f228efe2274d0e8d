// One file of a torrent as its pieces arrive, which a reader can follow from start to end.

import { rowRange } from "../../records/column-source.ts";
import { joinBytes } from "../../runtime/buffers.ts";
import type { Metadata, TorrentFile } from "./metadata.ts";
import { type Overlap, overlapOf, piecesOf } from "./pieces.ts";

export abstract class Copy {
  /** The pieces not yet known to be right, in order. */
  readonly missing: Set<number>;
  doneBytes = 0;
  /** The swarm sets it, to hear that `wanted` has changed by more than the arrival of a piece. */
  onWantedChange = (): void => {};
  /** While it is set, no other piece is wanted. */
  #urgent?: number[];
  #arrival = Promise.withResolvers<void>();

  constructor(readonly metadata: Metadata, readonly file: TorrentFile) {
    this.missing = new Set(piecesOf(metadata, file));
  }

  /** Keeps the file's bytes of a verified piece. */
  protected abstract keep(index: number, bytes: Uint8Array): void | Promise<void>;

  /** The range lies within one piece that has arrived. Undefined where that is no longer here. */
  protected abstract read(start: number, length: number): Uint8Array<ArrayBuffer> | undefined;

  overlap(index: number): Overlap {
    return overlapOf(this.metadata, this.file, index);
  }

  pieceAt(position: number): number {
    return Math.floor((this.file.offset + position) / this.metadata.pieceLength);
  }

  wants(index: number): boolean {
    return this.missing.has(index) && (this.#urgent?.includes(index) ?? true);
  }

  wanted(): IteratorObject<number> {
    return (this.#urgent ?? this.missing).values().filter((index) => this.wants(index));
  }

  /** Whether it wants nothing for now, and so cannot be said to have stalled. */
  get isWaiting(): boolean {
    return this.wanted().next().done === true;
  }

  protected accept(index: number): void {
    if (this.missing.delete(index)) this.doneBytes += this.overlap(index).length;
    this.#arrival.resolve();
    this.#arrival = Promise.withResolvers();
  }

  async take(index: number, piece: Uint8Array): Promise<void> {
    const { inPiece, length } = this.overlap(index);
    await this.keep(index, piece.subarray(inPiece, inPiece + length));
    this.accept(index);
  }

  /** A block for a peer, if all of it is here and right. */
  block(index: number, offset: number, length: number): Uint8Array | undefined {
    const ours = this.overlap(index);
    if (this.missing.has(index) || offset < ours.inPiece || offset + length > ours.inPiece + ours.length) return;
    return this.read(ours.inFile + offset - ours.inPiece, length);
  }

  /** The bytes, in parts, each as soon as it has been verified. */
  async *follow(start: number, end: number, maxBytes = Infinity): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    for (let position = start; position < end;) {
      const index = this.pieceAt(position);
      while (this.missing.has(index)) await this.#arrival.promise;
      const { inFile, length } = this.overlap(index);
      const count = Math.min(maxBytes, end - position, inFile + length - position);
      const bytes = this.read(position, count);
      if (bytes?.length !== count) throw new Error("a piece was lost before it was read");
      position += count;
      yield bytes;
    }
  }

  /** Fetches these ranges before any other. */
  async readFirst(ranges: [start: number, end: number][]): Promise<Uint8Array[]> {
    const runs = ranges.filter(([start, end]) => start < end).map(([start, end]) =>
      rowRange(this.pieceAt(start), this.pieceAt(end - 1) + 1)
    );
    this.#urgent = [...new Set(runs.flatMap((run) => [...run]))];
    this.onWantedChange();
    const read = await Promise.all(
      ranges.map(async (range) => joinBytes(await Array.fromAsync(this.follow(...range)))),
    );
    this.#urgent = undefined;
    this.onWantedChange();
    return read;
  }

  protected isUrgent(index: number): boolean {
    return this.#urgent?.includes(index) ?? false;
  }

  /** The reader has no more need of the bytes before `position`. */
  passed(_position: number): void {}
}
