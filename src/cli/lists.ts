// List flags: commas, repeats, and `@file`.

import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { hasWord } from "../engine/select/search-syntax.ts";
import {
  itemsOfList,
  type ListKind,
  spreadsheetCells,
  type TableRow,
  withoutFormulaGuard,
} from "../formats/text/list-file.ts";
import { STDIN } from "../records/dump-names.ts";
import { IdSet, keysOfIds, type SharedIds } from "../records/id-set.ts";
import { fullname, hasPrefix, type IdsByType, type RecordId } from "../records/ids.ts";
import { type EntityKind, isNobody, parseEntity, parseId } from "../records/names.ts";
import { RECORD_TYPES } from "../records/schema.ts";
import { messageOf, UsageError } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
import { expandHome } from "./settings.ts";

const MAX_LIST_BYTES = 256 * 1024 * 1024;
const IDS_AT_ONCE = 10_000;
const nameOfList = (path: string): string => path === STDIN ? "standard input" : path;
const INVISIBLE = /[\u200b-\u200f\u2060\ufeff]/g;

function listOfNames(headers: string[], loneHeaders: string[], itemOf?: ListKind["itemOf"]): ListKind {
  const cellsOf = (line: string): string[] => /^\s*#/.test(line) ? [] : spreadsheetCells(line);
  return { headers, loneHeaders, itemOf, cellsOf, mayBeOneRow: true, remedy: "keep one item a line" };
}

function idOfRow({ id, type }: TableRow): string | undefined {
  const known = RECORD_TYPES.find((name) => name === type);
  return id && known && !hasPrefix(id) ? fullname(known, id) : id;
}

const NAMES: Record<EntityKind, ListKind> = {
  user: listOfNames(["author", "username", "user", "name"], ["author", "username"]),
  subreddit: listOfNames(["subreddit", "name"], ["subreddit"]),
};
const IDS = listOfNames(["id"], ["id"], idOfRow);
/** In a table of both types, a submission's thread is its own id. */
const THREADS = listOfNames(["link_id", "id"], ["link_id", "id"], (row) => row.link_id || idOfRow(row));

/** Commas divide cells only in a file named as CSV. Tabs do in any, since spreadsheets save text with them. */
function termsKind(path: string): ListKind {
  const unquoted = (cell: string): string => /^"((?:[^"]|"")*)"$/.exec(cell)?.[1].replaceAll('""', '"') ?? cell;
  const tabbedCells = (line: string): string[] => line.split("\t").map((cell) => unquoted(cell.trim()));
  return {
    headers: ["term", "terms", "keyword", "keywords"],
    loneHeaders: [],
    cellsOf: /\.csv$/i.test(path) ? spreadsheetCells : tabbedCells,
    mayBeOneRow: false,
    remedy: "keep one term a line, in quotes if it holds , or ;",
  };
}

const TOO_LARGE = "it is larger than 256 MiB";

function readStdin(): Uint8Array {
  const chunks: Uint8Array[] = [];
  const buffer = new Uint8Array(64 * 1024);
  for (let total = 0, count; (count = Deno.stdin.readSync(buffer)) !== null; total += count) {
    if (total > MAX_LIST_BYTES) throw new Error(TOO_LARGE);
    chunks.push(buffer.slice(0, count));
  }
  return Buffer.concat(chunks);
}

function readListFile(path: string, flag: string): string {
  let bytes;
  try {
    if (path !== STDIN && Deno.statSync(expandHome(path)).size > MAX_LIST_BYTES) throw new Error(TOO_LARGE);
    bytes = path === STDIN ? readStdin() : Deno.readFileSync(expandHome(path));
  } catch (error) {
    const hint = /^--(word|contains)$/.test(flag) ? "; write @@ for a term that starts with @" : "";
    throw new UsageError(`${flag}: cannot read the list ${path}: ${messageOf(error)}${hint}`);
  }
  return new TextDecoder(getBOMEncoding(bytes) ?? "utf-8").decode(bytes);
}

/** `parse` gives undefined for an item that is not `what`. */
function* parseFile<Item>(
  path: string,
  flag: string,
  kind: ListKind,
  what: string,
  parse: (text: string) => Item | undefined,
): Generator<Item> {
  const where = (line: number): string => `${flag}: ${nameOfList(path)} line ${line}`;
  const notText = (): UsageError =>
    new UsageError(`${flag}: ${nameOfList(path)} is not UTF-8 text; save it as UTF-8, one item a line`);
  const content = readListFile(path, flag);
  if (content.includes("\0")) throw notText();
  for (const { text, line } of itemsOfList(content, kind, where)) {
    // Only the wanted column matters: a record's text may hold U+FFFD.
    if (text.includes("\ufffd")) throw notText();
    const item = parse(text);
    if (item === undefined) throw new UsageError(`${where(line)}: "${text}" is not ${what}`);
    yield item;
  }
}

