// Replaces every user's name by a keyed pseudonym.

import { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import { type Column, columnFrom, readValues, rewriteMarked } from "../../records/batch.ts";
import { isNobody } from "../../records/names.ts";
import { fieldNames, TEXT_FIELDS } from "../../records/schema.ts";
import { KeptRecords, type Rewriter } from "./kept-records.ts";
import type { Selection } from "./selection.ts";
import { markPossibleNames, mentionedIn, renameInCell, type Renaming } from "./user-names.ts";

const CACHED_NAMES = 200_000;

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

export class Pseudonyms implements Rewriter {
  readonly #key: Buffer;
  readonly #listed: Set<string>;
  readonly #cache = new Map<string, string>();

  constructor({ key, names }: NonNullable<Selection["pseudonyms"]>) {
    this.#key = Buffer.from(key, "hex");
    this.#listed = new Set(names);
  }

  /** Published datasets depend on this, so it must never change. */
  readonly #pseudonymOf = (name: string): string | undefined => {
    if (name === "" || isNobody(name)) return undefined;
    if (this.#cache.size > CACHED_NAMES) this.#cache.clear();
    return this.#cache.getOrInsertComputed(name, this.#hash);
  };

  readonly #hash = (name: string): string =>
    `anon_${createHmac("sha256", this.#key).update(name).digest("hex").slice(0, 16)}`;

  rewrite(column: Column, kept: KeptRecords): Column {
    const needsAuthor = column.name.includes("flair") || !fieldNames(kept.type).includes(column.name);
    const authors = needsAuthor ? readValues(kept.original("author"), kept.rows) as (string | null)[] : [];
    return rewriteMarked(column, kept.rows, markPossibleNames(column, kept.rows), (text, row) => {
      let names: string[] | undefined;
      const renaming: Renaming = {
        rename: this.#pseudonymOf,
        isName: (word) => this.#listed.has(word) || (names ??= namesIn(kept, row)).includes(word),
        // Any title may name someone, and a slug keeps too little of it to tell.
        hidesSlug: () => true,
      };
      return renameInCell(column.name, text, renaming, authors[row] ?? undefined);
    });
  }
}
