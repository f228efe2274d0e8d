// A frame's checksum takes an eighth of the time that decoding it does. So the decoder gets frames without theirs, and
// whichever thread sees the content next does the checking.

import xxhash, { type XXHash, type XXHashAPI } from "xxhash-wasm";
import { CHECKSUM_BYTES, CHECKSUM_FLAG, type ChecksumPlace, FrameWalker } from "./frames.ts";

/** The library copies what it hashes, and so much stays in the processor's cache. */
const HASHED_AT_ONCE = 128 * 1024;

/** The start of a frame that has a checksum or, with the checksum, its end. */
export interface FrameEdge {
  checksum?: number;
}

export interface FrameMark extends FrameEdge {
  /** How many bytes the stream decodes to before it. */
  at: number;
}

export class ChecksumSplitter {
  readonly #places: ChecksumPlace[] = [];
  readonly frames = new FrameWalker((place) => this.#places.push(place));
  /** As much of a checksum as has come. */
  readonly #partial: number[] = [];
  #position = 0;

  /** Takes the next bytes of a stream. They come back as those of a stream without checksums, between the edges. */
  *split(bytes: Uint8Array): Generator<Uint8Array | FrameEdge, undefined> {
    const start = this.#position;
    this.#position += bytes.length;
    this.frames.push(bytes);
    let from = 0;
    while (from < bytes.length) {
      const place = this.#places.at(0);
      const to = place ? Math.min(place.at - start, bytes.length) : bytes.length;
      if (to > from) {
        yield bytes.subarray(from, to);
        from = to;
      } else if (place!.isFlag) {
        this.#places.shift();
        yield {};
        yield Uint8Array.of(bytes[from++] & ~CHECKSUM_FLAG);
      } else if (this.#partial.push(bytes[from++]) === CHECKSUM_BYTES) {
        this.#places.shift();
        yield { checksum: new DataView(Uint8Array.from(this.#partial.splice(0)).buffer).getUint32(0, true) };
      }
    }
  }
}

let library: Promise<XXHashAPI> | undefined;

export class ChecksumChecker {
  readonly #marks: FrameMark[] = [];
  /** Undefined in a frame that has no checksum. */
  #hash?: XXHash<bigint>;
  #position = 0;

  private constructor(readonly library: XXHashAPI) {}

  static async start(): Promise<ChecksumChecker> {
    return new ChecksumChecker(await (library ??= xxhash()));
  }

  /** A mark must come before any content that follows it. */
  expect(marks: FrameMark[]): void {
    for (const mark of marks) this.#marks.push(mark);
    this.#passMarks();
  }

  #passMarks(): void {
    while (this.#marks.at(0)?.at === this.#position) {
      const { checksum } = this.#marks.shift()!;
      const isWrong = checksum !== undefined && checksum !== Number(BigInt.asUintN(32, this.#hash!.digest()));
      if (isWrong) throw new Error("is corrupt: its content does not match its checksum; get the file again");
      this.#hash = checksum === undefined ? this.library.create64() : undefined;
    }
  }

  /** Takes the next bytes of the content. */
  push(bytes: Uint8Array): void {
    for (let from = 0; from < bytes.length;) {
      const untilMark = (this.#marks.at(0)?.at ?? Infinity) - this.#position;
      const piece = bytes.subarray(from, from + Math.min(untilMark, HASHED_AT_ONCE));
      this.#hash?.update(piece);
      this.#position += piece.length;
      from += piece.length;
      this.#passMarks();
    }
  }

  finish(): void {
    if (this.#hash || this.#marks.length) throw new Error("was not all compared with its checksum");
  }
}
