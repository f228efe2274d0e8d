// Data that is too large for memory, divided into parts on disk. Workers then take a part each.

import { join } from "node:path";
import { ifExistsSync } from "../runtime/files.ts";

/** Smaller pieces wait in memory, since opening a file costs as much as copying this. */
const BUFFER_BYTES = 32 * 1024;

interface Waiting {
  buffer: Uint8Array;
  filled: number;
}

export class Spill implements Disposable {
  readonly #parts = new Map<string, Waiting>();

  /** It makes the directory, and removes it when it is disposed of. */
  constructor(readonly directory: string) {
    Deno.mkdirSync(directory, { recursive: true });
  }

  #write(part: string, bytes: Uint8Array): void {
    Deno.writeFileSync(join(this.directory, part), bytes, { append: true });
  }

  #flush(part: string, waiting: Waiting): void {
    if (waiting.filled) this.#write(part, waiting.buffer.subarray(0, waiting.filled));
    waiting.filled = 0;
  }

  append(part: string, bytes: Uint8Array): void {
    if (bytes.length === 0) return;
    const waiting = this.#parts.getOrInsertComputed(part, () => ({ buffer: new Uint8Array(BUFFER_BYTES), filled: 0 }));
    if (waiting.filled + bytes.length > BUFFER_BYTES) this.#flush(part, waiting);
    if (bytes.length > BUFFER_BYTES) return this.#write(part, bytes);
    waiting.buffer.set(bytes, waiting.filled);
    waiting.filled += bytes.length;
  }

  /** Ends a part, and removes its file once `read` has used it. A part that got nothing has no path. */
  async take<Result>(part: string, read: (path?: string) => Promise<Result>): Promise<Result> {
    const waiting = this.#parts.get(part);
    if (!waiting) return await read();
    this.#flush(part, waiting);
    this.#parts.delete(part);
    const result = await read(join(this.directory, part));
    await Deno.remove(join(this.directory, part));
    return result;
  }

  [Symbol.dispose](): void {
    ifExistsSync(() => Deno.removeSync(this.directory, { recursive: true }));
  }
}
