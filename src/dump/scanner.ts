// The host's side of kernel/scan.ts: sorts a block's lines into records and refusals, and builds columns on demand.

import { allocateColumn, type Column, columnOf, readValues } from "../records/batch.ts";
import { type ColumnSource, completePermalinks, type Rows } from "../records/column-source.ts";
import type { Field, RecordType } from "../records/schema.ts";
import { copyIn, heapBytes, heapWords, kernel } from "../runtime/kernel.ts";

/** By the kernel's verdict number. */
export const REFUSALS = ["", "not valid JSON", "not a JSON object", "no id", "nested deeper than 512 levels"];
/** A refusal is four words: verdict, line index, and start and end in the block. */
export const REFUSAL_WORDS = 4;

const HEADER_WORDS = 4;
const LINE_SPAN = 8;
const TEXT_MODES: Record<string, number> = { anyValue: 1, line: 2 };

/** The id comes first for the kernel. The others tell the two types apart, or make a missing permalink. */
const ALWAYS_WANTED = ["id", "title", "body", "parent_id", "link_id", "subreddit"];
const [TITLE, BODY, PARENT_ID] = ["title", "body", "parent_id"].map((key) =>
  HEADER_WORDS + 2 * ALWAYS_WANTED.indexOf(key)
);

export class ScannedBlock implements ColumnSource {
  readonly rows: number;
  readonly lineCount: number;
  readonly refusals: Uint32Array<ArrayBuffer>;
  /** The index of the first line that holds a record of the other type. */
  readonly foreignLine?: number;
  readonly #keys: string[];
  readonly #entries: Uint32Array;

  /** Only the columns in `fields` can be asked for later. */
  constructor(lines: Uint8Array, readonly type: RecordType, fields: Field[]) {
    this.#keys = [...new Set([...ALWAYS_WANTED, ...fields.map((field) => field.key)])];
    const keys = columnOf("", "text", this.#keys);
    kernel.wantKeys(keys.offsets, keys.data, this.#keys.length);
    const start = copyIn(lines);
    const table = kernel.heapTop();
    this.lineCount = kernel.scanLines(start, start + lines.length);

    const words = heapWords(table, (kernel.heapTop() - table) / 4);
    const entryWords = HEADER_WORDS + Math.ceil(this.#keys.length / 2) * 4;
    const entries = new Uint32Array(this.lineCount);
    const refusals: number[] = [];
    let rows = 0;
    for (let at = 0; at < words.length; at += words[at] ? HEADER_WORDS : entryWords) {
      if (words[at]) {
        refusals.push(words[at], words[at + 1], words[at + 2] - start, words[at + 3] - start);
        continue;
      }
      entries[rows++] = table + at * 4;
      const isComment = words[at + BODY] !== 0 || words[at + PARENT_ID] !== 0;
      const isSubmission = words[at + TITLE] !== 0;
      if (isComment !== isSubmission && isComment !== (type === "comments")) this.foreignLine ??= words[at + 1];
    }
    this.rows = rows;
    this.#entries = entries.subarray(0, rows);
    this.refusals = Uint32Array.from(refusals);
  }

  column(field: Field, chosen?: Rows): Column {
    const rows = chosen?.length ?? this.rows;
    const entries = copyIn(chosen?.map((row) => this.#entries[row]) ?? this.#entries);
    const span = field.derivation === "line" ? LINE_SPAN : (HEADER_WORDS + 2 * this.#keys.indexOf(field.key)) * 4;
    const text = (): Column => {
      const column = allocateColumn(field.name, "text", rows);
      const mode = TEXT_MODES[field.derivation ?? ""] ?? 0;
      return { ...column, data: kernel.scannedText(entries, rows, span, mode, column.valid, column.offsets) };
    };

    if (field.type === "text") {
      return field.derivation === "permalink" ? completePermalinks(text(), this, chosen) : text();
    }
    if (field.type === "double") return columnOf(field.name, "double", readValues(text(), rows).map(parseDouble));
    const column = allocateColumn(field.name, field.type, rows);
    if (field.derivation === "length") {
      const { valid, offsets, data } = text();
      kernel.textLengths(offsets, data, rows, column.data);
      heapBytes(column.valid, rows).set(heapBytes(valid, rows));
      kernel.rewind(valid);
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
