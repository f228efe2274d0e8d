// Replaces user names by keyed pseudonyms, wherever a record spells one.

import { Buffer } from "node:buffer";
import { createHmac } from "node:crypto";
import { type Column, columnOf, readValues, type Value } from "../../records/batch.ts";
import { type Field, schemaOf } from "../../records/schema.ts";

/** Keys whose whole value is a user's name or account id, at the top or nested. */
const NAME_KEY =
  /^(author|author_fullname|author_id|\w*_author|(approved|banned|removed|deleted|mod_reason)_by|user_?name|user)$/;
const NOBODY = /^(\[(deleted|removed)\])?$/;
/**
 * `u/name`, `/user/name`, and the profile subreddit in `r/u_name`. Markdown may escape the underscores, and a link
 * inside another link its slashes.
 */
const MENTION =
  /((?:(?<![a-z\d])|(?<=%2F))(?:u(?:\/|%2F)|(?<=\/|%2F)user(?:\/|%2F)|(?:r\/|self\.)u\\?_))((?:[a-z\d-]|\\{0,2}_)+)/gi;
const FIXED = new Set([...schemaOf("comments"), ...schemaOf("submissions")].map((field) => field.name));
const CACHED_NAMES = 200_000;

export class Pseudonyms {
  readonly #key: Buffer;
  readonly #known = new Map<string, string>();

  constructor(hexKey: string) {
    this.#key = Buffer.from(hexKey, "hex");
  }

  #name(name: string): string {
    if (NOBODY.test(name)) return name;
    const spelling = name.toLowerCase().replaceAll("\\", "");
    if (this.#known.size > CACHED_NAMES) this.#known.clear();
    if (!this.#known.has(spelling)) {
      this.#known.set(spelling, `anon_${createHmac("sha256", this.#key).update(spelling).digest("hex").slice(0, 16)}`);
    }
    return this.#known.get(spelling)!;
  }

  #text(key: string, text: string, author?: string): string {
    if (NAME_KEY.test(key)) return this.#name(text);
    if (key === "subreddit" && text.startsWith("u_")) return `u_${this.#name(text.slice(2))}`;
    // A flair often repeats its owner's name. In prose a bare name may as well be a common word, so it stays there.
    const ownName = author && key.includes("flair") &&
      new RegExp(`(?<![\\w/-])${RegExp.escape(author)}(?![\\w-])`, "gi");
    const mentioned = text.replace(MENTION, (_, prefix, name) => prefix + this.#name(name));
    return ownName ? mentioned.replace(ownName, () => this.#name(author)) : mentioned;
  }

  #nested(key: string, value: unknown, author?: string): unknown {
    if (typeof value === "string") return this.#text(key, value, author);
    if (typeof value !== "object" || value === null) return value;
    // A moderator's report is [reason, name].
    if (key === "mod_reports" && Array.isArray(value) && typeof value[1] === "string") {
      return [value[0], this.#name(value[1])];
    }
    if (Array.isArray(value)) return value.map((item) => this.#nested(key, item, author));
    const owner = "author" in value && typeof value.author === "string" ? value.author : author;
    const entries = Object.entries(value).map((
      [inner, item],
    ) => [inner, this.#nested(key.includes("flair") ? key : inner, item, owner)]);
    return Object.fromEntries(entries);
  }

  #cell(key: string, text: string, author?: string): string {
    if (FIXED.has(key) || !/^[[{]/.test(text)) return this.#text(key, text, author);
    try {
      return JSON.stringify(this.#nested(key, JSON.parse(text), author));
    } catch {
      return this.#text(key, text, author);
    }
  }

  /** `read` gives the source's own column. A length is counted again, or it would give away the length of a name. */
  column(field: Field, rows: number, read: (name: string) => Column): Column {
    if (field.derivation === "length") {
      const texts = readValues(this.column({ name: field.key, key: field.key, type: "text" }, rows, read), rows);
      return columnOf(field.name, field.type, texts.map((text) => text === null ? null : [...String(text)].length));
    }
    const column = read(field.name);
    if (column.type !== "text" || /^(id|link_id|parent_id)$/.test(field.name)) return column;
    const authors = readValues(read("author"), rows) as (string | null)[];
    const replace = (text: Value, row: number): Value =>
      text === null ? null : this.#cell(field.name, String(text), authors[row] ?? undefined);
    return columnOf(field.name, "text", readValues(column, rows).map(replace));
  }
}
