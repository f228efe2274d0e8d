// Replaces every user's name by a keyed pseudonym.

import { Buffer } from "node:buffer";
import { type Column, columnFrom, readValues, rewriteMarked } from "../../records/batch.ts";
import { isNobody } from "../../records/names.ts";
import { fieldNames, TEXT_FIELDS } from "../../records/schema.ts";
import { ShortHmac } from "../../runtime/short-hmac.ts";
import { KeptRecords, type Rewriter } from "./kept-records.ts";
import { renameColumn } from "./name-columns.ts";
import type { Selection } from "./selection.ts";
import {
  isNameField,
  markPossibleNames,
  mentionedIn,
  type NameSources,
  renameInCell,
  type Renaming,
} from "./user-names.ts";

const PREFIX = "anon_";
/** Of the digest, each as two hexadecimal digits. */
const SPELLED_BYTES = 8;

const utf8 = new TextEncoder();
const HEX_DIGITS = utf8.encode("0123456789abcdef");

function textAt(kept: KeptRecords, field: string, row: number): string | undefined {
  const [text] = readValues(columnFrom(kept.original(field), row), 1);
  return text === null ? undefined : String(text);
}

/** Who is named in a record's own fields. */
function namesIn(kept: KeptRecords, row: number): string[] {
  const texts = TEXT_FIELDS[kept.type].map((field) => textAt(kept, field, row));
  const spelledOut = [`r/${textAt(kept, "subreddit", row)}`, ...texts].join(" ");
  return [textAt(kept, "author", row)?.toLowerCase() ?? "", ...mentionedIn(spelledOut)];
}

/** The columns that `namesIn` reads. */
function nameSourcesOf(kept: KeptRecords): NameSources {
  const mentioning = ["subreddit", ...TEXT_FIELDS[kept.type]].map((field) => kept.original(field));
  return { authors: kept.original("author"), mentioning };
}

export class Pseudonyms implements Rewriter {
  readonly #hmac: ShortHmac;
  readonly #pseudonym = Buffer.from(PREFIX.padEnd(PREFIX.length + 2 * SPELLED_BYTES));
  readonly #listed: Set<string>;

  constructor({ key, names }: NonNullable<Selection["pseudonyms"]>) {
    this.#hmac = new ShortHmac(Buffer.from(key, "hex"));
    this.#listed = new Set(names);
  }

  /** Published datasets depend on this, so it must never change. The bytes are good until the next call. */
  readonly #pseudonymBytesOf = (name: Uint8Array): Buffer => {
    const digest = this.#hmac.digest(name);
    for (let place = 0; place < SPELLED_BYTES; place++) {
      this.#pseudonym[PREFIX.length + 2 * place] = HEX_DIGITS[digest[place] >> 4];
      this.#pseudonym[PREFIX.length + 2 * place + 1] = HEX_DIGITS[digest[place] & 0xf];
    }
    return this.#pseudonym;
  };

  readonly #pseudonymOf = (name: string): string | undefined =>
    name === "" || isNobody(name) ? undefined : this.#pseudonymBytesOf(utf8.encode(name)).toString();

  /** `ownNames` gives the names that are known from the text's record. */
  #renaming(ownNames: () => string[]): Renaming {
    let names: string[] | undefined;
    return {
      rename: this.#pseudonymOf,
      isName: (word) => this.#listed.has(word) || (names ??= ownNames()).includes(word),
      // Any title may name someone, and a slug keeps too little of it to tell.
      hidesSlug: () => true,
    };
  }

  /** A term of the selection, as a count prints it. */
  rewriteTerm(term: string): string {
    return renameInCell("body", term, this.#renaming(() => []))!;
  }

  rewrite(column: Column, kept: KeptRecords): Column {
    const isFixed = fieldNames(kept.type).includes(column.name);
    if (isFixed && isNameField(column.name)) {
      return renameColumn(column, kept.rows, {
        renamedBytes: this.#pseudonym.length,
        renamePlain: this.#pseudonymBytesOf,
        renameOther: (text) => renameInCell(column.name, text, this.#renaming(() => [])),
      });
    }
    const needsAuthor = column.name.includes("flair") || !isFixed;
    const authors = needsAuthor ? readValues(kept.original("author"), kept.rows) as (string | null)[] : [];
    const marks = markPossibleNames(column, kept.rows, this.#listed.size ? undefined : () => nameSourcesOf(kept));
    return rewriteMarked(column, kept.rows, marks, (text, row) => {
      const renaming = this.#renaming(() => namesIn(kept, row));
      return renameInCell(column.name, text, renaming, authors[row] ?? undefined);
    });
  }
}
