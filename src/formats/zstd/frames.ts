// Follows the frame and block headers of a zstd stream (RFC 8878) without decoding it. The decoder says nothing when
// its input stops short, so this is how a truncated dump is told from a whole one.

const FRAME_MAGIC = 0xfd2fb528;
const SKIPPABLE_MAGIC = 0x184d2a5;
const MAX_BLOCK_BYTES = 128 * 1024;
const RLE_BLOCK = 1;
const RESERVED_BLOCK = 3;
export const CHECKSUM_FLAG = 4;
export const CHECKSUM_BYTES = 4;

/** Where in the stream a checksum stands, or the byte whose flag announces one. */
export interface ChecksumPlace {
  at: number;
  isFlag: boolean;
}

interface Header {
  length: number;
  read(bytes: number[]): void;
}

function littleEndian(bytes: number[]): number {
  return bytes.reduceRight((value, byte) => value * 256 + byte, 0);
}

/** The Frame_Content_Size field, which is the header's last `fieldBytes` bytes. Infinity where the frame has none. */
function contentSize(header: number[], fieldBytes: number): number {
  if (fieldBytes === 0) return Infinity;
  const size = littleEndian(header.slice(-fieldBytes));
  return fieldBytes === 2 ? size + 256 : size;
}

/** Decodes the Window_Descriptor byte. */
function windowSize(descriptor: number): number {
  const exponent = descriptor >> 3;
  const mantissa = descriptor & 7;
  return 2 ** (10 + exponent) * (1 + mantissa / 8);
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
  #hasChecksum = false;

  constructor(readonly onChecksum?: (place: ChecksumPlace) => void) {}

  readonly #magic: Header = {
    length: 4,
    read: (bytes) => {
      const magic = littleEndian(bytes);
      if (magic === FRAME_MAGIC) this.#next = this.#descriptor;
      else if (magic >>> 4 === SKIPPABLE_MAGIC) this.#next = this.#skippableSize;
      else if (magic === 0) throw this.#damage("is zero-filled");
      else if (this.#frames > 0) throw this.#damage("is corrupt");
      else throw new Error("is not a zstd file, though its name says so");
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
      const windowBytes = singleSegment ? 0 : 1;
      const dictionaryIdBytes = [0, 1, 2, 4][flags & 3];
      this.#hasChecksum = (flags & CHECKSUM_FLAG) !== 0;
      if (this.#hasChecksum) this.onChecksum?.({ at: this.#position, isFlag: true });
      this.#next = {
        length: windowBytes + dictionaryIdBytes + sizeBytes,
        read: (bytes) => {
          const window = singleSegment ? Infinity : windowSize(bytes[0]);
          this.#window = Math.min(window, contentSize(bytes, sizeBytes));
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
      const isLast = header & 1;
      const kind = header >> 1 & 3;
      const size = header >> 3;
      // An empty block that is not the last is legal, but no encoder writes one. A hole in the file reads as that.
      if (header === 0) throw this.#damage("is zero-filled");
      if (kind === RESERVED_BLOCK || size > MAX_BLOCK_BYTES) throw this.#damage("is corrupt");
      this.#toSkip = kind === RLE_BLOCK ? 1 : size;
      if (isLast && this.#hasChecksum) {
        this.onChecksum?.({ at: this.#position + 1 + this.#toSkip, isFlag: false });
        this.#toSkip += CHECKSUM_BYTES;
      }
      this.#frameBytes += MAX_BLOCK_BYTES;
      this.usedWindow = Math.max(this.usedWindow, Math.min(this.#window, this.#frameBytes));
      if (isLast) this.#next = this.#magic;
    },
  };

  #next: Header = this.#magic;

  #damage(what: string): Error {
    return new Error(`${what} near byte ${this.#position}; get the file again`);
  }

  #takeHeaderByte(byte: number): void {
    this.#partial.push(byte);
    if (this.#partial.length === this.#next.length) this.#next.read(this.#partial.splice(0));
  }

  /** Takes the next bytes of the stream. */
  push(bytes: Uint8Array): void {
    for (let at = 0; at < bytes.length;) {
      const step = Math.min(this.#toSkip || 1, bytes.length - at);
      if (this.#toSkip) this.#toSkip -= step;
      else this.#takeHeaderByte(bytes[at]);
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
