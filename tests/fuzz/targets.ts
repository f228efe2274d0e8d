// A target's `prepare(directory)` gives `generate(random)`, which makes an input, and `check(input)`, which throws
// when the parser is wrong about it and otherwise names the outcome. `OUTCOMES` are those that any run must reach.

import assert from "node:assert/strict";
import { UsageError } from "../../src/runtime/errors.ts";

export const TARGETS = [
  "scanner",
  "zstd",
  "xz",
  "parquet",
  "templates",
  "dates",
  "catalog",
  "search",
  "words",
  "names",
  "index",
];

export function loadTarget(name) {
  assert.ok(TARGETS.includes(name), `the targets are ${TARGETS.join(", ")}`);
  return import(`./targets/${name}.ts`);
}

/** Undefined for a UsageError. Any other exception is a failure. */
export function unlessRefused(parse) {
  try {
    return parse();
  } catch (error) {
    if (error instanceof UsageError) return undefined;
    throw error;
  }
}
