// A bump allocator. The host rewinds it after each task, so nothing is freed one by one.

/** Vector loads and stores may run this far past the end of any allocation. */
const OVERRUN: u64 = 128;

let top: usize = (__heap_base + 15) & ~15;

export function allocate(bytes: usize): usize {
  const start = top;
  const end = (<u64> start + <u64> bytes + 15) & ~15;
  const pages = <i32> ((end + OVERRUN + 0xffff) >> 16);
  if (pages > memory.size() && memory.grow(pages - memory.size()) < 0) unreachable();
  top = <usize> end;
  return start;
}

export function allocateZeroed(bytes: usize): usize {
  const start = allocate(bytes);
  memory.fill(start, 0, bytes);
  return start;
}

export function heapTop(): usize {
  return top;
}

/** Frees everything from `address` up. It also trims the last allocation to the size that it turned out to need. */
export function rewind(address: usize): void {
  top = (address + 15) & ~15;
}

export function u32At(array: usize, index: u32): u32 {
  return load<u32>(array + (index << 2));
}

export function setU32(array: usize, index: u32, value: usize): void {
  store<u32>(array + (index << 2), <u32> value);
}

export function i64At(array: usize, index: u32): i64 {
  return load<i64>(array + (index << 3));
}

export function setI64(array: usize, index: u32, value: i64): void {
  store<i64>(array + (index << 3), value);
}

/** Copies in whole vectors, so it overwrites up to 16 bytes past the end. Far cheaper than `memory.copy` on short values. */
export function append(out: usize, from: usize, length: usize): usize {
  let done: usize = 0;
  do {
    v128.store(out + done, v128.load(from + done));
    done += 16;
  } while (done < length);
  return out + length;
}

export function put(out: usize, byte: u32): usize {
  store<u8>(out, byte);
  return out + 1;
}

/** How many leading bytes are the same, up to `limit`. */
export function commonPrefix(a: usize, b: usize, limit: usize): usize {
  for (let done: usize = 0; done < limit; done += 16) {
    const different = i8x16.bitmask(i8x16.ne(v128.load(a + done), v128.load(b + done)));
    if (different) return min(done + ctz(different), limit);
  }
  return limit;
}
