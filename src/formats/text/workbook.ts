// Rows as an Excel workbook. Every text is a string cell, so none can run as a formula or turn into a number.

import { type CellValue, type ColumnDef, writeXlsxStream } from "hucre/xlsx";
import { columnNamed, type ColumnType, readValues, type Table, type Value } from "../../records/batch.ts";
import { PROSE } from "./layout.ts";

/** Excel's limit, in UTF-16 code units. */
const MAX_CELL_LENGTH = 32_767;
/** A spreadsheet keeps 15 digits of a number. */
const MAX_EXACT = 1e15;
/** The days that it can show. */
const DATES = [Date.UTC(1900, 2), Date.UTC(10_000, 0)];
/**
 * The format reads _x000D_ as a character. The library writes such escapes, and leaves those that a text has already.
 * The start of one is enough, since an escape that follows would close it.
 */
const ESCAPE_LOOKALIKE = /_(?=x[\da-f]{4})/gi;
/** XML forbids these two, and the library escapes only the control characters. */
const NONCHARACTER = /[\ufffe\uffff]/g;
const HALF_A_PAIR = /[\ud800-\udbff]$/;
const PROSE_WIDTH = 60;
const USUAL_WIDTH = 20;

const escapeOf = (character: string): string =>
  `_x${character.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}_`;

function escaped(text: string): string {
  return text.replace(ESCAPE_LOOKALIKE, escapeOf).replace(NONCHARACTER, escapeOf);
}

function columnDefinition(name: string, hasHeader: boolean, type?: ColumnType): ColumnDef {
  const numFmt = type === "timestamp" ? "yyyy-mm-dd hh:mm:ss" : undefined;
  return { header: hasHeader ? name : undefined, width: PROSE.test(name) ? PROSE_WIDTH : USUAL_WIDTH, numFmt };
}

export class WorkbookWriter {
  /** The cells that were longer than a spreadsheet allows. */
  cutCells = 0;
  readonly #channel = new TransformStream<CellValue[][], CellValue[][]>();
  readonly #sender = this.#channel.writable.getWriter();
  #writing?: Promise<void>;

  constructor(
    readonly fields: string[],
    readonly hasHeader: boolean,
    readonly write: (bytes: Uint8Array) => Promise<void>,
  ) {}

  #cellOf(value: Value, type: ColumnType): CellValue {
    if (value === null || typeof value === "boolean") return value;
    if (type === "timestamp" && Number(value) >= DATES[0] && Number(value) < DATES[1]) return new Date(Number(value));
    if (typeof value === "number" && (type === "double" || Math.abs(value) < MAX_EXACT)) return value;
    const text = String(value);
    if (text.length > MAX_CELL_LENGTH) this.cutCells++;
    return escaped(text.slice(0, MAX_CELL_LENGTH).replace(HALF_A_PAIR, ""));
  }

  async #writeAll(types: (ColumnType | undefined)[]): Promise<void> {
    const { readable } = this.#channel;
    const rows = async function* (): AsyncGenerator<CellValue[]> {
      for await (const some of readable) yield* some;
    };
    const { fields, hasHeader } = this;
    const columns = fields.map((name, place) => columnDefinition(name, hasHeader, types[place]));
    const options = {
      name: "arctic",
      columns,
      repeatHeaders: hasHeader,
      freezePane: hasHeader ? { rows: 1 } : undefined,
    };
    for await (const bytes of writeXlsxStream(rows(), options)) await this.write(bytes);
  }

  /** It has read the table by the time that it returns. */
  add(table: Table): Promise<unknown> {
    const columns = this.fields.map((name) => columnNamed(table, name));
    const cells = columns.map((column) =>
      column && readValues(column, table.rows).map((value) => this.#cellOf(value, column.type))
    );
    this.#writing ??= this.#writeAll(columns.map((column) => column?.type));
    const rows = Array.from({ length: table.rows }, (_, row) => cells.map((ofColumn) => ofColumn?.[row] ?? null));
    return Promise.race([this.#sender.write(rows), this.#writing]);
  }

  async finish(): Promise<void> {
    await Promise.all([this.#writing ?? this.#writeAll([]), this.#sender.close()]);
  }
}
