// --word finds just what a plain regular expression over the visible text does.

import assert from "node:assert/strict";
import { WordFinder } from "../../../src/engine/select/words.ts";
import { columnOf } from "../../../src/records/batch.ts";
import { withScratch } from "../../../src/runtime/kernel.ts";
import { oddText, termNear, wordMatcher } from "../../support/odd-text.ts";

export const OUTCOMES = ["found", "missed"];

function generate(random) {
  const texts = random.list(
    1,
    12,
    () => random.oneIn(6) ? random.list(5, 20, () => oddText(random)).join("") : oddText(random),
  );
  const terms = random.list(
    1,
    random.oneIn(4) ? 12 : 2,
    () => termNear(random, [...texts, "ai"]) + (random.oneIn(4) ? "*" : ""),
  );
  return { terms, texts: [...texts, null, ""] };
}

function check({ terms, texts }) {
  const found = new Set();
  withScratch(() => {
    const finder = new WordFinder(terms);
    finder.forEachHit(columnOf("body", "text", texts), texts.length, (row, place) => found.add(`${row} ${place}`));
  });
  terms.forEach((term, place) => {
    const matches = wordMatcher(term);
    texts.forEach((text, row) =>
      assert.equal(found.has(`${row} ${place}`), matches(text), JSON.stringify([term, text]))
    );
  });
  return found.size ? "found" : "missed";
}

export const prepare = () => ({ generate, check });
