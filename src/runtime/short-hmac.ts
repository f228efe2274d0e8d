// HMAC-SHA-256 for millions of short messages under one key. The library does the hashing, but its general padding and
// wiping take more than half as long again, so a message of one block is padded here. That leans on two members of its
// hashes that are not public API. tests/privacy.test.ts compares the result with node:crypto's.

import { hmac } from "@noble/hashes/hmac.js";
import { sha256 } from "@noble/hashes/sha2.js";

interface Internals {
  /** The eight words of the state. */
  S: Int32Array;
  /** Takes in one block. */
  process(block: DataView, offset: number): void;
}

const BLOCK_BYTES = 64;
const STATE_WORDS = 8;
const END_MARK = 0x80;
/** A block ends in the length of all that was hashed, as 64 bits. */
const MAX_SHORT_BYTES = BLOCK_BYTES - 1 - 8;

/** One of an HMAC's two hashes, which has taken in the key and lacks only its last block. */
class KeyedHash {
  readonly block = new DataView(new ArrayBuffer(BLOCK_BYTES));
  readonly #hash: Internals;
  readonly #afterKey: Int32Array;

  constructor(hash: unknown) {
    this.#hash = hash as Internals;
    this.#afterKey = this.#hash.S.slice();
  }

  /** Hashes the first `length` bytes of `block`, which must be followed by zeros. */
  finish(length: number): Int32Array {
    const { S: state } = this.#hash;
    this.block.setUint8(length, END_MARK);
    this.block.setUint32(BLOCK_BYTES - 4, (BLOCK_BYTES + length) * 8);
    for (let word = 0; word < STATE_WORDS; word++) state[word] = this.#afterKey[word];
    this.#hash.process(this.block, 0);
    return state;
  }
}

export class ShortHmac {
  readonly #inner: KeyedHash;
  readonly #outer: KeyedHash;
  readonly #digest = new Uint8Array(sha256.outputLen);
  readonly #digestWords = new DataView(this.#digest.buffer);

  constructor(readonly key: Uint8Array) {
    const { iHash, oHash } = hmac.create(sha256, key);
    this.#inner = new KeyedHash(iHash);
    this.#outer = new KeyedHash(oHash);
  }

  /** The bytes are good until the next call. */
  digest(message: Uint8Array): Uint8Array {
    if (message.length > MAX_SHORT_BYTES) return hmac(sha256, this.key, message);
    const { block } = this.#inner;
    for (let at = 0; at < BLOCK_BYTES; at += 4) block.setInt32(at, 0);
    for (let at = 0; at < message.length; at++) block.setUint8(at, message[at]);
    putWords(this.#outer.block, this.#inner.finish(message.length));
    putWords(this.#digestWords, this.#outer.finish(sha256.outputLen));
    return this.#digest;
  }
}

function putWords(target: DataView, state: Int32Array): void {
  for (let word = 0; word < STATE_WORDS; word++) target.setInt32(4 * word, state[word]);
}
