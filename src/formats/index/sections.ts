// The frame of an index file: numbered sections, each of which can be read and checked on its own.
//
//     sections    each followed by a CRC-32 that is seeded with its number
//     offsets     a double for the start of each section, and one for the end of the last
//     trailer     the number of sections in 32 bits, then the magic

import { createHash } from "node:crypto";
import { crc32 } from "node:zlib";
import { ifExistsSync, type RandomAccess, readRange, writeAllSync } from "../../runtime/files.ts";
import { isCount } from "../parquet/read-errors.ts";

const MAGIC = 0x58444941;
const TRAILER_BYTES = 8;
const OFFSET_BYTES = 8;
const CHECKSUM_BYTES = 4;
const MAX_SECTION_BYTES = 2 ** 28;
const FLUSHED_BYTES = 2 ** 20;

/** Nothing that such an index says may be used. The shards are still whole. */
export class DamagedIndex extends Error {}

export function ensureSound(condition: unknown, fault = "it is damaged"): asserts condition {
  if (!condition) throw new DamagedIndex(fault);
}

const wordsOf = (...words: number[]): Uint8Array => new Uint8Array(Uint32Array.from(words).buffer);

export class SectionWriter implements Disposable {
  readonly #offsets = [0];
  readonly #hash = createHash("sha256");
  readonly #pending: Uint8Array[] = [];
  #writtenBytes = 0;

  /** It takes over the file, which must be empty. */
  constructor(readonly file: Deno.FsFile) {}

  /** The number of the next section. */
  get count(): number {
    return this.#offsets.length - 1;
  }

  #flush(): void {
    const bytes = Buffer.concat(this.#pending.splice(0));
    this.#hash.update(bytes);
    writeAllSync(this.file, bytes);
    this.#writtenBytes += bytes.length;
  }

  add(content: Uint8Array): void {
    this.#pending.push(content, wordsOf(crc32(content, this.count)));
    const end = this.#offsets.at(-1)! + content.length + CHECKSUM_BYTES;
    this.#offsets.push(end);
    if (end - this.#writtenBytes >= FLUSHED_BYTES) this.#flush();
  }

  async finish(): Promise<{ bytes: number; sha256: string }> {
    this.#pending.push(new Uint8Array(Float64Array.from(this.#offsets).buffer), wordsOf(this.count, MAGIC));
    this.#flush();
    await this.file.sync();
    return { bytes: this.#writtenBytes, sha256: this.#hash.digest("hex") };
  }

  [Symbol.dispose](): void {
    this.file.close();
  }
}

export function openIndexFile(path: string): Deno.FsFile {
  const file = ifExistsSync(() => Deno.openSync(path));
  ensureSound(file, "it is missing");
  return file;
}

export class SectionReader {
  readonly count: number;
  readonly #offsetsStart: number;

  /** `bytes` is the size that the file should have. */
  constructor(readonly file: RandomAccess, bytes: number) {
    const trailer = readRange(file, Math.max(0, bytes - TRAILER_BYTES), TRAILER_BYTES);
    const [count, magic] = new Uint32Array(trailer.buffer);
    this.count = count;
    this.#offsetsStart = bytes - TRAILER_BYTES - (count + 1) * OFFSET_BYTES;
    ensureSound(magic === MAGIC && this.#offsetsStart >= 0);
  }

  #rangeOfOffsets(section: number): [start: number, end: number] {
    ensureSound(isCount(section, this.count - 1));
    const start = this.#offsetsStart + section * OFFSET_BYTES;
    return [start, start + 2 * OFFSET_BYTES];
  }

  #rangeOf(section: number): [start: number, end: number] {
    const [start, end] = new Float64Array(
      readRange(this.file, this.#rangeOfOffsets(section)[0], 2 * OFFSET_BYTES).buffer,
    );
    ensureSound(
      isCount(start, end) && isCount(end, this.#offsetsStart) &&
        isCount(end - start - CHECKSUM_BYTES, MAX_SECTION_BYTES),
    );
    return [start, end];
  }

  /** These are about to be read. `sections` is asked only for a file that is fetched. */
  expect(sections: () => number[]): void {
    if (!this.file.expect) return;
    const numbers = [...new Set(sections())];
    this.file.expect(numbers.map((section) => this.#rangeOfOffsets(section)));
    this.file.expect(numbers.map((section) => this.#rangeOf(section)));
  }

  read(section: number): Uint8Array<ArrayBuffer> {
    const [start, end] = this.#rangeOf(section);
    const length = end - start - CHECKSUM_BYTES;
    const { buffer } = readRange(this.file, start, end - start);
    const content = new Uint8Array(buffer, 0, length);
    ensureSound(crc32(content, section) === new DataView(buffer).getUint32(length, true));
    return content;
  }
}
