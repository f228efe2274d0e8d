// Data that may be too large for memory, in numbered parts. What does not fit goes to one file, which has no name.

import { type Packed, type Partitioned, partsOf } from "../records/packed-rows.ts";
import { release, takeBuffer } from "../runtime/buffers.ts";
import { failedWriting } from "../runtime/errors.ts";
import { openNamelessFile, readInto, writeAllSync } from "../runtime/files.ts";
import { MIB } from "./budget.ts";

const USUAL_MEMORY_BYTES = 32 * MIB;
/** Small parts go to a worker together, up to this size. */
const TASK_BYTES = 4 * MIB;
/** Small pieces are written together, up to this size. */
const WRITE_BYTES = 256 * 1024;
/** A worker holds them several times over, in a heap of 4 GiB. */
const MAX_TAKEN_BYTES = 512 * MIB;
/** What a piece in memory takes beside its bytes. */
const PIECE_OVERHEAD = 128;

interface Part {
  bytes: number;
  rows: number;
  /** The start and the length of each run of it in the file. */
  extents: number[];
  /** They follow those. */
  pieces: Uint8Array[];
}

export class Spill implements Disposable {
  readonly #parts = new Map<number, Part>();
  readonly #buffers: ArrayBuffer[] = [];
  #heldBytes = 0;
  #file?: Deno.FsFile;
  #fileBytes = 0;

  constructor(readonly directory: string, readonly memoryBytes = USUAL_MEMORY_BYTES) {}

  /** Of the parts that have not been taken. */
  bytes = 0;

  /** It takes over the buffer. `numberOf` gives the part that each partition joins. */
  addAll(partitioned: Partitioned, numberOf = (partition: number): number => partition): void {
    partsOf(partitioned).forEach((piece, partition) => {
      if (piece.bytes.length) this.#addPiece(numberOf(partition), piece);
    });
    this.#hold(partitioned.bytes.buffer);
  }

  /** It takes over the buffer. */
  add(number: number, packed: Packed): void {
    this.#addPiece(number, packed);
    this.#hold(packed.bytes.buffer);
  }

  #addPiece(number: number, { bytes, rows }: Packed): void {
    const part = this.#parts.getOrInsertComputed(number, () => ({ bytes: 0, rows: 0, extents: [], pieces: [] }));
    part.bytes += bytes.length;
    part.rows += rows;
    this.bytes += bytes.length;
    part.pieces.push(bytes);
    this.#heldBytes += PIECE_OVERHEAD;
  }

  #hold(buffer: ArrayBuffer): void {
    this.#buffers.push(buffer);
    this.#heldBytes += buffer.byteLength;
    if (this.#heldBytes <= this.memoryBytes) return;
    try {
      this.#flush();
    } catch (error) {
      throw failedWriting(this.directory, error);
    }
  }

  #flush(): void {
    const file = this.#file ??= openNamelessFile(this.directory);
    file.seekSync(this.#fileBytes, Deno.SeekMode.Start);
    const gathered = new Uint8Array(takeBuffer(WRITE_BYTES), 0, WRITE_BYTES);
    let filled = 0;
    const writeGathered = (): void => {
      writeAllSync(file, gathered.subarray(0, filled));
      filled = 0;
    };
    for (const { pieces, extents } of this.#parts.values()) {
      if (pieces.length === 0) continue;
      const start = this.#fileBytes;
      for (const bytes of pieces) {
        this.#fileBytes += bytes.length;
        if (filled + bytes.length > WRITE_BYTES) writeGathered();
        if (bytes.length > WRITE_BYTES / 2 && filled === 0) writeAllSync(file, bytes);
        else {
          gathered.set(bytes, filled);
          filled += bytes.length;
        }
      }
      extents.push(start, this.#fileBytes - start);
      pieces.length = 0;
    }
    writeGathered();
    [gathered.buffer, ...this.#buffers.splice(0)].forEach(release);
    this.#heldBytes = 0;
  }

  bytesOf(number: number): number {
    return this.#parts.get(number)?.bytes ?? 0;
  }

  /** The parts that have anything, in order, in runs that are each worth a task. */
  *runs(bytesOf = (number: number): number => this.bytesOf(number)): Generator<number[]> {
    let run: number[] = [];
    let bytes = 0;
    for (const number of [...this.#parts.keys()].sort((a, b) => a - b)) {
      if (run.length && bytes + bytesOf(number) > TASK_BYTES) {
        yield run;
        run = [];
        bytes = 0;
      }
      run.push(number);
      bytes += bytesOf(number);
    }
    if (run.length) yield run;
  }

  /** All that the parts were given, in order. They are gone afterwards. */
  take(numbers: number[]): Packed {
    const parts = numbers.flatMap((number) => this.#parts.get(number) ?? []);
    const length = parts.reduce((sum, part) => sum + part.bytes, 0);
    if (length > MAX_TAKEN_BYTES) {
      throw new Error("that is more than can be sorted or joined at once; take fewer months at a time");
    }
    this.bytes -= length;
    const bytes = new Uint8Array(takeBuffer(length), 0, length);
    let filled = 0;
    for (const { extents, pieces } of parts) {
      for (let at = 0; at < extents.length; at += 2) {
        filled += readInto(this.#file!, extents[at], bytes.subarray(filled, filled + extents[at + 1]));
      }
      for (const piece of pieces) {
        bytes.set(piece, filled);
        filled += piece.length;
      }
    }
    if (filled !== length) throw new Error(`rows that were set aside in ${this.directory} are lost`);
    for (const number of numbers) this.#parts.delete(number);
    return { bytes, rows: parts.reduce((sum, part) => sum + part.rows, 0) };
  }

  [Symbol.dispose](): void {
    this.#buffers.splice(0).forEach(release);
    this.#file?.close();
    this.#file = undefined;
  }
}
