import { messageOf } from "../../runtime/errors.ts";

/** Fills some of `target` and returns how much; 0 only at the end. */
export type Read = (target: Uint8Array) => number | Promise<number>;

export const CHUNK_BYTES = 256 * 1024;

/** For what a decompressor throws. */
export function damaged(cause: unknown): Error {
  return new Error(`is truncated or corrupt (${messageOf(cause)}); get the file again`, { cause });
}

/** Reads until `target` is full or the source ends, and returns how much of it is filled. */
export async function fill(read: Read, target: Uint8Array, filled = 0): Promise<number> {
  while (filled < target.length) {
    const count = await read(target.subarray(filled));
    if (count === 0) break;
    filled += count;
  }
  return filled;
}

export function readerOfChunks(chunks: AsyncIterator<Uint8Array>): Read {
  let chunk: Uint8Array = new Uint8Array();
  return async (target) => {
    while (chunk.length === 0) {
      const next = await chunks.next();
      if (next.done) return 0;
      chunk = next.value;
    }
    const count = Math.min(chunk.length, target.length);
    target.set(chunk.subarray(0, count));
    chunk = chunk.subarray(count);
    return count;
  };
}

/** Each chunk is good only until the next is asked for. */
export async function* chunksOfReader(read: Read): AsyncGenerator<Uint8Array> {
  const chunk = new Uint8Array(CHUNK_BYTES);
  for (let count = await read(chunk); count > 0; count = await read(chunk)) yield chunk.subarray(0, count);
}

/** The first bytes of a source, and a reader that gives all of it, those too. */
export async function peek(read: Read, length: number): Promise<{ head: Uint8Array; read: Read }> {
  const room = new Uint8Array(length);
  const head = room.subarray(0, await fill(read, room));
  let unread = head;
  const readAll: Read = (target) => {
    // A terminal would wait for more if it were asked again after its end.
    if (unread.length === 0) return head.length < length ? 0 : read(target);
    const count = Math.min(unread.length, target.length);
    target.set(unread.subarray(0, count));
    unread = unread.subarray(count);
    return count;
  };
  return { head, read: readAll };
}
