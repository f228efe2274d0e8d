// Aligned columns. The widths come from the rows seen so far, so a long result still streams.

import { Buffer } from "node:buffer";
import { styleText } from "node:util";
import truncate from "cli-truncate";
import prettyBytes from "pretty-bytes";
import stringWidth from "string-width";
import { columnNamed, columnOf, type ColumnType, type Table } from "../../records/batch.ts";
import { withScratch } from "../../runtime/kernel.ts";
import { alignRows, type Cells, cellsOfColumn, type ColumnLayout, GAP, widthOf } from "./aligned-rows.ts";
import { excerptOf, hasHits, highlighted } from "./excerpts.ts";
import { PROSE } from "./layout.ts";
import { cellTexts } from "./render.ts";
import { safeLine } from "./safe-text.ts";

const ROWS_TO_MEASURE = 200;
const MIN_TEXT_WIDTH = 8;
const DATE_WIDTH = "2024-01-31".length;
/** Prose gets this many times the room of other text. */
const PROSE_WEIGHT = 3;

export interface TableStyle {
  header: boolean;
  color: boolean;
  /** The terminal's width. Without one, nothing is cut or rounded. */
  width?: number;
}

/** For a field that is searched: the lines of the rows that matched, with their hits marked. */
export type MarkedLines = (table: Table, field: string) => (string | undefined)[] | undefined;

const lineWidth = (widths: number[]): number => widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length);

/** To three digits, but never into the whole number. */
function rounded(text: string): string {
  const number = Number(text);
  return text && String(Math.abs(number) >= 100 ? Math.round(number) : Number(number.toPrecision(3)));
}

function shorten(cell: string, type: ColumnType | undefined, width: number): string {
  if (type === "text") return truncate(cell, width);
  if (type === "timestamp") return cell.slice(0, DATE_WIDTH);
  return cell;
}

export class TableWriter {
  #pending: string[][] = [];
  /** What each column would need to show the measured rows whole. */
  #natural: number[];
  #widths?: number[];
  #measured = 0;
  readonly #types: (ColumnType | undefined)[] = [];

  constructor(readonly fields: string[], readonly style: TableStyle, readonly markedLines?: MarkedLines) {
    this.#natural = fields.map((name) => style.header ? widthOf(name) : 0);
  }

  /** Returns the lines that are ready. */
  add(table: Table): Uint8Array<ArrayBuffer> {
    const { rows } = table;
    // Once its widths are settled, a table that is not cut needs no string for a cell.
    if (this.#widths && !this.style.width) {
      const cells = this.fields.map((name, index) => {
        const column = columnNamed(table, name);
        this.#types[index] ??= column?.type;
        return cellsOfColumn(column, rows);
      });
      return alignRows(cells, this.#layouts(this.#widths), rows);
    }
    this.#addPending(table);
    return new TextEncoder().encode(this.#measured >= ROWS_TO_MEASURE ? this.flush() : "");
  }

  #addPending(table: Table): void {
    const { rows } = table;
    const { width } = this.style;
    const cells = this.fields.map((name, index) => {
      const column = columnNamed(table, name);
      this.#types[index] ??= column?.type;
      const texts = cellTexts(column, rows);
      if (width && this.#isNumber(index) && /(^|_)bytes$/.test(name)) {
        return texts.map((text) => text && prettyBytes(Number(text)));
      }
      if (width && name.endsWith("per_million")) return texts.map(rounded);
      if (column?.type !== "text" && column?.type !== "json") return texts;
      const marked = this.markedLines?.(table, name);
      // A terminal column shows at most a few code units, so text past that need not be cleaned or measured.
      // The first row stays whole, since it is not cut if it is the only one.
      const isWhole = (row: number): boolean => !width || this.#measured + row === 0;
      return texts.map((text, row) =>
        marked?.[row] ?? safeLine(isWhole(row) ? text : text.slice(0, width! * 4).toWellFormed())
      );
    });
    for (let row = 0; row < rows; row++) {
      const texts = cells.map((column) => column[row]);
      this.#pending.push(texts);
      if (this.#measured++ < ROWS_TO_MEASURE) {
        this.#natural = this.#natural.map((width, index) => Math.max(width, widthOf(texts[index])));
      }
    }
  }

  finish(): string {
    const { width, header } = this.style;
    const isLone = !this.#widths && this.#pending.length === 1;
    const isTooWide = width && lineWidth(this.#natural) > width;
    return isLone && header && isTooWide ? this.#oneRecord() : this.flush();
  }

  /** A lone row that is too wide reads better downwards. */
  #oneRecord(): string {
    const nameWidth = Math.max(...this.fields.map(widthOf));
    return this.fields.map((name, index) =>
      `${this.#bold(safeLine(name).padEnd(nameWidth))}${GAP}${highlighted(this.#pending[0][index], this.style.color)}`
        .trimEnd() + "\n"
    ).join("");
  }

  #isNumber(index: number): boolean {
    const type = this.#types[index];
    return type === "int64" || type === "int32" || type === "double";
  }

