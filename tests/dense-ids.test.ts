import assert from "node:assert/strict";
import * as fc from "fast-check";
import { DenseIds } from "../src/engine/copies/dense-ids.ts";

function mark(set, ids, adds) {
  const isKnown = new Uint8Array(ids.length);
  set.mark(new Uint32Array(BigUint64Array.from(ids).buffer), isKnown, { adds });
  return [...isKnown];
}

// Below the command line, where a set goes to disk only after six million ids.
Deno.test("a set of ids knows those that it was given and no others, in any order and after it was saved", () => {
  // Stretches of ids in a row, far apart or falling. They start around the edge of a word, or among the hashed keys.
  const stretch = fc.record({
    start: fc.constantFrom(0n, 5000n, 2n ** 32n - 40n, 2n ** 37n - 40n, 2n ** 63n, 2n ** 64n - 2000n),
    offset: fc.bigInt(0n, 100n),
    step: fc.constantFrom(0n, 1n, 3n, 32n, 1001n, -1n, -33n),
    length: fc.constantFrom(1, 40, 1500),
  });
  const idsOf = ({ start, offset, step, length }) =>
    Array.from({ length }, (_, place) => BigInt.asUintN(64, start + offset + step * BigInt(place)));

  const property = fc.property(fc.array(stretch, { maxLength: 8 }), fc.array(stretch), (added, sought) => {
    using set = new DenseIds();
    const model = new Set();
    for (const ids of added.map(idsOf)) {
      const expected = ids.map((id) => {
        const isKnown = model.has(id);
        if (id !== 0n) model.add(id);
        return Number(isKnown);
      });
      assert.deepEqual(mark(set, ids, true), expected);
    }
    using loaded = DenseIds.fromBytes(new Uint8Array(set.toBytes()));
    for (const ids of [...added, ...sought].map(idsOf)) {
      const expected = ids.map((id) => Number(model.has(id)));
      assert.deepEqual(mark(set, ids, false), expected);
      assert.deepEqual(mark(loaded, ids, false), expected);
    }
    assert.equal(set.size, model.size);
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});
