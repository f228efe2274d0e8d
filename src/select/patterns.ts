import { Buffer } from "node:buffer";
import { type Column, SLOT_BYTES } from "../records/batch.ts";
import { messageOf, UsageError } from "../runtime/errors.ts";
import { heap, heapBytes, heapWords, kernel } from "../runtime/kernel.ts";
import { withoutEntities } from "./entities.ts";

/** JavaScript's syntax, with what Python and Go users also write: `(?i)` in front, `(?P<name>`, and `\-` or `\'`. */
export function compilePattern(pattern: string): RegExp {
  const [, flags = "", rest] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern)!;
  const source = rest.replace(
    /\\([ -~])|\(\?P</g,
    (whole, escaped?: string) =>
      escaped === undefined ? "(?<" : /[a-z\d]/i.test(escaped) ? whole : `\\x${escaped.charCodeAt(0).toString(16)}`,
  );
  try {
    return new RegExp(source, `${flags}u`);
  } catch (error) {
    throw new UsageError(`--regex: ${messageOf(error)}`);
  }
}

export function patternMarker(patterns: string[]): (column: Column, rows: number, marks: number) => void {
  const expressions = patterns.map(compilePattern);
  const matches = (text: string): boolean => expressions.some((expression) => expression.test(text));
  return (column, rows, marksAt) => {
    const lengthsAt = kernel.allocate(rows * SLOT_BYTES);
    kernel.textLengths(column.offsets, column.data, rows, lengthsAt);
    const [valid, marks] = [heapBytes(column.valid, rows), heapBytes(marksAt, rows)];
    const [offsets, lengths] = [heapWords(column.offsets, rows + 1), heapWords(lengthsAt, rows * 2)];
    const bytes = Buffer.from(heap(), column.data, offsets[rows]);
    // Most rows are ASCII, and a slice of one long string is far cheaper than decoding each.
    const ascii = bytes.toString("latin1");
    for (let row = 0; row < rows; row++) {
      if (!valid[row]) continue;
      const [start, end] = [offsets[row], offsets[row + 1]];
      const text = lengths[row * 2] === end - start ? ascii.slice(start, end) : bytes.toString("utf8", start, end);
      if (matches(text) || text.includes("&") && matches(withoutEntities(text))) marks[row] = 1;
    }
  };
}
