// Rows to bytes, for every format but the table, whose widths depend on rows yet to come.

import {
  type Column,
  columnOf,
  type ColumnType,
  dataOffset,
  nullColumn,
  readValues,
  type Table,
} from "../../records/batch.ts";
import { copyIn, heap, heapBytes, heapWords, kernel, withScratch } from "../../runtime/kernel.ts";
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

function formatCells(
  columns: Column[],
  rows: number,
  leads: string[],
  delimiter = "\0",
  verbatim = true,
): Uint8Array<ArrayBuffer> {
  const texts = columnOf("", "text", leads);
  const starts = heapWords(texts.offsets, leads.length + 1).slice();
  let most = rows * (starts[leads.length] + columns.length * MAX_CELL_BYTES);
  const cells = leads.flatMap((_, index) => {
    let column = columns.at(index);
    if (column?.type === "double") column = columnOf("", "json", readValues(column, rows));
    if (column?.offsets) most += dataOffset(heap(), column, rows) * MAX_TEXT_GROWTH;
    const values = column ? [CELL_KINDS[column.type], column.valid, column.offsets, column.data] : [0, 0, 0, 0];
    return [...values, texts.data + starts[index], starts[index + 1] - starts[index]];
  });
  const described = copyIn(Uint32Array.from(cells));
  const start = kernel.allocate(most);
  const end = kernel.formatRows(start, described, columns.length, rows, delimiter.charCodeAt(0), Number(verbatim));
  return heapBytes(start, end - start).slice();
}

/** Each value as people read it. A null is empty. */
export function cellTexts(column: Column | undefined, rows: number): string[] {
  if (!column) return new Array(rows).fill("");
  if (column.type !== "timestamp") return readValues(column, rows).map((value) => String(value ?? ""));
  return new TextDecoder().decode(formatCells([column], rows, ["", "\n"], ",")).split("\n", rows);
}

function renderLines(
  { format, texts, verbatim }: Layout,
  columns: (Column | undefined)[],
  rows: number,
): Uint8Array<ArrayBuffer> {
  const cells = columns.map((column) => cellTexts(column, rows));
  const lines = Array.from({ length: rows }, (_, row) => {
    const values = cells.map((column) => verbatim ? column[row] : safeText(column[row]));
    if (texts) return texts.map((text, index) => text + (values[index] ?? "")).join("").replace(/\n?$/, "\n");
    if (format === "url") return `${values[0].replace(/^\//, "https://www.reddit.com/")}\n`;
    return `${values.filter(Boolean).join("\n")}\n`;
  });
  return new TextEncoder().encode(lines.join(""));
}

/** A field that the table lacks is left out of JSON, and is empty elsewhere. */
export function render(layout: Layout, { rows, columns: held }: Table): Uint8Array<ArrayBuffer> {
  return withScratch(() => {
    const { format, fields, verbatim } = layout;
    const wanted = fields.map((name) => held.find((column) => column.name === name));
    const delimiter = DELIMITERS[format];
    if (delimiter) {
      const columns = wanted.map((column) => column ?? nullColumn("", "text", rows));
      return formatCells(columns, rows, ["", ...fields.slice(1).map(() => delimiter), "\n"], delimiter, verbatim);
    }
    if (format !== "json" && format !== "jsonl") return renderLines(layout, wanted, rows);
    const columns = layout.ownFields ? held : wanted.filter((column) => column !== undefined);
    const leads = [
      ...columns.map(({ name }, index) => `${index ? "," : ""}${JSON.stringify(name)}:`),
      format === "json" ? "}" : "}\n",
    ];
    leads[0] = `${format === "json" ? JSON_ROW_START : ""}{${leads[0]}`;
    return formatCells(columns, rows, leads);
  });
}

/** The line of names that opens csv and tsv. */
export function renderHeader(layout: Layout): Uint8Array {
  if (!DELIMITERS[layout.format]) return new Uint8Array();
  return withScratch(() =>
    render(layout, { rows: 1, columns: layout.fields.map((name) => columnOf(name, "text", [name])) })
  );
}
