// Aligned columns. The widths come from the first rows, so a long result still streams.

import { styleText } from "node:util";
import truncate from "cli-truncate";
import prettyBytes from "pretty-bytes";
import stringWidth from "string-width";
import type { ColumnType, Table } from "../records/batch.ts";
import { cellTexts } from "./render.ts";
import { safeLine } from "./safe-text.ts";

const ROWS_TO_MEASURE = 200;
const GAP = "  ";
const MIN_TEXT_WIDTH = 8;
const DATE_WIDTH = "2024-01-31".length;
/** These are given three times the room of other text. */
const PROSE = /^(text|body|title|selftext|problem|remedy)$/;

export interface TableStyle {
  header: boolean;
  color: boolean;
  /** The terminal's width. Without one, nothing is cut or rounded. */
  width?: number;
}

/** The widest cell is measured thousands of times faster when it is known to be plain ASCII. */
function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

export class TableWriter {
  #pending: string[][] = [];
  #widths?: number[];
  readonly #types: (ColumnType | undefined)[] = [];

  constructor(readonly fields: string[], readonly style: TableStyle) {}

  /** Returns the lines that are ready. */
  add({ rows, columns }: Table): string {
    const { width } = this.style;
    const cells = this.fields.map((name, index) => {
      const column = columns.find((column) => column.name === name);
      this.#types[index] ??= column?.type;
      const texts = cellTexts(column, rows);
      if (width && this.#isNumber(index) && /(^|_)bytes$/.test(name)) {
        return texts.map((text) => text && prettyBytes(Number(text)));
      }
      // No more than a few code units to a cell can show, so the rest need not be cleaned or measured.
      return texts.map((text) => safeLine(width ? text.slice(0, width * 4).toWellFormed() : text));
    });
    for (let row = 0; row < rows; row++) this.#pending.push(cells.map((column) => column[row]));
    return this.#widths || this.#pending.length >= ROWS_TO_MEASURE ? this.#flush() : "";
  }

  finish(): string {
    if (this.#pending.length === 0) return "";
    const { width, header } = this.style;
    const overflows = width && this.#lineWidth(this.#naturalWidths()) > width;
    return !this.#widths && this.#pending.length === 1 && overflows && header ? this.#oneRecord(width) : this.#flush();
  }

  /** A lone row that is too wide reads better downwards. */
  #oneRecord(width: number): string {
    const nameWidth = Math.max(...this.fields.map((name) => name.length));
    const room = Math.max(MIN_TEXT_WIDTH, width * 3);
    return this.fields.map((name, index) =>
      `${this.#bold(name.padEnd(nameWidth))}${GAP}${truncate(this.#pending[0][index], room)}`.trimEnd() + "\n"
    ).join("");
  }

  #isNumber(index: number): boolean {
    return ["int64", "int32", "double"].includes(this.#types[index] ?? "");
  }

  #bold(text: string): string {
    return this.style.color ? styleText("bold", text, { validateStream: false }) : text;
  }

  #lineWidth(widths: number[]): number {
    return widths.reduce((sum, width) => sum + width + GAP.length, -GAP.length);
  }

  #naturalWidths(): number[] {
    const rows = [...this.style.header ? [this.fields] : [], ...this.#pending.slice(0, ROWS_TO_MEASURE)];
    return this.fields.map((_, index) => Math.max(...rows.map((row) => widthOf(row[index]))));
  }

  /** Takes the hours from times, then from the widest text, until the line fits. Numbers are never cut. */
  #fittedWidths(): number[] {
    const widths = this.#naturalWidths();
    const excess = (): number => this.#lineWidth(widths) - (this.style.width ?? Infinity);
    if (excess() > 0) {
      this.#types.forEach((type, index) =>
        type === "timestamp" && (widths[index] = Math.max(DATE_WIDTH, this.fields[index].length))
      );
    }
    while (excess() > 0) {
      const weighed = widths.map((width, index) =>
        this.#types[index] === "text" && width > MIN_TEXT_WIDTH ? width / (PROSE.test(this.fields[index]) ? 3 : 1) : 0
      );
      if (Math.max(...weighed) === 0) break;
      widths[weighed.indexOf(Math.max(...weighed))]--;
    }
    return widths;
  }

  #flush(): string {
    const opens = !this.#widths && this.style.header;
    const widths = this.#widths ??= this.#fittedWidths();
    const line = (cells: string[]): string =>
      cells.map((cell, index) => {
        const overflows = this.style.width && widthOf(cell) > widths[index];
        const type = overflows ? this.#types[index] : undefined;
        const text = type === "text"
          ? truncate(cell, widths[index])
          : type === "timestamp"
          ? cell.slice(0, DATE_WIDTH)
          : cell;
        const padding = " ".repeat(Math.max(0, widths[index] - widthOf(text)));
        return this.#isNumber(index) ? padding + text : text + padding;
      }).join(GAP).trimEnd();
    const lines = this.#pending.splice(0).map((row) => line(row) + "\n");
    return (opens ? this.#bold(line(this.fields.map(safeLine))) + "\n" : "") + lines.join("");
  }
}
