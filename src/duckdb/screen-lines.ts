// Makes lines safe for `read_json`, which refuses repeated keys and lone surrogates, rounds fractions and respells
// numbers. An ordinary line passes as it is. Any other is written anew from the values that the scanner read in it.

import { Buffer } from "node:buffer";
import { type Batch, dataOffset, type Value, valuesOf } from "../records/batch.ts";
import { type Field, fieldNamed } from "../records/schema.ts";
import { keysOf } from "./schema-sql.ts";

const LINE = "raw";
const OPENING = Buffer.from("{");
const NEWLINE = Buffer.from("\n");
/** Writing a longer line anew drops its unwanted keys, which DuckDB would need memory to parse. */
const LONG_LINE = 1024 * 1024;

const INTEGER = String.raw`(?:0|-?[1-9]\d{0,14})`;
const SECONDS = String.raw`[1-7]\d{9}`;
const whole = (forms: string): RegExp => new RegExp(String.raw`(?:${forms})\s*[,}]`, "y");
const numberOrString = (digits: string): RegExp => whole(String.raw`${digits}(?:\.0)?|"${digits}"`);
const NULL = /null/y;

/** The values of a field that DuckDB and the scanner read alike. */
function ordinaryForm({ name, type, meaning, derivation }: Field): RegExp {
  if (derivation === "line") return /(?!)/y;
  if (name === "id") return /"[a-z\d]+"/y;
  if (name === "link_id" || name === "parent_id") return /"t[13]_\w/y;
  if (name === "author" || name === "subreddit") return /"[\w[-][^/\\]/y;
  if (meaning === "anyValue") return new RegExp(`"|${whole(String.raw`true|false|\[\]|\{\}|${INTEGER}`).source}`, "y");
  if (meaning === "time" || meaning === "editTime") return numberOrString(SECONDS);
  if (type === "text") return /"/y;
  if (type === "boolean") return whole("true|false");
  return type === "double" ? whole(String.raw`\d{1,3}(?:\.\d{1,12})?`) : numberOrString(INTEGER);
}

/** Steps over whole escapes. It captures a lone surrogate, and a letter or digit that could spell a key. */
const ESCAPE = /\\(?:\\|ud[89ab]..\\ud[c-f]|(ud[89a-f]|u00(?:3\d|[4-7])))/gi;

/** What the scanner must give for lines to be screened: each key's own value, and the line. */
export function screeningFields(fields: Field[]): string[] {
  return [...new Set([...keysOf(fields), LINE])];
}

function spell(value: Value): string | null {
  if (value === null) return null;
  return Object.is(value, -0) ? "-0" : String(value);
}

function hasUnsafeEscape(line: string): boolean {
  if (!line.includes("\\u")) return false;
  ESCAPE.lastIndex = 0;
  for (let found = ESCAPE.exec(line); found; found = ESCAPE.exec(line)) {
    if (found[1]) return true;
  }
  return false;
}

export class LineScreen {
  readonly #ordinary = new Map<string, RegExp>();
  readonly #member: RegExp;
  readonly #keepsLine: boolean;

  constructor(fields: Field[]) {
    const keys = keysOf(fields);
    for (const key of keys) this.#ordinary.set(key, ordinaryForm(fieldNamed(key)));
    this.#member = new RegExp(String.raw`"(${keys.map(RegExp.escape).join("|")})"\s*:\s*`, "g");
    this.#keepsLine = keys.includes(LINE);
  }

  /**
   * It cannot tell nested keys from the record's own, so it errs only towards writing a line anew. `hasValue` says
   * whether the scanner found a value for a key, which may have come from another key or from a folder's name.
   */
  #isOrdinary(line: string, hasValue: (key: string) => boolean): boolean {
    if (line.length > LONG_LINE || /NaN|Infinity/.test(line)) return false;
    if (hasUnsafeEscape(line)) return false;
    const seen: string[] = [];
    this.#member.lastIndex = 0;
    for (let found = this.#member.exec(line); found; found = this.#member.exec(line)) {
      const key = found[1];
      if (seen.includes(key)) return false;
      seen.push(key);
      const expected = hasValue(key) ? this.#ordinary.get(key)! : NULL;
      expected.lastIndex = this.#member.lastIndex;
      if (!expected.test(line)) return false;
    }
    return this.#ordinary.keys().every((key) => seen.includes(key) || !hasValue(key) || !!fieldNamed(key).derivation);
  }

  #rewriter(batch: Batch): (row: number) => string {
    const read: Record<string, Value[]> = Object.create(null);
    const valueOf = (name: string, row: number): Value => (read[name] ??= valuesOf(batch, name))[row];
    const keys = [...this.#ordinary.keys()];
    return (row) => {
      const members = keys.map((key) => [key, spell(valueOf(key, row))]);
      return JSON.stringify(Object.fromEntries(members));
    };
  }

  /** The lines of a batch of `screeningFields`. They are searched as Latin-1, in which a character is a byte. */
  screen(batch: Batch): { bytes: Uint8Array; longestLine: number } {
    const column = batch.columns.find(({ name }) => name === LINE)!;
    const text = Buffer.from(batch.buffer, column.data, dataOffset(batch.buffer, column, batch.rows));
    const offsets = new Uint32Array(batch.buffer, column.offsets, batch.rows + 1);
    const rewrite = this.#rewriter(batch);
    const valid = new Map(batch.columns.map(({ name, valid }) => [name, new Uint8Array(batch.buffer, valid)]));
    const parts: Uint8Array[] = [];
    let longestLine = 0;
    for (let row = 0; row < batch.rows; row++) {
      const [start, end] = [offsets[row], offsets[row + 1]];
      const line = text.toString("latin1", start, end);
      const screened = this.#isOrdinary(line, (key) => valid.get(key)![row] === 1)
        ? [
          this.#keepsLine ? Buffer.from(`{"${LINE}":${JSON.stringify(text.toString("utf8", start, end))},`) : OPENING,
          text.subarray(start + line.indexOf("{") + 1, start + line.lastIndexOf("}") + 1),
        ]
        : [Buffer.from(rewrite(row))];
      parts.push(...screened, NEWLINE);
      longestLine = Math.max(longestLine, screened.reduce((sum, part) => sum + part.length, NEWLINE.length));
    }
    return { bytes: Buffer.concat(parts), longestLine };
  }
}
