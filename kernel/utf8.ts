export const REPLACEMENT = 0xfffd;

export function putCodePoint(out: usize, code: u32): usize {
  if (code < 0x80) {
    store<u8>(out, code);
    return out + 1;
  }
  const length: u32 = code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
  for (let index = length - 1; index; index--, code >>= 6) store<u8>(out + index, 0x80 | code & 0x3f);
  store<u8>(out, 0xf00 >> length | code);
  return out + length;
}

/**
 * The length of the sequence that starts with the non-ASCII byte at `at`. When it is ill-formed the answer is
 * negative, and as long as the part that `TextDecoder` would replace with one U+FFFD.
 */
export function sequenceLength(at: usize): i32 {
  const lead = load<u8>(at);
  if (lead < 0xc2 || lead > 0xf4) return -1;
  const second = load<u8>(at, 1);
  const lowest: u8 = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
  const highest: u8 = lead == 0xed ? 0x9f : lead == 0xf4 ? 0x8f : 0xbf;
  if (second < lowest || second > highest) return -1;
  if (lead < 0xe0) return 2;
  if ((load<u8>(at, 2) & 0xc0) != 0x80) return -2;
  if (lead < 0xf0) return 3;
  return (load<u8>(at, 3) & 0xc0) != 0x80 ? -3 : 4;
}

export function countCodePoints(at: usize, end: usize): u32 {
  let count = <u32> (end - at);
  for (; at < end; at += 16) {
    // As signed bytes, the continuations 0x80 to 0xbf are all below -64.
    const continuations = i8x16.bitmask(i8x16.lt_s(v128.load(at), i8x16.splat(-64)));
    count -= popcnt(continuations & ((1 << <i32> min<usize>(end - at, 16)) - 1));
  }
  return count;
}
