// The host's side of kernel/scan.ts: sorts a block's lines into records and refusals, and builds columns on demand.

import { allocateColumn, type Column, columnOf, setValue } from "../../records/batch.ts";
import type { Rows, StoredColumns } from "../../records/column-source.ts";
import { convertValue, describeMisfit, type SourceValue } from "../../records/convert-value.ts";
import type { Field, RecordType } from "../../records/schema.ts";
import { copyIn, heapBytes, heapWords, kernel } from "../../runtime/kernel.ts";

/** By the kernel's verdict number. */
export const REFUSALS = ["", "not valid JSON", "not a JSON object", "no id", "nested deeper than 512 levels"];
/** A refusal is four words: verdict, line index, and start and end in the block. */
export const REFUSAL_WORDS = 4;

const HEADER_WORDS = 4;
const LINE_INDEX_WORD = 1;
const LINE_SPAN = 8;

// The modes and the states of kernel/scanned-columns.ts.
const [SCALARS, ANY_VALUE, VERBATIM] = [0, 1, 2];
const [COUNT, TIME, EDIT_TIME] = [0, 1, 2];
const [NULL, PRESENT, UNUSUAL, ILL_FORMED] = [0, 1, 2, 3];

/** The kernel knows these by their places. */
const LEADING_KEYS = ["id", "title", "body", "parent_id"];

const utf8 = new TextDecoder();

/** Values that could not be read as their column's type. */
export interface Misfits {
  /** How many lines have one. */
  lines: number;
  firstLine: number;
  firstReason: string;
}

export interface ScanOptions {
  type: RecordType;
  /** The type of a record whose keys do not tell. */
  presumedType: RecordType;
  /** Any other column is null. */
  fields: Field[];
}

/** A number stays text, which keeps all its digits. */
function parseValue(json: string): SourceValue {
  if (/^(NaN|-?Infinity)$/.test(json)) return null;
  if (/^[[{]/.test(json)) return {};
  return /^["tfn]/.test(json) ? JSON.parse(json) : json;
}

export class ScannedBlock implements StoredColumns {
  readonly type: RecordType;
  readonly rows: number;
  readonly lineCount: number;
  readonly refusals: Uint32Array<ArrayBuffer>;
  /** The records of the other type, which are no rows here. */
  readonly others?: { records: number; firstLine: number };
  readonly #keys: string[];
  readonly #entries: number;
  /** By line index. */
  readonly #misfits = new Map<number, string>();

  constructor(lines: Uint8Array, { type, presumedType, fields }: ScanOptions) {
    this.type = type;
    const sourceKeys = fields.flatMap(({ key, fallbackKey }) => fallbackKey ? [key, fallbackKey] : [key]);
    this.#keys = [...new Set([...LEADING_KEYS, ...sourceKeys])];
    const keys = columnOf("", "text", this.#keys);
    kernel.wantKeys(keys.offsets, keys.data, this.#keys.length);
    const start = copyIn(lines);
    const table = kernel.heapTop();
    this.lineCount = kernel.scanLines(start, start + lines.length);

    const end = kernel.heapTop();
    this.#entries = kernel.allocate(this.lineCount * 4);
    const refusals = kernel.allocate(this.lineCount * REFUSAL_WORDS * 4);
    const counts = kernel.allocate(4 * 4);
    const isComments = (type: RecordType): number => Number(type === "comments");
    kernel.sortEntries(table, end, isComments(type), isComments(presumedType), this.#entries, refusals, counts);
    const [rows, refused, others, firstOther] = heapWords(counts, 4);
    this.rows = rows;
    this.others = others ? { records: others, firstLine: firstOther } : undefined;
    const isAddress = (word: number): boolean => word % REFUSAL_WORDS >= 2;
    this.refusals = heapWords(refusals, refused * REFUSAL_WORDS).map((word, at) => isAddress(at) ? word - start : word);
  }

  /** Among the values that have been asked for so far. */
  get misfits(): Misfits | undefined {
    if (this.#misfits.size === 0) return undefined;
    const firstLine = this.#misfits.keys().reduce((first, line) => Math.min(first, line));
    return { lines: this.#misfits.size, firstLine, firstReason: this.#misfits.get(firstLine)! };
  }

  #spanOf(key: string): number {
    return (HEADER_WORDS + 2 * this.#keys.indexOf(key)) * 4;
  }

  column(field: Field, chosen?: Rows): Column | undefined {
    if (!this.#keys.includes(field.key)) return undefined;
    const { name, type, meaning, fallbackKey } = field;
    const rows = chosen?.length ?? this.rows;
    const all = heapWords(this.#entries, this.rows);
    const entries = chosen ? copyIn(chosen.map((row) => all[row])) : this.#entries;
    const isLine = field.derivation === "line";
    const span = isLine ? LINE_SPAN : this.#spanOf(field.key);
    if (fallbackKey) kernel.fallBack(entries, rows, span, this.#spanOf(fallbackKey));

    const column = allocateColumn(name, type, rows);
    if (type === "text") {
      const mode = isLine ? VERBATIM : meaning === "anyValue" ? ANY_VALUE : SCALARS;
      column.data = kernel.scannedText(entries, rows, span, mode, column.valid, column.offsets);
    } else if (type === "boolean") {
      kernel.scannedBooleans(entries, rows, span, Number(meaning === "editFlag"), column.valid, column.data);
    } else if (type === "double") {
      heapBytes(column.valid, rows).fill(UNUSUAL);
    } else {
      const mode = meaning === "time" ? TIME : meaning === "editTime" ? EDIT_TIME : COUNT;
      kernel.scannedIntegers(entries, rows, span, mode, column.valid, column.data);
    }
    this.#convertUnusual(field, column, heapWords(entries, rows), span);
    return column;
  }

  /** Settles the rows that the kernel left open. Nothing here allocates, so the views stay good. */
  #convertUnusual(field: Field, column: Column, entries: Uint32Array, span: number): void {
    const states = heapBytes(column.valid, entries.length);
    const rowsIn = function* (state: number): Generator<number> {
      for (let row = states.indexOf(state); row >= 0; row = states.indexOf(state, row + 1)) yield row;
    };
    const noteMisfit = (row: number, reason: string): void => {
      this.#misfits.set(heapWords(entries[row], HEADER_WORDS)[LINE_INDEX_WORD], reason);
    };
    for (const row of rowsIn(ILL_FORMED)) {
      states[row] = PRESENT;
      noteMisfit(row, `${field.name} is not UTF-8 text`);
    }
    for (const row of rowsIn(UNUSUAL)) {
      const [start, end] = heapWords(entries[row] + span, 2);
      const source = start ? parseValue(utf8.decode(heapBytes(start, end - start))) : null;
      const value = convertValue(source, field);
      if (value === undefined) noteMisfit(row, describeMisfit(source, field));
      // Only a nested value is unusual in a text column, and it is null there.
      if (field.type === "text") states[row] = NULL;
      else setValue(column, row, value ?? null);
    }
  }
}
