// Replaces every user's name by a keyed pseudonym.

import { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import { type Column, columnOf, readValues } from "../../records/batch.ts";
import { isNobody } from "../../records/names.ts";
import { TEXT_FIELDS } from "../../records/schema.ts";
import { KeptRecords, type Rewriter } from "./kept-records.ts";
import type { Selection } from "./selection.ts";
import { mentionedIn, renameInCell, type Renaming } from "./user-names.ts";

const CACHED_NAMES = 200_000;

type Texts = (string | null)[];

/** What a record's other fields tell of who is named in it. */
interface People {
  authors: Texts;
  /** Worked out only for a row that has a word which could be a name. */
  namesIn(row: number): string[];
}

export class Pseudonyms implements Rewriter {
  readonly #key: Buffer;
  readonly #listed: Set<string>;
  readonly #cache = new Map<string, string>();
  readonly #people = new WeakMap<KeptRecords, People>();

  constructor({ key, names }: NonNullable<Selection["pseudonyms"]>) {
    this.#key = Buffer.from(key, "hex");
    this.#listed = new Set(names);
  }

  /** Published datasets depend on this, so it must never change. */
  readonly #pseudonymOf = (name: string): string | undefined => {
    if (name === "" || isNobody(name)) return undefined;
    if (this.#cache.size > CACHED_NAMES) this.#cache.clear();
    if (!this.#cache.has(name)) {
      this.#cache.set(name, `anon_${createHmac("sha256", this.#key).update(name).digest("hex").slice(0, 16)}`);
    }
    return this.#cache.get(name);
  };

  #peopleOf(kept: KeptRecords): People {
    const known = this.#people.get(kept);
    if (known) return known;
    const read = (field: string): Texts => readValues(kept.original(field), kept.rows) as Texts;
    const authors = read("author");
    let others: { subreddits: Texts; texts: Texts[] } | undefined;
    const names = new Map<number, string[]>();
    const findNames = (row: number): string[] => {
      others ??= { subreddits: read("subreddit"), texts: TEXT_FIELDS[kept.type].map(read) };
      const spelledOut = [`r/${others.subreddits[row]}`, ...others.texts.map((texts) => texts[row])].join(" ");
      return [authors[row]?.toLowerCase() ?? "", ...mentionedIn(spelledOut)];
    };
    const namesIn = (row: number): string[] => {
      if (!names.has(row)) names.set(row, findNames(row));
      return names.get(row)!;
    };
    this.#people.set(kept, { authors, namesIn });
    return { authors, namesIn };
  }

  rewrite(column: Column, kept: KeptRecords): Column {
    const { authors, namesIn } = this.#peopleOf(kept);
    const renamed = readValues(column, kept.rows).map((text, row) => {
      const renaming: Renaming = {
        rename: this.#pseudonymOf,
        isName: (word) => this.#listed.has(word) || namesIn(row).includes(word),
        // Any title may name someone, and a slug keeps too little of it to tell.
        hidesSlug: () => true,
      };
      return text === null ? null : renameInCell(column.name, String(text), renaming, authors[row] ?? undefined);
    });
    return columnOf(column.name, "text", renamed);
  }
}
