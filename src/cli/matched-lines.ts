// Finds again, in the few rows that a terminal shows, what the selection matched.

import type { TextRules } from "../engine/select/selection.ts";
import { Terms } from "../engine/select/terms.ts";
import { type Hit, markHits } from "../formats/text/excerpts.ts";
import type { MarkedLines } from "../formats/text/table.ts";
import { asHelper } from "../records/batch-records.ts";
import { type Column, columnNamed, readValues } from "../records/batch.ts";
import { TEXT_FIELDS } from "../records/schema.ts";

const SEARCHED = ["text", ...Object.values(TEXT_FIELDS).flat()];
/** A column of a terminal shows at most so many code units. */
const UNITS_A_COLUMN = 4;

export function matchedLines(rules: TextRules, width: number): MarkedLines {
  const terms = new Terms(rules);
  const linesOf = (column: Column | undefined, rows: number): (string | undefined)[] => {
    if (!column) return [];
    const hits = new Map<number, Hit[]>();
    terms.forEachHit(column, rows, (row, _place, start, end) => hits.getOrInsert(row, []).push([start, end]));
    return readValues(column, rows).map((text, row) =>
      hits.has(row) ? markHits(String(text), hits.get(row)!, width * UNITS_A_COLUMN) : undefined
    );
  };
  return (table, field) => {
    if (!SEARCHED.includes(field)) return undefined;
    const lines = linesOf(columnNamed(table, field), table.rows);
    // A submission's `text` is its title, and the match may be below that.
    const below = field === "text" ? linesOf(columnNamed(table, asHelper("selftext")), table.rows) : [];
    return lines.map((line, row) => line ?? below[row]);
  };
}
