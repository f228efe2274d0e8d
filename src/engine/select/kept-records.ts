// The rows that passed a selection, with their text changed as it asks.

import { isHelper, withoutHelperMark } from "../../records/batch-records.ts";
import { type Column, columnOf, hasValues, readValues } from "../../records/batch.ts";
import type { Rows } from "../../records/column-source.ts";
import { derivedColumn, TERM_PLACES, THREAD, timeKeyOf } from "../../records/derived-fields.ts";
import { memberColumn } from "../../records/nested-fields.ts";
import { lengthsOf, RecordColumns } from "../../records/record-columns.ts";
import { fieldNamed, ID_FIELDS, MATCHED, outerFieldOf, type RecordType, TEXT_FIELDS } from "../../records/schema.ts";
import { kernel } from "../../runtime/kernel.ts";
import { lastNotAbove } from "../../runtime/sorted.ts";
import { type TermPairs, Terms } from "./terms.ts";

/** Changes the text of kept records. It gives the very same column back where nothing changes. */
export interface Rewriter {
  rewrite(column: Column, kept: KeptRecords): Column;
}

export interface Matching {
  terms: Terms;
  /** Of the chosen rows, those that the selection had before it was widened. Without it, all. */
  narrow?(records: RecordColumns, chosen: Rows | undefined): Rows;
}

export const ENTITY_DECODER: Rewriter = {
  rewrite(column, { rows }): Column {
    // A whole line stays as its source has it.
    if (column.name === "raw") return column;
    const offsets = kernel.allocate((rows + 1) * 4);
    return { ...column, offsets, data: kernel.decodeEntities(column.offsets, column.data, rows, offsets) };
  },
};

function parseTermPlaces(column: Column, rows: number): TermPairs {
  const lists = readValues(column, rows).map((text) => text === null ? [] : String(text).split(","));
  return {
    rows: Uint32Array.from(lists.flatMap((places, row) => places.map(() => row))),
    places: Uint32Array.from(lists.flat(), Number),
  };
}

export class KeptRecords {
  readonly type: RecordType;
  readonly rows: number;
  /** Whether a column given so far differs from the source's. */
  isRewritten = false;
  /** The rows that passed every rule but those on text. */
  beforeText: KeptRecords = this;
  readonly #rewritten = new Map<string, Column>();

  constructor(
    readonly records: RecordColumns,
    readonly chosen: Rows | undefined,
    readonly rewriters: Rewriter[],
    readonly matching?: Matching,
  ) {
    this.type = records.type;
    this.rows = chosen?.length ?? records.rows;
  }

  /** Some of them, by their places here. */
  only(places: Rows): KeptRecords {
    const { records, chosen, rewriters, matching } = this;
    return new KeptRecords(records, chosen ? places.map((place) => chosen[place]) : places, rewriters, matching);
  }

  /** As the source has it. */
  original(name: string): Column {
    return derivedColumn(this.records, name, this.chosen);
  }

  column(name: string): Column {
    if (isHelper(name)) return { ...this.column(withoutHelperMark(name)), name };
    if (this.records.holds(name) || name === "type" || name === THREAD || timeKeyOf(name)) return this.original(name);
    if (name === TERM_PLACES) return this.#listTerms(name, String, ",");
    if (name === "text") return { ...this.column(TEXT_FIELDS[this.type][0]), name };
    return this.#rewritten.getOrInsertComputed(name, () => this.#make(name));
  }

  #make(name: string): Column {
    if (name === MATCHED && this.matching) {
      return this.#rewrite(this.#listTerms(name, (place) => this.matching!.terms.labels[place], ", "));
    }
    if (this.rewriters.length === 0) return this.original(name);
    const { derivation, key } = fieldNamed(name);
    // A length is counted again, or it would give away the length of a name.
    if (derivation === "length") return lengthsOf(name, this.column(key), this.rows);
    // Only the whole of a nested object tells whether it is a forgotten record.
    const outer = outerFieldOf(name);
    if (outer && hasValues(this.original(outer), this.rows)) return memberColumn(name, this.column(outer), this.rows);
    return this.#rewrite(this.original(name));
  }

  #rewrite(original: Column): Column {
    if (original.type !== "text" || ID_FIELDS.includes(original.name)) return original;
    const column = this.rewriters.reduce((column, rewriter) => rewriter.rewrite(column, this), original);
    this.isRewritten ||= column !== original;
    return column;
  }

  /** The terms that each row matched. The selection must have asked for them. */
  termPairs(): TermPairs {
    if (this.records.holds(TERM_PLACES)) return parseTermPlaces(this.original(TERM_PLACES), this.rows);
    const { terms, narrow } = this.matching!;
    const { records, chosen } = this;
    const matches = narrow?.(records, chosen) ?? chosen;
    const texts = TEXT_FIELDS[this.type].map((field) => records.column(field, matches));
    const pairs = terms.pairs(texts, matches?.length ?? this.rows);
    if (matches === chosen) return pairs;
    const placeOf = (row: number): number => chosen ? lastNotAbove(chosen, matches![row]) : matches![row];
    return { ...pairs, rows: pairs.rows.map(placeOf) };
  }

  #listTerms(name: string, spell: (place: number) => string, divider: string): Column {
    const { rows, places } = this.termPairs();
    const texts = new Array<string | null>(this.rows).fill(null);
    rows.forEach((row, pair) => {
      const term = spell(places[pair]);
      texts[row] = texts[row] === null ? term : texts[row] + divider + term;
    });
    return columnOf(name, "text", texts);
  }
}
