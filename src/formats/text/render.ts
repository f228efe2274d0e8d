// Rows to bytes, for every format but the table, whose widths depend on rows yet to come.

import {
  allocateColumn,
  type Column,
  columnOf,
  type ColumnType,
  dataBytes,
  dataOffset,
  nullColumn,
  readValues,
  rewriteMarked,
  type Table,
} from "../../records/batch.ts";
import { copyIn, copyOut, heap, heapWords, kernel, withScratch } from "../../runtime/kernel.ts";
import type { Layout } from "./layout.ts";
import { safeText } from "./safe-text.ts";

/** The kinds of cell in kernel/format.ts. */
const CELL_KINDS: Record<ColumnType, number> = {
  text: 0,
  int64: 1,
  int32: 1,
  boolean: 2,
  timestamp: 3,
  json: 4,
  double: 4,
};
/** A byte of text becomes at most `\u00XX`. */
const MAX_TEXT_GROWTH = 6;
const MAX_CELL_BYTES = 32;
const DELIMITERS: Partial<Record<Layout["format"], string>> = { csv: ",", tsv: "\t" };

/** In a JSON array each row starts with this, and the printer opens the array in place of the first comma. */
const JSON_ROW_START = ",\n  ";

/** Rendered rows, in pieces. One buffer for a whole row group would fragment the allocator's memory. */
export type Rendered = Uint8Array<ArrayBuffer>[];

const ROWS_A_PIECE = 2048;
const REDDIT = new TextEncoder().encode("https://www.reddit.com");

/** The words by which the kernel finds a column. */
function describeColumn(column: Column | undefined): number[] {
  return column ? [CELL_KINDS[column.type], column.valid, column.offsets, column.data] : [0, 0, 0, 0];
}

function textBytesOf(columns: Column[], firstRow: number, endRow: number): number {
  return dataBytes({ buffer: heap(), columns: columns.filter((column) => column.offsets) }, firstRow, endRow);
}

function inPieces(rows: number, renderPiece: (firstRow: number, endRow: number) => Uint8Array<ArrayBuffer>): Rendered {
  const pieces = [];
  for (let row = 0; row < rows; row += ROWS_A_PIECE) {
    pieces.push(withScratch(() => renderPiece(row, Math.min(rows, row + ROWS_A_PIECE))));
  }
  return pieces;
}

/** The kernel cannot spell a fraction. */
function spellFractions(column: Column, rows: number): Column {
  return { ...columnOf("", "json", readValues(column, rows)), valid: column.valid };
}

/** Each of `leads` stands before a column's cell, and starts with the divider. Two more open and end the row. */
function formatCells(given: Column[], rows: number, leads: string[], delimiter = "\0", verbatim = true): Rendered {
  const columns = given.map((column) => column.type === "double" ? spellFractions(column, rows) : column);
  const leadTexts = columnOf("", "text", leads);
  const leadStarts = heapWords(leadTexts.offsets, leads.length + 1).slice();
  const cellWords = leads.flatMap((_, index) => {
    const leadBytes = leadStarts[index + 1] - leadStarts[index];
    return [...describeColumn(columns.at(index)), leadTexts.data + leadStarts[index], leadBytes];
  });
  const cells = copyIn(Uint32Array.from(cellWords));
  const maxRowBytes = leadStarts[leads.length] + columns.length * MAX_CELL_BYTES;

  const formatPiece = (firstRow: number, endRow: number): Uint8Array<ArrayBuffer> => {
    const maxBytes = (endRow - firstRow) * maxRowBytes + textBytesOf(columns, firstRow, endRow) * MAX_TEXT_GROWTH;
    const start = kernel.allocate(maxBytes);
    const style = [delimiter.charCodeAt(0), Number(verbatim)] as const;
    const end = kernel.formatRows(start, cells, columns.length, firstRow, endRow, ...style);
    return copyOut(start, end - start);
  };
  return inPieces(rows, formatPiece);
}

