// One file of a torrent on disk, whole or in part, and which of its pieces are known to be right.

import { Buffer } from "node:buffer";
import { createHash } from "node:crypto";
import pLimit from "p-limit";
import { ifExists, readRange, sizeOf, writeAll } from "../../runtime/files.ts";
import type { Meter } from "../../runtime/progress.ts";
import { Copy } from "./copy.ts";
import type { Metadata, TorrentFile } from "./metadata.ts";
import { overlapOf } from "./pieces.ts";

const HASH_BUFFER_BYTES = 4 * 1024 ** 2;

export class DifferentFile extends Error {}

export class LocalCopy extends Copy {
  readonly #inTurn = pLimit(1);

  /**
   * `writer` is a second handle of the file, so that a read does not move a write's position. Without it, the pieces
   * that arrive are only compared, and a mismatch throws DifferentFile.
   */
  constructor(metadata: Metadata, file: TorrentFile, readonly handle: Deno.FsFile, readonly writer?: Deno.FsFile) {
    super(metadata, file);
  }

  /** Hashes what is on disk. A shared piece can be judged only where `pathOf` finds the other files in it. */
  async check(meter: Meter, pathOf: (file: TorrentFile) => string | undefined): Promise<void> {
    const size = sizeOf(this.handle);
    if (!this.writer && size !== this.file.length) {
      throw new DifferentFile(`it has ${size} bytes, not ${this.file.length}`);
    }
    const buffer = new Uint8Array(HASH_BUFFER_BYTES);
    for (const index of this.missing) {
      const { inFile, length, isWhole } = this.overlap(index);
      if (inFile + length > size) break;
      if (await this.#hash(index, buffer, pathOf) === this.metadata.pieces[index]) this.accept(index);
      else if (isWhole && !this.writer) throw this.#differsAt(index);
      meter.done = inFile + length;
    }
  }

  async #hash(index: number, buffer: Uint8Array, pathOf: (file: TorrentFile) => string | undefined): Promise<string> {
    const hash = createHash("sha1");
    for (const file of this.overlap(index).isWhole ? [this.file] : this.metadata.files) {
      const { inFile, length } = overlapOf(this.metadata, file, index);
      if (length === 0) continue;
      const path = file === this.file ? undefined : pathOf(file);
      using neighbour = path ? await ifExists(Deno.open(path)) : undefined;
      const handle = file === this.file ? this.handle : neighbour;
      if (!handle) return "";
      await handle.seek(inFile, Deno.SeekMode.Start);
      let left = length;
      while (left > 0) {
        const count = await handle.read(buffer.subarray(0, left));
        if (!count) break;
        hash.update(buffer.subarray(0, count));
        left -= count;
      }
    }
    return hash.digest("hex");
  }

  #differsAt(index: number): DifferentFile {
    return new DifferentFile(`the piece at byte ${this.overlap(index).inFile} is another`);
  }

  /** It does not block, since this thread also feeds the decoder and the workers. */
  protected async keep(index: number, bytes: Uint8Array): Promise<void> {
    const { inFile, length } = this.overlap(index);
    const { writer } = this;
    if (!writer) {
      if (Buffer.compare(this.read(inFile, length), bytes) !== 0) throw this.#differsAt(index);
      return;
    }
    await this.#inTurn(() => {
      writer.seekSync(inFile, Deno.SeekMode.Start);
      return writeAll(writer, bytes);
    });
  }

  protected read(start: number, length: number): Uint8Array<ArrayBuffer> {
    return readRange(this.handle, start, length);
  }
}
