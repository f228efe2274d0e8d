// Tests text against regular expressions, and stops one that would never end.

import { Buffer } from "node:buffer";
import { Script } from "node:vm";
import { UsageError } from "../../runtime/errors.ts";
import { heap, heapBytes, heapWords } from "../../runtime/kernel.ts";
import { candidateFinder } from "./candidates.ts";
import { withoutEntities } from "./html-entities.ts";
import type { Marker } from "./markers.ts";
import { compilePattern, inEveryScript, requiredTexts } from "./pattern-syntax.ts";

/** A search is interrupted this often, to check its progress. */
const TURN_MS = 5000;
/** The longest text that Reddit allows. A search that covers less than this in a turn is stuck. */
const MIN_BYTES_PER_TURN = 40_000;

const TURN_KEY = "arctic.turn";
/** Only a script's timeout can stop a regular expression that is running. */
const takeTurn = new Script(`globalThis[Symbol.for("${TURN_KEY}")]()`);

/** False when the time ran out first. */
function finishesInTime(work: () => void): boolean {
  Reflect.set(globalThis, Symbol.for(TURN_KEY), work);
  try {
    takeTurn.runInThisContext({ timeout: TURN_MS });
    return true;
  } catch (error) {
    if ((error as { code?: string }).code !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
    return false;
  }
}

function tooSlowError(pattern: string, flag: string): UsageError {
  return new UsageError(
    `${flag}: ${pattern} takes too long on some text, and was stopped; ` +
      "a repeat inside a repeat, as in (\\w+\\s?)+, tries every way to split a text",
  );
}

export function patternMarker(patterns: string[], flag = "--regex"): Marker {
  const forAscii = patterns.map((pattern) => compilePattern(pattern, flag));
  const forAnyText = forAscii.map(inEveryScript);
  const candidates = candidateFinder(forAscii.flatMap(requiredTexts));
  let running = 0;
  const matches = (expressions: RegExp[], text: string): boolean =>
    expressions.some((expression, place) => {
      running = place;
      return expression.test(text);
    });

  return (column, rows, marksAt) => {
    const tested = heapBytes(candidates(column, rows), rows);
    const marks = heapBytes(marksAt, rows);
    const offsets = heapWords(column.offsets, rows + 1);
    const bytes = Buffer.from(heap(), column.data, offsets[rows]);
    let row = tested.indexOf(1);
    let searchedBytes = 0;
    const search = (): void => {
      for (; row < rows; row++) {
        if (!tested[row]) continue;
        const text = bytes.toString("utf8", offsets[row], offsets[row + 1]);
        const length = offsets[row + 1] - offsets[row];
        // On ASCII text both sets of expressions match alike, and JavaScript's own classes are much faster.
        const expressions = text.length === length ? forAscii : forAnyText;
        if (matches(expressions, text) || text.includes("&") && matches(expressions, withoutEntities(text))) {
          marks[row] = 1;
        }
        searchedBytes += length;
      }
    };
    while (row >= 0 && !finishesInTime(search)) {
      if (searchedBytes < MIN_BYTES_PER_TURN) throw tooSlowError(patterns[running], flag);
      searchedBytes = 0;
    }
  };
}