/** Each value as people read it. A null is empty. */
export function asText(column: Column | undefined, rows: number): Column {
  if (!column) return nullColumn("", "text", rows);
  if (column.offsets) return column;
  if (column.type === "double") return spellFractions(column, rows);
  const text = allocateColumn(column.name, "text", rows, rows * MAX_CELL_BYTES);
  kernel.spellCells(text.data, copyIn(Uint32Array.from(describeColumn(column))), rows, text.offsets);
  return { ...text, valid: column.valid };
}

export function cellTexts(column: Column | undefined, rows: number): string[] {
  return readValues(asText(column, rows), rows).map((text) => text as string | null ?? "");
}

/** Text that a terminal would not obey, unless it is wanted `verbatim`. */
function plainText(given: Column | undefined, rows: number, verbatim: boolean): Column {
  const column = asText(given, rows);
  if (verbatim) return column;
  const marks = kernel.allocate(rows);
  kernel.markControls(column.offsets, column.data, rows, marks);
  return rewriteMarked(column, rows, marks, safeText);
}

function renderLinks(given: Column | undefined, rows: number, verbatim: boolean): Rendered {
  const { valid, offsets, data } = plainText(given, rows, verbatim);
  const links: Column = { name: "", type: "json", valid, offsets: kernel.allocate((rows + 1) * 4), data };
  links.data = kernel.absoluteLinks(copyIn(REDDIT), REDDIT.length, offsets, data, rows, links.offsets);
  return formatCells([links], rows, [",", "", "\n"], ",");
}

/** Fills a template or, without one, puts each value on a line of its own. */
function renderLines({ texts, verbatim }: Layout, given: (Column | undefined)[], rows: number): Rendered {
  const columns = given.map((column) => plainText(column, rows, verbatim));
  const described = copyIn(Uint32Array.from(columns.flatMap(({ offsets, data }) => [offsets, data])));
  const template = texts && columnOf("", "text", texts);
  const maxRowBytes = (template ? dataOffset(heap(), template, texts.length) : columns.length) + 1;
  return inPieces(rows, (firstRow, endRow) => {
    const start = kernel.allocate((endRow - firstRow) * maxRowBytes + textBytesOf(columns, firstRow, endRow));
    const end = template
      ? kernel.fillTemplate(start, described, columns.length, firstRow, endRow, template.offsets, template.data)
      : kernel.listValues(start, described, columns.length, firstRow, endRow);
    return copyOut(start, end - start);
  });
}

/** A field that the table lacks is left out of JSON, and is empty elsewhere. */
export function render(layout: Layout, { rows, columns: held }: Table): Rendered {
  return withScratch(() => {
    const { format, fields, verbatim } = layout;
    const wanted = fields.map((name) => held.find((column) => column.name === name));
    const delimiter = DELIMITERS[format];
    if (delimiter) {
      const columns = wanted.map((column) => column ?? nullColumn("", "text", rows));
      return formatCells(columns, rows, [...fields.map(() => delimiter), "", "\n"], delimiter, verbatim);
    }
    if (format === "url") return renderLinks(wanted[0], rows, verbatim);
    if (format !== "json" && format !== "jsonl") return renderLines(layout, wanted, rows);
    const columns = layout.ownFields ? held : wanted.filter((column) => column !== undefined);
    const leads = columns.map(({ name }) => `,${JSON.stringify(name)}:`);
    return formatCells(columns, rows, [...leads, ...format === "json" ? [`${JSON_ROW_START}{`, "}"] : ["{", "}\n"]]);
  });
}

/** The line of names that opens csv and tsv. */
export function renderHeader(layout: Layout): Uint8Array {
  if (!DELIMITERS[layout.format]) return new Uint8Array();
  return withScratch(() => {
    const columns = layout.fields.map((name) => columnOf(name, "text", [name]));
    return render(layout, { rows: 1, columns })[0];
  });
}
