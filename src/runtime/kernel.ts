// Each thread has its own kernel and heap. The heap moves when it grows, so hold addresses, and make a view only
// for the moment it is used.

import { takeBuffer } from "./buffers.ts";
import * as kernel from "./kernel.wasm";

export { kernel };

export function heap(): ArrayBuffer {
  return kernel.memory.buffer as ArrayBuffer;
}

export function heapBytes(address: number, length: number): Uint8Array<ArrayBuffer> {
  return new Uint8Array(heap(), address, length);
}

export function heapWords(address: number, count: number): Uint32Array<ArrayBuffer> {
  return new Uint32Array(heap(), address, count);
}

export const allocateZeroed = kernel.allocateZeroed;

export function copyIn(view: ArrayBufferView): number {
  const address = kernel.allocate(view.byteLength);
  heapBytes(address, view.byteLength).set(new Uint8Array(view.buffer, view.byteOffset, view.byteLength));
  return address;
}

/** Runs `work`, then frees all that it allocated. */
export function withScratch<Result>(work: () => Result): Result {
  const top = kernel.heapTop();
  try {
    return work();
  } finally {
    kernel.rewind(top);
  }
}

/** A copy that can leave the thread. */
export function copyOut(address: number, length: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(takeBuffer(length), 0, length);
  bytes.set(heapBytes(address, length));
  return bytes;
}
