// Lists of names, ids or terms, as editors, spreadsheets and arctic itself save them.

import { parse } from "csv-parse/sync";
import { UsageError } from "../../runtime/errors.ts";

export interface ListItem {
  text: string;
  line: number;
}

/** A row of a table, by the names in its header, in lower case. */
export type TableRow = Partial<Record<string, string>>;

export interface ListKind {
  /** The headers that a column of these can have, the likeliest first. */
  headers: string[];
  /** A first line that is one of these is a header even where it stands alone. */
  loneHeaders: string[];
  /** Takes the item from a row, where that is more than reading the first of `headers`. */
  itemOf?(row: TableRow): string | undefined;
  /** Divides a line of a file that has no header. */
  cellsOf(line: string): string[];
  /** Whether several cells on a file's only line are a list. */
  mayBeOneRow: boolean;
  /** What to do about a second column. */
  remedy: string;
}

/** Excel's way to name its separator. */
const SEPARATOR_LINE = /^\s*sep=.\r?\n/;
const JSON_START = /^\s*(\{\s*"|\[\s*[{"])/;
/** arctic puts a quote before a cell that a spreadsheet would run. */
const FORMULA_GUARD = /^'(?=[=+@-])/;

/** A spreadsheet quotes cells and pads rows with separators. */
export function spreadsheetCells(line: string): string[] {
  if (!/[",;\t]/.test(line)) return [line.trim()];
  return parse(line, { delimiter: [",", ";", "\t"], trim: true })[0] ?? [];
}

function* linesOf(text: string): Generator<ListItem> {
  let line = 1;
  for (const [, content] of text.matchAll(/([^\r\n]*)(?:\r\n?|\n|$)/g)) {
    if (content.trim()) yield { text: content, line };
    line++;
  }
}

function itemIn(row: TableRow, kind: ListKind): string | undefined {
  const header = kind.headers.find((name) => name in row);
  return kind.itemOf ? kind.itemOf(row) : header && row[header];
}

function* itemsOfJson(text: string, kind: ListKind, where: (line: number) => string): Generator<ListItem> {
  const values: Iterable<ListItem> = text.trimStart().startsWith("[") ? [{ text, line: 1 }] : linesOf(text);
  for (const { text: json, line } of values) {
    let parsed;
    try {
      parsed = JSON.parse(json);
    } catch {
      throw new UsageError(`${where(line)} is not valid JSON`);
    }
    for (const value of [parsed].flat()) {
      const isRow = typeof value === "object" && value !== null;
      if (isRow && !kind.headers.some((name) => name in value)) {
        throw new UsageError(`${where(line)} has no field ${kind.headers[0]}`);
      }
      const item = isRow ? itemIn(value, kind) : value;
      if (item) yield { text: String(item), line };
    }
  }
}

/** A cell of another column may span lines, so the file is parsed as a whole. */
function itemsOfTable(text: string, header: ListItem, kind: ListKind, where: (line: number) => string): ListItem[] {
  const items: ListItem[] = [];
  try {
    parse(text, {
      delimiter: /[,;\t]/.exec(header.text)![0],
      record_delimiter: ["\r\n", "\n", "\r"],
      from_line: header.line,
      columns: (names: string[]) => names.map((name) => name.trim().toLowerCase()),
      relax_column_count_less: true,
      skip_empty_lines: true,
      trim: true,
      on_record: (row: TableRow, { lines }) => {
        const item = itemIn(row, kind)?.replace(FORMULA_GUARD, "");
        if (item) items.push({ text: item, line: lines });
        return null;
      },
    });
  } catch (error) {
    const { lines = header.line, message } = error as { lines?: number; message: string };
    throw new UsageError(`${where(lines)} cannot be read as part of the table (${message})`);
  }
  return items;
}

function* itemsOfLines(
  lines: IteratorObject<ListItem>,
  kind: ListKind,
  where: (line: number) => string,
): Generator<ListItem> {
  const tooWide = (line: number, cells: string[]): UsageError =>
    new UsageError(
      `${where(line)} has ${cells.length} columns; ${kind.remedy}, or head one column "${kind.headers[0]}"`,
    );
  let rows = 0;
  let wideRow: { line: number; cells: string[] } | undefined;
  for (const { text, line } of lines) {
    let cells;
    try {
      cells = kind.cellsOf(text).filter((cell) => cell.trim());
    } catch {
      throw new UsageError(`${where(line)} has a stray quote`);
    }
    if (cells.length === 0) continue;
    rows++;
    if (cells.length > 1) wideRow ??= { line, cells };
    // Several cells on several lines are a table, not a list.
    if (wideRow && (rows > 1 || !kind.mayBeOneRow)) throw tooWide(wideRow.line, wideRow.cells);
    for (const cell of cells) yield { text: cell, line };
  }
}

/** A column may have no name, as the index that pandas and R write first has not. */
function headerNames({ text }: ListItem, kind: ListKind): string[] {
  try {
    return kind.cellsOf(text).map((cell) => cell.trim().toLowerCase());
  } catch {
    return [];
  }
}

/** `where` names a line of the file, for a message. */
export function itemsOfList(whole: string, kind: ListKind, where: (line: number) => string): Iterable<ListItem> {
  // The line goes and its place stays, so that the others keep their numbers.
  const text = whole.replace(SEPARATOR_LINE, "\n");
  if (kind.loneHeaders.length && JSON_START.test(text)) return itemsOfJson(text, kind, where);
  const [first, second] = linesOf(text).take(2);
  const cells = first ? headerNames(first, kind) : [];
  // A file's only line is a list, unless it is plainly the header of a table without rows.
  const names = second || cells.some((cell) => kind.loneHeaders.includes(cell)) ? cells : [];
  if (names.length > 1 && names.some((name) => kind.headers.includes(name))) {
    return itemsOfTable(text, first, kind, where);
  }
  const hasLoneHeader = names.length === 1 && kind.loneHeaders.includes(names[0]);
  return itemsOfLines(linesOf(text).drop(Number(hasLoneHeader)), kind, where);
}

export function withoutFormulaGuard(text: string): string {
  return text.replace(FORMULA_GUARD, "");
}
