import { Buffer } from "node:buffer";
import type { Column } from "../../records/batch.ts";
import { messageOf, UsageError } from "../../runtime/errors.ts";
import { heap, heapBytes, heapWords } from "../../runtime/kernel.ts";
import { candidateFinder } from "./candidates.ts";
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

const TOKEN = /\\(?:[pPu]\{[^}]*\}|k<[^>]*>|x..|u....|c.|\d+|.)|\[(?:\\.|[^\]\\])*\]|\{[\d,]+\}|./gsu;

/** For each alternative, runs of plain letters that every match of it holds. */
function requiredTexts({ source }: RegExp): string[][] {
  const alternatives = [[""]];
  let depth = 0;
  for (const [token] of source.matchAll(TOKEN)) {
    const runs = alternatives.at(-1)!;
    depth += Number(token === "(") - Number(token === ")");
    if (depth === 0 && token === "|") alternatives.push([""]);
    else if (depth === 0 && /^[\w ]$/.test(token)) runs[runs.length - 1] += token;
    // A letter that may be left out is not required.
    else runs.push(runs.pop()!.slice(0, /^[?*{]/.test(token) ? -1 : undefined), "");
  }
  return alternatives;
}

export function patternMarker(patterns: string[]): (column: Column, rows: number, marks: number) => void {
  const expressions = patterns.map(compilePattern);
  const matches = (text: string): boolean => expressions.some((expression) => expression.test(text));
  const candidates = candidateFinder(expressions.flatMap(requiredTexts));
  return (column, rows, marksAt) => {
    const tested = heapBytes(candidates(column, rows), rows);
    const [marks, offsets] = [heapBytes(marksAt, rows), heapWords(column.offsets, rows + 1)];
    const bytes = Buffer.from(heap(), column.data, offsets[rows]);
    for (let row = 0; row < rows; row++) {
      if (!tested[row]) continue;
      const text = bytes.toString("utf8", offsets[row], offsets[row + 1]);
      if (matches(text) || text.includes("&") && matches(withoutEntities(text))) marks[row] = 1;
    }
  };
}
