// Each thread has its own kernel and heap. The heap moves when it grows, so hold addresses, and make a view only
// for the moment it is used.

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

export function allocateZeroed(length: number): number {
  const address = kernel.allocate(length);
  heapBytes(address, length).fill(0);
  return address;
}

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

/** Frees a large buffer now. The collector does not feel its weight, and would let hundreds pile up. */
export function release(buffer: ArrayBuffer): void {
  buffer.transfer(0);
}
