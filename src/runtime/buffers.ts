// Large buffers are used again. The allocator would give each back to the system, and then pay a page fault for every
// 4 KB of the next, which costs more than filling it does.

const MIN_KEPT_BYTES = 32 * 1024;
const MAX_SPARE_BYTES = 48 * 2 ** 20;
const SIZES_AN_OCTAVE = 4;
/** No round size has this remainder, so it tells the buffers that were made here. */
const TAG_BYTES = 8;

/** The oldest first. */
const spares: ArrayBuffer[] = [];
let spareBytes = 0;

function sizeFor(bytes: number): number {
  const step = 2 ** Math.floor(Math.log2(bytes)) / SIZES_AN_OCTAVE;
  return Math.ceil(bytes / step) * step + TAG_BYTES;
}

/** At least so many bytes, which may hold anything. */
export function takeBuffer(bytes: number): ArrayBuffer {
  if (bytes < MIN_KEPT_BYTES) return new ArrayBuffer(bytes);
  const size = sizeFor(bytes);
  const place = spares.findLastIndex(({ byteLength }) => byteLength >= size && byteLength < 2 * size);
  if (place < 0) return new ArrayBuffer(size);
  spareBytes -= spares[place].byteLength;
  return spares.splice(place, 1)[0];
}

/** Unlike `Buffer.concat`, it never gives a part of a buffer that others share. */
export function joinBytes(pieces: Uint8Array[]): Uint8Array<ArrayBuffer> {
  const length = pieces.reduce((sum, piece) => sum + piece.length, 0);
  const bytes = new Uint8Array(takeBuffer(length), 0, length);
  let filled = 0;
  for (const piece of pieces) {
    bytes.set(piece, filled);
    filled += piece.length;
  }
  return bytes;
}

/** Gives up a buffer now. The collector does not feel its weight, and would let hundreds pile up. */
export function release(buffer: ArrayBuffer): void {
  const { byteLength } = buffer;
  const isKept = byteLength > MIN_KEPT_BYTES && byteLength === sizeFor(byteLength - TAG_BYTES);
  if (!isKept) return void buffer.transfer(0);
  spares.push(buffer.transfer());
  spareBytes += byteLength;
  while (spareBytes > MAX_SPARE_BYTES) {
    spareBytes -= spares[0].byteLength;
    spares.shift()!.transfer(0);
  }
}

/** For a thread that releases what others make. They go back with its next task, and are released there. */
export function takeSpares(): ArrayBuffer[] {
  spareBytes = 0;
  return spares.splice(0);
}
