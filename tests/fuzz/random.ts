// Seeded choices and mutations. An input depends only on the seed and its index, so any one can be made again.

import { Buffer } from "node:buffer";

export class Random {
  #state;

  constructor(seed, index) {
    this.#state = seed;
    this.#state = this.#next() ^ index;
    this.#state = this.#next();
  }

  /** SplitMix32. */
  #next() {
    let bits = this.#state = this.#state + 0x9e3779b9 | 0;
    bits = Math.imul(bits ^ bits >>> 16, 0x21f0aaad);
    bits = Math.imul(bits ^ bits >>> 15, 0x735a2d97);
    return (bits ^ bits >>> 15) >>> 0;
  }

  below(limit) {
    return Math.floor(this.#next() / 2 ** 32 * limit);
  }

  oneIn(times) {
    return this.below(times) === 0;
  }

  pick(choices) {
    return choices[this.below(choices.length)];
  }

  list(least, most, make) {
    return Array.from({ length: least + this.below(most - least + 1) }, (_, index) => make(index));
  }

  text(least, most, parts) {
    return this.list(least, most, () => this.pick(parts)).join("");
  }

  bytes(least, most) {
    return Buffer.from(this.list(least, most, () => this.below(256)));
  }
}

/** A few edits that may change the length. `tokens` mean something to the parser. */
export function mutate(random, original, tokens, mostRepeats = 40) {
  let bytes = Buffer.from(original);
  for (let edits = 1 + random.below(3); edits > 0; edits--) {
    const at = random.below(bytes.length + 1);
    const token = Buffer.from(random.pick(tokens));
    const span = bytes.subarray(random.below(bytes.length)).subarray(0, 1 + random.below(60));
    const [removed, added] = random.pick([
      () => [0, token],
      () => [token.length, token],
      () => [1, token],
      () => [1, Buffer.of(bytes[at] ^ 1 << random.below(8))],
      () => [random.below(3), random.bytes(0, 2)],
      () => [random.oneIn(8) ? bytes.length : random.below(12), Buffer.of()],
      () => [0, span],
      () => [0, Buffer.alloc(token.length * random.below(random.oneIn(8) ? mostRepeats : 4), token)],
    ])();
    bytes = Buffer.concat([bytes.subarray(0, at), added, bytes.subarray(at + removed)]);
  }
  return bytes;
}

export const mutateText = (...args) => mutate(...args).toString();