  #bold(text: string): string {
    return this.style.color ? styleText("bold", text, { validateStream: false }) : text;
  }

  /**
   * Where the line is too long, a path at its end moves to a line of its own, since half a path is of no use. Then
   * times lose their hours, and then the widest text gives way. Numbers are never cut.
   */
  #fittedWidths(): number[] {
    const widths = [...this.#natural];
    const overflows = (): boolean => lineWidth(widths) > (this.style.width ?? Infinity);
    if (overflows() && this.fields.at(-1) === "path") widths.pop();
    if (overflows()) {
      this.#types.forEach((type, index) => {
        if (type === "timestamp") widths[index] = Math.max(DATE_WIDTH, this.fields[index].length);
      });
    }
    while (overflows()) {
      const weighted = widths.map((width, index) => this.#weightedWidth(width, index));
      const max = Math.max(...weighted);
      if (max === 0) break;
      widths[weighted.indexOf(max)]--;
    }
    return widths;
  }

  /** 0 for a column that cannot be narrowed. */
  #weightedWidth(width: number, index: number): number {
    const canNarrow = this.#types[index] === "text" && width > MIN_TEXT_WIDTH;
    if (!canNarrow) return 0;
    return PROSE.test(this.fields[index]) ? width / PROSE_WEIGHT : width;
  }

  #layouts(widths: number[]): ColumnLayout[] {
    return widths.map((width, index) => ({ width, isRightAligned: this.#isNumber(index) }));
  }

  /** Highlighted, and cut to a terminal's column. */
  #shown(cell: string, index: number, width: number): { text: string; width: number } {
    const isMarked = this.markedLines && hasHits(cell);
    const whole = isMarked ? highlighted(excerptOf(cell, width), this.style.color) : cell;
    const measure = isMarked ? stringWidth : widthOf;
    const text = this.style.width && measure(whole) > width ? shorten(whole, this.#types[index], width) : whole;
    return { text, width: measure(text) };
  }

  #lines(rows: string[][], widths: number[]): string[] {
    return withScratch(() => {
      const columns = widths.map((width, index): Cells => {
        const shown = rows.map((row) => this.#shown(row[index], index, width));
        const texts = columnOf("", "text", shown.map(({ text }) => text));
        return { texts, widths: Uint32Array.from(shown, ({ width }) => width) };
      });
      const lines = alignRows(columns, this.#layouts(widths), rows.length);
      return Buffer.from(lines.buffer, 0, lines.length).toString().split("\n");
    });
  }

  /** The next lines get a header of their own. */
  restart(): void {
    this.#widths = [];
  }

  /** The lines that are waiting, under a new header if the columns have moved. */
  flush(): string {
    if (this.#pending.length === 0) return "";
    const widths = this.#fittedWidths();
    const needsHeader = this.style.header && String(widths) !== String(this.#widths);
    this.#widths = widths;
    const rows = this.#pending.splice(0);
    const [header, ...lines] = this.#lines([this.fields.map(safeLine), ...rows], widths);
    const withPaths = rows.map((row, place) =>
      [lines[place], ...row.slice(widths.length).filter(Boolean)].join(`\n${GAP}`) + "\n"
    );
    return (needsHeader ? `${this.#bold(header)}\n` : "") + withPaths.join("");
  }
}
