// An id as one 64-bit key, so that sets of ids need no strings.
//
// An id of up to 12 letters and digits is its number in base 37, in which "0" is the digit 1, so no two share a key.
// That stays below 2^63. Any other id is a hash with the top bit set. The key 0 stands for a null.

import { CASE_BIT, isDigit, LETTER_A, ZERO } from "./ascii";
import { GOLDEN } from "./dictionary";
import { setI64, u32At } from "./memory";
import { prefixLength } from "./spellings";

const BASE: u64 = 37;
const LONGEST_PACKED: u32 = 12;
const HASHED: u64 = <u64> 1 << 63;

function hashedKey(at: usize, length: u32): u64 {
  let state = <u64> length;
  for (let index: u32 = 0; index < length; index++) {
    const byte = <u32> load<u8>(at + index);
    const isLetter = (byte | CASE_BIT) - LETTER_A < 26;
    state = (state ^ (isLetter ? byte | CASE_BIT : byte)) * GOLDEN;
    state ^= state >> 32;
  }
  return state | HASHED;
}

function idKey(at: usize, length: u32): u64 {
  if (length > LONGEST_PACKED) return hashedKey(at, length);
  let key: u64 = 0;
  for (let index: u32 = 0; index < length; index++) {
    const byte = <u32> load<u8>(at + index);
    const letter = (byte | CASE_BIT) - LETTER_A;
    const isNumeral = isDigit(byte);
    if (!isNumeral && letter >= 26) return hashedKey(at, length);
    key = key * BASE + select<u32>(byte - ZERO + 1, letter + 11, isNumeral);
  }
  return key;
}

/** Case and a type's prefix make no difference. */
export function packIds(offsets: usize, data: usize, rows: u32, keys: usize): void {
  for (let row: u32 = 0; row < rows; row++) {
    const start = data + u32At(offsets, row);
    const length = u32At(offsets, row + 1) - u32At(offsets, row);
    const prefix = prefixLength(start, length);
    setI64(keys, row, idKey(start + prefix, length - prefix));
  }
}
