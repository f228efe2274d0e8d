// Walks ids by stretches: rows that follow each other, and whose ids are different ones of one run of 32.

import type { IdKeys } from "../../records/id-set.ts";
import { RUN_BITS, setRunKey } from "./id-runs.ts";

export class Stretches {
  readonly runKey = new Uint32Array(2);
  /** One for each id of the stretch. A row without an id has none. */
  bits = 0;
  start = 0;
  end = 0;

  constructor(readonly keys: IdKeys) {}

  /** Moves to the next stretch, if there is one. */
  advance(): boolean {
    const { keys, end: start } = this;
    const rows = keys.length >>> 1;
    if (start === rows) return false;
    const run = keys[2 * start] >>> RUN_BITS;
    const high = keys[2 * start + 1];
    let bits = 0;
    let end = start;
    for (; end < rows; end++) {
      const low = keys[2 * end];
      if (low >>> RUN_BITS !== run || keys[2 * end + 1] !== high || bits & 1 << low) break;
      bits |= 1 << low;
    }
    setRunKey(this.runKey, keys[2 * start], high);
    // A null has the key 0, the first of the first run.
    this.bits = (run | high) === 0 ? bits & ~1 : bits;
    this.start = start;
    this.end = end;
    return true;
  }
}
