// What the removal list means for text: the names to take out of other people's records, and the nested copies to drop.

import type { JsonObject } from "../../records/convert-value.ts";
import { bareId, typeOfPrefix } from "../../records/ids.ts";
import type { Removals } from "../../records/removals.ts";
import type { RecordType } from "../../records/schema.ts";
import { type PostLink, renameInCell, type Renaming } from "./user-names.ts";

/** What Reddit itself shows in place of an account that is gone. */
const PLACEHOLDER = "[deleted]";
/** A name has up to 20 characters, and so no more parts than this between its underscores and hyphens. */
const MAX_NAME_PARTS = 10;

const PYTHON_MEMBER = /'(id|author|author_name)': '([\w-]+)'/g;

const lettersOf = (text: string): string => text.toLowerCase().replace(/[^a-z\d]/g, "");

/** Every run of neighbouring parts of a word, without the marks between: "a_b" gives "a", "ab" and "b". */
function* runsOf(word: string): Generator<string> {
  const parts = word.toLowerCase().split(/[^a-z\d]+/).filter(Boolean);
  for (let first = 0; first < parts.length; first++) {
    let run = "";
    for (const part of parts.slice(first, first + MAX_NAME_PARTS)) {
      run += part;
      yield run;
    }
  }
}

export class Forgotten implements Renaming {
  readonly #authors: Set<string>;
  readonly #authorLetters: Set<string>;
  readonly #ids: Record<RecordType, Set<string>>;

  constructor({ authors, ids }: Removals) {
    this.#authors = new Set(authors);
    this.#authorLetters = new Set(authors.map(lettersOf));
    this.#ids = { comments: new Set(ids.comments), submissions: new Set(ids.submissions) };
  }

  isName(name: unknown): boolean {
    return typeof name === "string" && this.#authors.has(name.toLowerCase());
  }

  rename(name: string): string | undefined {
    return this.#authors.has(name) ? PLACEHOLDER : undefined;
  }

  #hasId(type: RecordType, id: unknown): boolean {
    return typeof id === "string" && this.#ids[type].has(bareId(id).toLowerCase());
  }

  isFullname(fullname: string): boolean {
    const type = typeOfPrefix(fullname);
    return type !== undefined && this.#hasId(type, fullname);
  }

  /** Whether a forgotten name stands in a file's name or in any other text, alone or as part of a longer word. */
  isNamedIn(text: string): boolean {
    return text.split(/[^\w\\-]+/).some((word) => runsOf(word).some((run) => this.#authorLetters.has(run)));
  }

  /** Whether a forgotten name or id is in the text. For a line that cannot be parsed as a record. */
  isConcernedIn(text: string): boolean {
    const isListedId = (word: string): boolean => this.#hasId("comments", word) || this.#hasId("submissions", word);
    return this.isNamedIn(text) || text.split(/\W+/).some(isListedId);
  }

  hidesSlug({ owner, id, slug }: PostLink): boolean {
    if (this.isName(owner) || this.#hasId("submissions", id)) return true;
    // A slug drops the slash of u/name, and its hyphens.
    const spellings = runsOf(slug).flatMap((run) => [run, run.replace(/^u/, ""), run.replace(/^user/, "")]);
    return spellings.some((letters) => this.#authorLetters.has(letters));
  }

  keptOf(nested: JsonObject): JsonObject | undefined {
    const type = "title" in nested || "selftext" in nested ? "submissions" : "comments";
    const isRecord = type === "submissions" || "body" in nested;
    if (this.isName(nested.author) || isRecord && this.#hasId(type, nested.id)) return undefined;
    // A collection gives its owner's account id beside the name.
    if (this.isName(nested.author_name) && "author_id" in nested) return { ...nested, author_id: PLACEHOLDER };
    // The API gives a comment its submission's title.
    const quotesTitle = "link_title" in nested &&
      (this.isName(nested.link_author) || this.#hasId("submissions", nested.link_id));
    return quotesTitle ? { ...nested, link_title: PLACEHOLDER } : nested;
  }

  removesPrinted(text: string): boolean {
    const members = Array.from(text.matchAll(PYTHON_MEMBER), ([, key, value]) => ({ key, value }));
    return members.some(({ key, value }) => key === "id" ? this.#hasId("submissions", value) : this.isName(value));
  }

  /** A whole record as JSON, cleared. Undefined when the record itself is forgotten. */
  clearRecord(json: string, type: RecordType): string | undefined {
    if (this.#hasId(type, String(JSON.parse(json).id))) return undefined;
    return renameInCell("raw", json, this) ?? undefined;
  }
}
