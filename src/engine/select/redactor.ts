// Takes what has been forgotten out of the records that stay. Few rows hold any, so a fast search picks those first.

import { type Column, columnOf, readValues, takeRows } from "../../records/batch.ts";
import type { Removals } from "../../records/removals.ts";
import { allocateZeroed, heapWords, kernel } from "../../runtime/kernel.ts";
import { Forgotten } from "./forgotten.ts";
import { keywordMarker } from "./keywords.ts";
import type { Marker } from "./markers.ts";
import type { KeptRecords, Rewriter } from "./selector.ts";
import { renameInCell } from "./user-names.ts";

/** Past this many, the search's table is too large, and every row is looked at. */
const MAX_NEEDLES = 50_000;
const MAX_NEEDLE_LENGTH = 12;

/** The part of a name that no escape and no slug changes. */
function needleOf(name: string): string {
  const longest = name.split(/[^a-z\d]+/).reduce((longest, part) => part.length > longest.length ? part : longest);
  return (longest || name[0]).slice(0, MAX_NEEDLE_LENGTH);
}

export class Redactor implements Rewriter {
  readonly #forgotten: Forgotten;
  readonly #markSuspects?: Marker;

  /** It keeps a table in the heap, so make it outside any scratch. */
  constructor(removals: Removals) {
    this.#forgotten = new Forgotten(removals);
    const needles = [...removals.authors, ...removals.ids.comments, ...removals.ids.submissions].map(needleOf);
    if (needles.length <= MAX_NEEDLES) this.#markSuspects = keywordMarker(needles);
  }

  rewrite(column: Column, { rows }: KeptRecords): Column {
    const marks = this.#markSuspects ? allocateZeroed(rows) : column.valid;
    this.#markSuspects?.(column, rows, marks);
    const listed = kernel.allocate(rows * 4);
    const count = kernel.listMarked(marks, rows, 1, 0, listed);
    const suspects = readValues(takeRows(column, listed, count), count) as string[];
    const redacted = suspects.map((text) => renameInCell(column.name, text, this.#forgotten));
    if (redacted.every((text, place) => text === suspects[place])) return column;

    const texts = readValues(column, rows);
    heapWords(listed, count).forEach((row, place) => texts[row] = redacted[place]);
    return columnOf(column.name, "text", texts);
  }
}
