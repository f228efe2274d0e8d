// A file that is never on disk. Only the pieces just ahead of its reader are fetched, and each is dropped once it is read.

import { joinBytes, release } from "../../runtime/buffers.ts";
import { Copy } from "./copy.ts";
import type { Metadata, TorrentFile } from "./metadata.ts";

/** Eight of the bundle's pieces: about a second of what all its peers can send. */
const WINDOW_BYTES = 128 * 1024 ** 2;
const MIN_WINDOW_PIECES = 3;

export class WindowCopy extends Copy {
  readonly #pieces = new Map<number, Uint8Array<ArrayBuffer>>();
  readonly #size: number;
  #first: number;

  constructor(metadata: Metadata, file: TorrentFile) {
    super(metadata, file);
    this.#size = Math.max(MIN_WINDOW_PIECES, Math.ceil(WINDOW_BYTES / metadata.pieceLength));
    this.#first = this.pieceAt(0);
  }

  override wants(index: number): boolean {
    return super.wants(index) && (index < this.#first + this.#size || this.isUrgent(index));
  }

  protected keep(index: number, bytes: Uint8Array): void {
    this.#pieces.set(index, joinBytes([bytes]));
  }

  protected read(start: number, length: number): Uint8Array<ArrayBuffer> | undefined {
    const index = this.pieceAt(start);
    const inPiece = start - this.overlap(index).inFile;
    const piece = this.#pieces.get(index);
    return piece && joinBytes([piece.subarray(inPiece, inPiece + length)]);
  }

  override passed(position: number): void {
    const first = this.pieceAt(position);
    if (first === this.#first) return;
    for (; this.#first < first; this.#first++) {
      release(this.#pieces.get(this.#first)!.buffer);
      this.#pieces.delete(this.#first);
    }
    this.onWantedChange();
  }
}
