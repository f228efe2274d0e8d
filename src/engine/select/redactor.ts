// Takes what has been forgotten out of the records that stay. Few rows hold any, so a fast search picks those first.

import { type Column, columnOf, hasValues, readValues, rewriteMarked } from "../../records/batch.ts";
import type { Removals } from "../../records/removals.ts";
import { allocateZeroed } from "../../runtime/kernel.ts";
import { originOfQuote } from "../context/joins.ts";
import { Forgotten } from "./forgotten.ts";
import { KeptRecords, type Rewriter } from "./kept-records.ts";
import { keywordMarker } from "./keywords.ts";
import type { Marker } from "./markers.ts";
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

  /** A dataset may have been written with context, before the record that gave it was forgotten. */
  #withoutForgottenContext(column: Column, kept: KeptRecords): Column {
    const origin = originOfQuote(column.name);
    if (!origin) return column;
    const ids = readValues(kept.original(origin.id), kept.rows);
    const authors = readValues(kept.original(origin.author), kept.rows);
    const isGone = (row: number): boolean =>
      this.#forgotten.isName(authors[row]) || this.#forgotten.isFullname(String(ids[row]));
    const texts = readValues(column, kept.rows);
    if (!texts.some((text, row) => text !== null && isGone(row))) return column;
    return columnOf(column.name, "text", texts.map((text, row) => isGone(row) ? null : text));
  }

  rewrite(given: Column, kept: KeptRecords): Column {
    const { rows } = kept;
    const column = hasValues(given, rows) ? this.#withoutForgottenContext(given, kept) : given;
    const marks = this.#markSuspects ? allocateZeroed(rows) : column.valid;
    this.#markSuspects?.(column, rows, marks);
    return rewriteMarked(column, rows, marks, (text) => renameInCell(column.name, text, this.#forgotten));
  }
}
