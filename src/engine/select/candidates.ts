import type { Column } from "../../records/batch.ts";
import { allocateZeroed, copyIn, kernel } from "../../runtime/kernel.ts";

/** Each literal is a pass over the text. Past this many, the passes cost more than they save. */
const MAX_LITERALS = 8;
const MIN_LENGTH = 3;
/** Within what the kernel may read past the end of a column. */
const MAX_LENGTH = 32;

/**
 * A fast prefilter for a slow search. Each of the `alternatives` lists ASCII literals that any match of it contains.
 * The result gives the address of a byte for each row, 0 where there can be no match.
 */
export function candidateFinder(alternatives: string[][]): (column: Column, rows: number) => number {
  const longestOf = (texts: string[]): string => texts.reduce((a, b) => b.length > a.length ? b : a);
  const literals = [...new Set(alternatives.map((texts) => longestOf(texts).slice(0, MAX_LENGTH)))];
  const isWorthIt = literals.length <= MAX_LITERALS && literals.every(({ length }) => length >= MIN_LENGTH);
  // Without a prefilter, every row that is not null is a candidate.
  if (!isWorthIt) return ({ valid }) => valid;
  return ({ offsets, data }, rows) => {
    const marks = allocateZeroed(rows);
    for (const literal of literals) {
      kernel.markCandidates(copyIn(new TextEncoder().encode(literal)), literal.length, offsets, data, rows, marks);
    }
    return marks;
  };
}
