// Native zstd, through the handle behind `node:zlib`. That handle is not public API, and this is the only file that
// touches it. The public calls end a truncated file without an error, drop every frame after the first, and throw
// corruption outside the stream. The handle throws where it is called and writes into a buffer that we choose.
// tests/damaged-dumps.test.ts fails if a Deno upgrade changes any of this.

import zlib from "node:zlib";

interface Internals {
  _handle: {
    writeSync(
      flush: number,
      from: Uint8Array,
      at: number,
      length: number,
      to: Uint8Array,
      toAt: number,
      room: number,
    ): void;
    close(): void;
  };
  /** After a write: the room left in the output, then the input left. */
  _writeState: Uint32Array;
}

const { constants } = zlib;
const DUMP_WINDOW_LOG = 31;

export class ZstdContext implements Disposable {
  readonly #stream: Internals;
  readonly #flush: number;

  private constructor(stream: unknown, flush: number) {
    this.#stream = stream as Internals;
    this.#flush = flush;
  }

  static decoder(): ZstdContext {
    const params = { [constants.ZSTD_d_windowLogMax]: DUMP_WINDOW_LOG };
    return new ZstdContext(zlib.createZstdDecompress({ params }), constants.ZSTD_e_continue);
  }

  /** Each step makes one whole frame, given room for it. */
  static encoder(params: Record<number, number>): ZstdContext {
    return new ZstdContext(zlib.createZstdCompress({ params }), constants.ZSTD_e_end);
  }

  step(input: Uint8Array, output: Uint8Array): { read: number; written: number } {
    const { _handle: handle, _writeState: state } = this.#stream;
    handle.writeSync(this.#flush, input, 0, input.length, output, 0, output.length);
    return { read: input.length - state[1], written: output.length - state[0] };
  }

  /** For an encoder, where the copy does not matter. */
  compress(input: Uint8Array): Uint8Array<ArrayBuffer> {
    const output = new Uint8Array(compressedBound(input.length));
    return output.slice(0, this.step(input, output).written);
  }

  [Symbol.dispose](): void {
    this.#stream._handle.close();
  }
}

/** The most that zstd can make of `length` bytes. */
export function compressedBound(length: number): number {
  return length + (length >> 8) + 128;
}
