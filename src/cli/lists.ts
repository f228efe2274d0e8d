// List flags: commas, repeats, and `@file` as editors and spreadsheets save it.

import { type Entity, type EntityKind, parseEntity, parseId } from "../records/names.ts";
import type { RecordId } from "../records/ids.ts";
import { messageOf, UsageError } from "../runtime/errors.ts";
import { expandHome } from "./settings.ts";

const MAX_LIST_BYTES = 256 * 1024 * 1024;

interface Item {
  text: string;
  /** The flag, or the file and line. */
  origin: string;
}

async function readListFile(path: string, flag: string): Promise<string> {
  const { getBOMEncoding } = await import("@exodus/bytes/encoding-lite.js");
  let bytes;
  try {
    if ((await Deno.stat(expandHome(path))).size > MAX_LIST_BYTES) throw new Error("it is larger than 256 MiB");
    bytes = await Deno.readFile(expandHome(path));
  } catch (error) {
    const hint = flag === "--contains" ? "; write @@ for a term that starts with @" : "";
    throw new UsageError(`${flag}: cannot read the list ${path}: ${messageOf(error)}${hint}`);
  }
  const text = new TextDecoder(getBOMEncoding(bytes) ?? "utf-8").decode(bytes);
  if (/[\0\ufffd]/.test(text)) {
    throw new UsageError(`${flag}: ${path} is not UTF-8 text; save it as UTF-8, one item a line`);
  }
  return text;
}

/** The lines that hold anything, as `cellsOf` divides them. Excel's `sep=` line is not one. */
async function rowsIn(path: string, flag: string, cellsOf: (line: string) => string[]): Promise<Item[][]> {
  return (await readListFile(path, flag)).split(/\r\n?|\n/).map((line, index) => {
    const origin = `${flag}: ${path} line ${index + 1}`;
    if (index === 0 && /^\s*sep=.$/.test(line)) return [];
    try {
      return cellsOf(line).filter((cell) => cell.trim()).map((text) => ({ text, origin }));
    } catch {
      throw new UsageError(`${origin} has a stray quote`);
    }
  }).filter((cells) => cells.length);
}

/** A spreadsheet quotes cells and pads rows with separators. */
async function cellSplitter(): Promise<(line: string) => string[]> {
  const { parse } = await import("csv-parse/sync");
  return (line) =>
    /[",;\t]/.test(line) ? parse(line, { delimiter: [",", ";", "\t"], trim: true })[0] ?? [] : [line.trim()];
}

function onlyColumn(rows: Item[][], remedy: string): Item[] {
  const wide = rows.find((cells) => cells.length > 1);
  if (wide) throw new UsageError(`${wide[0].origin} has ${wide.length} columns; ${remedy}`);
  return rows.flat();
}

/** Several cells on several lines are a table, not a list. */
async function namesIn(path: string, flag: string): Promise<Item[]> {
  const split = await cellSplitter();
  const rows = await rowsIn(path, flag, (line) => /^\s*#/.test(line) ? [] : split(line));
  return rows.length === 1 ? rows[0] : onlyColumn(rows, "keep one item a line");
}

/** Commas divide cells only in a file named as CSV. Tabs do in any, since spreadsheets save text with them. */
async function termsIn(path: string, flag: string): Promise<string[]> {
  const unquoted = (cell: string): string => /^"((?:[^"]|"")*)"$/.exec(cell)?.[1].replaceAll('""', '"') ?? cell;
  const split = /\.csv$/i.test(path)
    ? await cellSplitter()
    : (line: string) => line.split("\t").map((cell) => unquoted(cell.trim()));
  const terms = onlyColumn(await rowsIn(path, flag, split), "keep one term a line, in quotes if it holds , or ;");
  // Editors curl quotes as they are typed, and pasted text has no-break spaces. Both spellings are searched for.
  const typed = (text: string): string =>
    text.replace(/[\u00a0\u202f]/g, " ").replace(/[‘’]/g, "'").replace(/[“”]/g, '"');
  return terms.flatMap(({ text }) => [text, typed(text)]);
}

async function parseList<Parsed>(
  values: string[],
  flag: string,
  what: string,
  parse: (text: string) => Parsed | undefined,
): Promise<Parsed[]> {
  const items = await Promise.all(
    values.map((value) =>
      value.startsWith("@")
        ? namesIn(value.slice(1), flag)
        : value.split(",").filter((text) => text.trim()).map((text) => ({ text, origin: flag }))
    ),
  );
  // An empty list would select nothing, or everything. Neither was meant.
  if (!items.some((some) => some.length)) throw new UsageError(`${flag}: the list is empty`);
  return items.flat().map(({ text, origin }) => {
    const parsed = parse(text.replace(/[\u200b-\u200f\u2060\ufeff]/g, ""));
    if (parsed === undefined) throw new UsageError(`${origin}: "${text}" is not ${what}`);
    return parsed;
  });
}

export async function nameList(values: string[], flag: string, kind: EntityKind): Promise<string[]> {
  const named = (entity?: Entity): string | undefined => entity?.kind === kind ? entity.name : undefined;
  return [...new Set(await parseList(values, flag, `a ${kind}'s name`, (text) => named(parseEntity(text, kind))))];
}

export function idList(values: string[], flag: string): Promise<RecordId[]> {
  return parseList(values, flag, "an id", parseId);
}

/** A term may hold commas, so each flag or line is one. */
export async function termList(values: string[], flag: string): Promise<string[]> {
  const terms = await Promise.all(
    values.map((value) => /^@[^@]/.test(value) ? termsIn(value.slice(1), flag) : [value.replace(/^@@/, "@")]),
  );
  if (terms.flat().length === 0) throw new UsageError(`${flag}: the list is empty`);
  if (terms.flat().includes("")) throw new UsageError(`${flag}: a term is empty`);
  return [...new Set(terms.flat())];
}
