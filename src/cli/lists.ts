// List flags: commas, repeats, and `@file` as editors and spreadsheets save it.

import { type Entity, type EntityKind, parseEntity, parseId, type RecordId } from "../records/names.ts";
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

/** A spreadsheet quotes cells and pads rows with separators. Several cells on several lines are a table, not a list. */
async function namesIn(path: string, flag: string): Promise<Item[]> {
  const { parse } = await import("csv-parse/sync");
  const lines = (await readListFile(path, flag)).split(/\r\n?|\n/).map((line, index) => {
    const origin = `${flag}: ${path} line ${index + 1}`;
    if (/^\s*(#|sep=.$)/.test(line)) return [];
    try {
      const cells: string[] = /[",;\t]/.test(line)
        ? parse(line, { delimiter: [",", ";", "\t"], trim: true })[0] ?? []
        : [line.trim()];
      return cells.filter(Boolean).map((text) => ({ text, origin }));
    } catch {
      throw new UsageError(`${origin} has a stray quote`);
    }
  }).filter((cells) => cells.length);
  const wide = lines.length > 1 && lines.find((cells) => cells.length > 1);
  if (wide) throw new UsageError(`${wide[0].origin} has ${wide.length} columns; keep one item a line`);
  return lines.flat();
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
  const terms = await Promise.all(values.map(async (value) => {
    if (!/^@[^@]/.test(value)) return [value.replace(/^@@/, "@")];
    const lines = (await readListFile(value.slice(1), flag)).split(/\r\n?|\n/).map((line) => line.trim());
    return lines.map((line) => /^"((?:[^"]|"")*)"$/.exec(line)?.[1].replaceAll('""', '"') ?? line).filter(Boolean);
  }));
  if (terms.flat().length === 0 || terms.flat().includes("")) throw new UsageError(`${flag}: a term is empty`);
  return [...new Set(terms.flat())];
}
