// The host's side of kernel/scan.ts: sorts a block's lines into records and refusals, and builds columns on demand.

import { allocateColumn, type Column, columnOf, readValues } from "../../records/batch.ts";
import { type ColumnSource, completePermalinks, type Rows } from "../../records/column-source.ts";
import type { Field, RecordType } from "../../records/schema.ts";
import { copyIn, heapWords, kernel } from "../../runtime/kernel.ts";

/** By the kernel's verdict number. */
export const REFUSALS = ["", "not valid JSON", "not a JSON object", "no id", "nested deeper than 512 levels"];
/** A refusal is four words: verdict, line index, and start and end in the block. */
export const REFUSAL_WORDS = 4;

const HEADER_WORDS = 4;
const LINE_SPAN = 8;
const TEXT_MODES: Record<string, number> = { anyValue: 1, line: 2 };

/** The kernel knows the first four by their places. The last two make a missing permalink. */
const ALWAYS_WANTED = ["id", "title", "body", "parent_id", "link_id", "subreddit"];

export class ScannedBlock implements ColumnSource {
  readonly rows: number;
  readonly lineCount: number;
  readonly refusals: Uint32Array<ArrayBuffer>;
  /** The index of the first line that holds a record of the other type. */
  readonly foreignLine?: number;
  readonly #keys: string[];
  readonly #entries: number;
  /** A length or a permalink is made from text that is usually a column too. */
  readonly #texts: { span: number; mode: number; chosen?: Rows; column: Column }[] = [];

  /** Only the columns in `fields` can be asked for later. */
  constructor(lines: Uint8Array, readonly type: RecordType, fields: Field[]) {
    this.#keys = [...new Set([...ALWAYS_WANTED, ...fields.map((field) => field.key)])];
    const keys = columnOf("", "text", this.#keys);
    kernel.wantKeys(keys.offsets, keys.data, this.#keys.length);
    const start = copyIn(lines);
    const table = kernel.heapTop();
    this.lineCount = kernel.scanLines(start, start + lines.length);

    const end = kernel.heapTop();
    const [records, refusals, counts] = [this.lineCount, this.lineCount * REFUSAL_WORDS, 3].map((words) =>
      kernel.allocate(words * 4)
    );
    kernel.sortEntries(table, end, Number(type === "comments"), records, refusals, counts);
    const [rows, refused, foreign] = heapWords(counts, 3);
    this.rows = rows;
    this.foreignLine = foreign ? foreign - 1 : undefined;
    this.#entries = records;
    this.refusals = heapWords(refusals, refused * REFUSAL_WORDS).map((word, at) =>
      at % REFUSAL_WORDS < 2 ? word : word - start
    );
  }

  column(field: Field, chosen?: Rows): Column {
    const rows = chosen?.length ?? this.rows;
    const all = heapWords(this.#entries, this.rows);
    const entries = chosen ? copyIn(chosen.map((row) => all[row])) : this.#entries;
    const span = field.derivation === "line" ? LINE_SPAN : (HEADER_WORDS + 2 * this.#keys.indexOf(field.key)) * 4;
    const text = (): Column => {
      const mode = TEXT_MODES[field.derivation ?? ""] ?? 0;
      const made = this.#texts.find((text) => text.span === span && text.mode === mode && text.chosen === chosen);
      if (made) return { ...made.column, name: field.name };
      const column = allocateColumn(field.name, "text", rows);
      column.data = kernel.scannedText(entries, rows, span, mode, column.valid, column.offsets);
      this.#texts.push({ span, mode, chosen, column });
      return column;
    };

    if (field.type === "text") {
      return field.derivation === "permalink" ? completePermalinks(text(), this, chosen) : text();
    }
    if (field.type === "double") return columnOf(field.name, "double", readValues(text(), rows).map(parseDouble));
    const column = allocateColumn(field.name, field.type, rows);
    if (field.derivation === "length") {
      const { valid, offsets, data } = text();
      kernel.textLengths(offsets, data, rows, column.data);
      column.valid = valid;
    } else if (field.type === "boolean") {
      kernel.scannedBooleans(entries, rows, span, Number(field.derivation === "edited"), column.valid, column.data);
    } else {
      kernel.scannedIntegers(entries, rows, span, column.valid, column.data);
      if (field.derivation === "milliseconds") kernel.secondsToMilliseconds(column.valid, column.data, rows);
    }
    return column;
  }
}

function parseDouble(text: unknown): number | null {
  const value = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i.test(String(text)) ? Number(text) : NaN;
  return Number.isFinite(value) ? value : null;
}
