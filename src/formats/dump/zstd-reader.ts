import prettyBytes from "pretty-bytes";
import { ChecksumChecker, ChecksumSplitter, type FrameEdge, type FrameMark } from "../zstd/checksums.ts";
import { ZstdContext } from "../zstd/context.ts";
import { CHUNK_BYTES, damaged, type Read } from "./byte-reader.ts";

function windowTooLarge(window: number, room: number): Error {
  const size = (bytes: number): string => prettyBytes(bytes, { binary: true });
  return new Error(
    `needs ${size(window)} of memory for its zstd window, and only ${size(room)} is free beside arctic's own; ` +
      "close other programs or raise the memory limit",
  );
}

/** Decodes a stream, but does not check it: what it gives must go through a `ChecksumChecker`, with its marks. */
export class ZstdReader implements Disposable {
  readonly #decoder = ZstdContext.decoder();
  readonly #splitter = new ChecksumSplitter();
  readonly #chunk = new Uint8Array(CHUNK_BYTES);
  readonly #marks: FrameMark[] = [];
  #pieces: Iterator<Uint8Array | FrameEdge, undefined> = [].values();
  #input: Uint8Array = new Uint8Array();
  #isDrained = true;
  #decoded = 0;

  /** `maxWindow` is the memory that a frame's window may take. */
  constructor(readonly source: Read, readonly maxWindow: number) {}

  /** Those since the last call. */
  takeMarks(): FrameMark[] {
    return this.#marks.splice(0);
  }

  /** False at the end of the stream. */
  async #nextInput(): Promise<boolean> {
    const { frames } = this.#splitter;
    for (;;) {
      const piece = this.#pieces.next().value;
      if (frames.usedWindow > this.maxWindow) throw windowTooLarge(frames.declaredWindow, this.maxWindow);
      if (piece instanceof Uint8Array) {
        this.#input = piece;
        return true;
      }
      if (piece) {
        this.#marks.push({ ...piece, at: this.#decoded });
        continue;
      }
      const count = await this.source(this.#chunk);
      if (count === 0) {
        frames.finish();
        return false;
      }
      this.#pieces = this.#splitter.split(this.#chunk.subarray(0, count));
    }
  }

  #step(target: Uint8Array): number {
    try {
      const { read, written } = this.#decoder.step(this.#input, target);
      this.#input = this.#input.subarray(read);
      this.#isDrained = written < target.length;
      this.#decoded += written;
      return written;
    } catch (error) {
      throw damaged(error);
    }
  }

  readonly read: Read = async (target) => {
    for (;;) {
      if (this.#input.length === 0 && this.#isDrained && !await this.#nextInput()) return 0;
      const written = this.#step(target);
      if (written) return written;
    }
  };

  /** Checks on this thread. `read` must give the content from its start. */
  async checking(read: Read): Promise<Read> {
    const checker = await ChecksumChecker.start();
    return async (target) => {
      const count = await read(target);
      checker.expect(this.takeMarks());
      checker.push(target.subarray(0, count));
      if (count === 0) checker.finish();
      return count;
    };
  }

  [Symbol.dispose](): void {
    this.#decoder[Symbol.dispose]();
  }
}
