// Follows the frame and block headers of a zstd stream (RFC 8878) without decoding it. The decoder says nothing when
// its input stops short, so this is how a truncated dump is told from a whole one.

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a5;
const MAX_BLOCK_BYTES = 128 * 1024;
const RLE_BLOCK = 1;
const RESERVED_BLOCK = 3;

interface Header {
  length: number;
  read(bytes: number[]): void;
}

function littleEndian(bytes: number[]): number {
  return bytes.reduceRight((value, byte) => value * 256 + byte, 0);
}

export class FrameWalker {
  /** The largest window that a frame so far has declared. */
  declaredWindow = 0;
  /** The most memory that decoding the bytes so far can have filled. A short frame uses little of its window. */
  usedWindow = 0;

  #position = 0;
  #toSkip = 0;
  #partial: number[] = [];
  #frames = 0;
  #window = 0;
  #frameBytes = 0;
  #checksumBytes = 0;

  readonly #magic: Header = {
    length: 4,
    read: (bytes) => {
      const magic = littleEndian(bytes);
      if (magic === FRAME_MAGIC) this.#next = this.#descriptor;
      else if (magic >>> 4 === SKIPPABLE_MAGIC) this.#next = this.#skippableSize;
      else if (magic === 0) throw this.#damage("is zero-filled");
      else throw this.#frames ? this.#damage("is corrupt") : new Error("is not a zstd file, though its name says so");
    },
  };

  readonly #skippableSize: Header = {
    length: 4,
    read: (bytes) => {
      this.#toSkip = littleEndian(bytes);
      this.#next = this.#magic;
    },
  };

  readonly #descriptor: Header = {
    length: 1,
    read: ([flags]) => {
      const singleSegment = flags >> 5 & 1;
      const sizeBytes = [singleSegment, 2, 4, 8][flags >> 6];
      const length = 1 - singleSegment + [0, 1, 2, 4][flags & 3] + sizeBytes;
      this.#checksumBytes = flags & 4;
      this.#next = {
        length,
        read: (bytes) => {
          const content = sizeBytes ? littleEndian(bytes.slice(-sizeBytes)) + (sizeBytes === 2 ? 256 : 0) : Infinity;
          const window = singleSegment ? Infinity : 2 ** (10 + (bytes[0] >> 3)) * (1 + (bytes[0] & 7) / 8);
          this.#window = Math.min(window, content);
          this.declaredWindow = Math.max(this.declaredWindow, this.#window);
          this.#frameBytes = 0;
          this.#frames++;
          this.#next = this.#block;
        },
      };
    },
  };

  readonly #block: Header = {
    length: 3,
    read: (bytes) => {
      const header = littleEndian(bytes);
      const [isLast, kind, size] = [header & 1, header >> 1 & 3, header >> 3];
      // An empty block that is not the last is legal, but no encoder writes one. A hole in the file reads as that.
      if (header === 0) throw this.#damage("is zero-filled");
      if (kind === RESERVED_BLOCK || size > MAX_BLOCK_BYTES) throw this.#damage("is corrupt");
      this.#toSkip = (kind === RLE_BLOCK ? 1 : size) + (isLast ? this.#checksumBytes : 0);
      this.#frameBytes += MAX_BLOCK_BYTES;
      this.usedWindow = Math.max(this.usedWindow, Math.min(this.#window, this.#frameBytes));
      if (isLast) this.#next = this.#magic;
    },
  };

  #next: Header = this.#magic;

  #damage(what: string): Error {
    return new Error(`${what} near byte ${this.#position}; get the file again`);
  }

  /** Takes the next bytes of the stream. */
  push(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length;) {
      const step = Math.min(this.#toSkip || 1, bytes.length - at);
      if (this.#toSkip) this.#toSkip -= step;
      else if (this.#partial.push(bytes[at]) === this.#next.length) this.#next.read(this.#partial.splice(0));
      at += step;
      this.#position += step;
    }
  }

  /** Throws unless the stream stopped between frames. */
  finish(): void {
    if (this.#toSkip || this.#partial.length || this.#next !== this.#magic) {
      throw new Error(`is truncated: it ends inside a zstd frame after ${this.#position} bytes; get the file again`);
    }
  }
}