/** The items of one value of a flag. */
function parseValue<Item>(
  value: string,
  flag: string,
  kind: ListKind,
  what: string,
  parse: (text: string) => Item | undefined,
): IteratorObject<Item> {
  const parseClean = (text: string): Item | undefined => parse(withoutFormulaGuard(text.replace(INVISIBLE, "")));
  if (value.startsWith("@")) return parseFile(value.slice(1), flag, kind, what, parseClean);
  return value.split(",").values().filter((text) => text.trim()).map((text) => {
    const item = parseClean(text);
    if (item === undefined) throw new UsageError(`${flag}: "${text}" is not ${what}`);
    return item;
  });
}

/** An empty list would select nothing, or everything. Neither was meant. */
function refuseEmpty(count: number, flag: string): void {
  if (count === 0) throw new UsageError(`${flag}: the list is empty`);
}

/** A list of authors that was taken from records has [deleted] in it, which is thousands of people and none of them. */
function withoutNobody(names: string[], value: string, flag: string): string[] {
  const people = names.filter((name) => !isNobody(name));
  if (!value.startsWith("@") || people.length === 0 || people.length === names.length) return names;
  const nobody = names.find(isNobody);
  log.warn`${flag}: left out ${nobody} in ${
    nameOfList(value.slice(1))
  }, which is no one user; give it on its own to include it`;
  return people;
}

export function nameList(values: string[], flag: string, kind: EntityKind, { keepsNobody = false } = {}): string[] {
  const parseName = (text: string): string | undefined => {
    const entity = parseEntity(text, kind);
    return entity?.kind === kind ? entity.name : undefined;
  };
  const names = values.flatMap((value) => {
    const listed = [...new Set(parseValue(value, flag, NAMES[kind], `a ${kind}'s name`, parseName))];
    return keepsNobody ? listed : withoutNobody(listed, value, flag);
  });
  refuseEmpty(names.length, flag);
  return [...new Set(names)];
}

export function* idList(values: string[], flag: string, kind = IDS): Generator<RecordId> {
  let count = 0;
  for (const value of values) {
    for (const id of parseValue(value, flag, kind, "an id", parseId)) {
      count++;
      yield id;
    }
  }
  refuseEmpty(count, flag);
}

/** An id without a type is in both sets. Only a few thousand are ever strings at once. */
function packByType(ids: Iterable<RecordId>): IdsByType<SharedIds> {
  const sets = { comments: new IdSet(), submissions: new IdSet() };
  const pending: RecordId[] = [];
  const pack = (): void => {
    const keys = keysOfIds(pending.map(({ id }) => id));
    pending.splice(0).forEach(({ type }, place) => {
      if (type !== "submissions") sets.comments.add(keys, place);
      if (type !== "comments") sets.submissions.add(keys, place);
    });
  };
  for (const id of ids) if (pending.push(id) === IDS_AT_ONCE) pack();
  pack();
  return { comments: sets.comments.share(), submissions: sets.submissions.share() };
}

export function idSets(values: string[], flag: string): IdsByType<SharedIds> {
  return packByType(idList(values, flag));
}

export function threadSet(values: string[], flag: string): SharedIds {
  const asSubmission = ({ type, id }: RecordId): RecordId => {
    if (type !== "comments") return { type: "submissions", id };
    throw new UsageError(`${flag}: ${fullname(type, id)} is a comment; use --id with --threads for its discussion`);
  };
  return packByType(idList(values, flag, THREADS).map(asSubmission)).submissions;
}

/** A term may hold commas, so each flag or line is one. */
export function termList(values: string[], flag: string): string[] {
  const terms = values.flatMap((value) => {
    if (!/^@[^@]/.test(value)) return [value.replace(/^@@/, "@")];
    const path = value.slice(1);
    return [...parseFile(path, flag, termsKind(path), "a term", (term) => term)];
  });
  refuseEmpty(terms.length, flag);
  if (terms.includes("")) throw new UsageError(`${flag}: a term is empty`);
  return [...new Set(terms)];
}

export function wordList(values: string[], flag: string): string[] {
  const terms = termList(values, flag);
  const empty = terms.find((term) => !hasWord(term));
  if (empty !== undefined) throw new UsageError(`${flag}: "${empty}" has no word in it`);
  return terms;
}
