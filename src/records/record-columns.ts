// Arctic's columns, made from what a format holds. Dumps and Parquet both come through here, so that a derived column
// or an id is the same from either.

import { copyIn, kernel } from "../runtime/kernel.ts";
import { allocateColumn, type Column, columnOf, hasValues, nullColumn, readValues, type Value } from "./batch.ts";
import type { DictionaryView, Rows, StoredColumns } from "./column-source.ts";
import { convertValue } from "./convert-value.ts";
import { bareId } from "./ids.ts";
import { memberColumn } from "./nested-fields.ts";
import { type Field, fieldNamed, outerFieldOf, type RecordType, THREAD_FIELD } from "./schema.ts";
import { usualLinkId, usualName, usualParentId } from "./usual-spellings.ts";

/** The values that folders such as `subreddit=pics` give to every record in them. */
export type Partition = Record<string, string>;

/** What `countUnusual` in kernel/spellings.ts looks for. */
const [PREFIXED, UNPREFIXED, SLASHED] = [0, 1, 2];
const UNUSUAL_SPELLINGS = new Map([
  ["id", PREFIXED],
  ["link_id", UNPREFIXED],
  ["parent_id", UNPREFIXED],
  ["author", SLASHED],
  ["subreddit", SLASHED],
]);

function hasUnusualSpelling({ name, valid, offsets, data }: Column, rows: number): boolean {
  const sought = UNUSUAL_SPELLINGS.get(name);
  return sought !== undefined && kernel.countUnusual(sought, valid, offsets, data, rows) > 0;
}

export function lengthsOf(name: string, text: Column, rows: number): Column {
  const lengths = allocateColumn(name, "int32", rows);
  kernel.textLengths(text.offsets, text.data, rows, lengths.data);
  return { ...lengths, valid: text.valid };
}

export class RecordColumns {
  readonly type: RecordType;
  readonly rows: number;
  /** One column is often asked for twice: a rule tests it, or another is made from it. */
  readonly #made = new Map<string, { chosen?: Rows; column: Column }>();

  constructor(readonly stored: StoredColumns, readonly partition: Partition = {}) {
    this.type = stored.type;
    this.rows = stored.rows;
  }

  /** Whether it has the column ready, in its final form. */
  holds(_name: string): boolean {
    return false;
  }

  /** A column in the heap, of the chosen rows or of all. */
  column(name: string, chosen?: Rows): Column {
    const made = this.#made.get(name);
    if (made && made.chosen === chosen) return made.column;
    const column = this.#make(fieldNamed(name), chosen);
    this.#made.set(name, { chosen, column });
    return column;
  }

  /** Undefined unless the stored dictionary holds exactly the values that `column` gives. */
  dictionary(name: string): DictionaryView | undefined {
    const field = fieldNamed(name);
    if (field.type !== "text" || field.derivation || Object.hasOwn(this.partition, name)) return undefined;
    const dictionary = this.stored.dictionary?.(field);
    return dictionary && !hasUnusualSpelling(dictionary.values, dictionary.size) ? dictionary : undefined;
  }

  #count(chosen?: Rows): number {
    return chosen?.length ?? this.rows;
  }

  #texts(name: string, chosen?: Rows): (string | null)[] {
    return readValues(this.column(name, chosen), this.#count(chosen)) as (string | null)[];
  }

  #make(field: Field, chosen?: Rows): Column {
    const rows = this.#count(chosen);
    if (field.derivation === "length") return lengthsOf(field.name, this.column(field.key, chosen), rows);
    if (field.derivation === "milliseconds") {
      const seconds = this.column(field.key, chosen);
      const times = allocateColumn(field.name, field.type, rows);
      kernel.secondsToMilliseconds(seconds.valid, seconds.data, rows, times.valid, times.data);
      return times;
    }
    const stored = this.stored.column(field, chosen) ?? nullColumn(field.name, field.type, rows);
    const column = this.#withPartition(field, stored, rows);
    const outer = outerFieldOf(field.name);
    if (outer && !hasValues(column, rows)) return memberColumn(field.name, this.column(outer, chosen), rows);
    if (field.derivation === "permalink") return this.#completePermalinks(column, chosen);
    return hasUnusualSpelling(column, rows) ? this.#respell(column, chosen) : column;
  }

  #withPartition(field: Field, column: Column, rows: number): Column {
    if (!Object.hasOwn(this.partition, field.name)) return column;
    if (hasValues(column, rows)) return column;
    const value = convertValue(this.partition[field.name], field) ?? null;
    return columnOf(field.name, field.type, new Array<Value>(rows).fill(value));
  }

  #respell(column: Column, chosen?: Rows): Column {
    const { name } = column;
    const linkIds = name === "parent_id" ? this.#texts("link_id", chosen) : [];
    const respell = (text: string, row: number): string => {
      if (name === "id") return bareId(text);
      if (name === "link_id") return usualLinkId(text);
      return name === "parent_id" ? usualParentId(text, linkIds[row]) : usualName(text, name === "subreddit");
    };
    const texts = readValues(column, this.#count(chosen));
    return columnOf(name, "text", texts.map((text, row) => text && respell(String(text), row)));
  }

  /** Fills the gaps from the ids, in a form that Reddit redirects. */
  #completePermalinks(stored: Column, chosen?: Rows): Column {
    const rows = this.#count(chosen);
    const parts = ["id", "subreddit", THREAD_FIELD[this.type]].map((name) => this.column(name, chosen));
    const columns = copyIn(Uint32Array.from([stored, ...parts].flatMap(({ offsets, data }) => [offsets, data])));
    const links = allocateColumn(stored.name, "text", rows);
    links.data = kernel.completePermalinks(columns, rows, Number(this.type === "comments"), links.valid, links.offsets);
    return links;
  }
}
