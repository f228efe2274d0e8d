// The one account of where a record can spell a user's name. Pseudonyms and forgetting both replace names through it.

import type { Column } from "../../records/batch.ts";
import { isJsonObject, type JsonObject } from "../../records/convert-value.ts";
import { parseExactly } from "../../records/nested-fields.ts";
import { fieldNames } from "../../records/schema.ts";
import { copyIn, heapBytes, kernel } from "../../runtime/kernel.ts";

export interface PostLink {
  /** The user on whose profile the post stands. */
  owner?: string;
  id: string;
  /** The title, as it is worked into the address. */
  slug: string;
}

/** What to do about names. Each is given in lower case, without Markdown's escapes. */
export interface Renaming {
  /** Undefined leaves the name as it is. */
  rename(name: string): string | undefined;
  /** Whether a word that stands without `u/` is known to be a user's name. */
  isName(word: string): boolean;
  hidesSlug(link: PostLink): boolean;
  /** What to keep of a nested object, such as a crossposted submission. Undefined removes it. */
  keptOf?(nested: JsonObject): JsonObject | undefined;
  /** Whether to remove a nested value that is not JSON, such as Python prints. No part of it can be taken out alone. */
  removesPrinted?(text: string): boolean;
}

/** Keys whose whole value is a user's name or account id, at the top or nested. */
const NAME_KEY =
  /^(author|author_fullname|author_id|author_name|\w*_author|(approved|banned|removed|deleted|mod_reason)_by|user_?name|user|awarders)$/;
const SUBREDDIT_KEY = /^(subreddit|display_name)$/;
const FIXED_FIELDS = new Set([...fieldNames("comments"), ...fieldNames("submissions")]);

// A link inside another link has its marks escaped, and Markdown may escape an underscore.
const SLASH = String.raw`(?:\\?/|%2F)`;
const NAME = String.raw`(?:[a-z\d-]|\\{0,2}_|%5F|%2D)+`;
const PROFILE = String.raw`(?:u|user)${SLASH}|r${SLASH}u\\?_`;
const BEFORE_NAME = [
  String.raw`(?:(?<![a-z\d])|(?<=%2F))(?:u${SLASH}|(?:r${SLASH}|self\.)u\\?_)`,
  String.raw`(?<=/|%2F)user${SLASH}`,
  // A message to a user. One to a subreddit's moderators has r/ in that place.
  String
    .raw`compose${SLASH}?(?:\?|%3F)(?:[^\s)]{0,500}?(?:&|&amp;|%26))??to(?:=|%3D)(?!${SLASH}?(?:r|u|user)${SLASH}|%23)`,
  // A nested record as Python prints it, which is how it comes back from a CSV file.
  String.raw`'author(?:_name)?': '`,
  // A search for a user's posts.
  String.raw`(?:[?&+=]|&amp;|%20)author(?:=|:|%3A)`,
];
const MENTION = new RegExp(`(${BEFORE_NAME.join("|")})(${NAME})`, "gi");
const POST_LINK = new RegExp(
  String.raw`((?:reddit\.com|(?:${PROFILE})(${NAME})|r${SLASH}[\w\\]+)${SLASH}comments${SLASH}(\w+)${SLASH})` +
    String.raw`((?:(?!%2F|%3F)[\p{L}\p{N}\p{M}_%\\-])+)`,
  "giu",
);
/**
 * A word with a digit or an underscore in it, that is not a subreddit's name. The match starts at that sign, and the
 * group holds what stands before it. Trying every word from its start takes six times as long.
 */
const ODD_WORD = /[\d_](?<=(?<![\w\\-]|(?<![a-z\d])r\/)([a-z-]{0,20}(?:\\(?=_))?)[\d_])(?:[\w-]|\\_)*/gi;

/** What kernel/name-signs.ts marks a text with that has such a word and no mention. */
const ODD_WORD_SIGN = 1;

export function isNameField(key: string): boolean {
  return NAME_KEY.test(key);
}

function spelling(name: string): string {
  const lowered = name.toLowerCase();
  if (!/[\\%]/.test(lowered)) return lowered;
  return lowered.replaceAll("\\", "").replaceAll("%5f", "_").replaceAll("%2d", "-");
}

/** A name that cannot be an ordinary word. Any other is replaced only where it is marked as a name. */
export function isDistinctive(name: string): boolean {
  const hasLetters = /[a-z]/.test(name);
  return hasLetters && (name.includes("_") || /\d/.test(name) && name.length >= 8);
}

/** The names that stand behind `u/` and the like. */
export function mentionedIn(text: string): string[] {
  return Array.from(text.matchAll(MENTION), ([, , name]) => spelling(name));
}

/** Markdown sets a name in italics with underscores, which a name may also begin or end with. */
function renameWord(word: string, renaming: Renaming, isKnown: (name: string) => boolean): string {
  if (isKnown(spelling(word))) return renaming.rename(spelling(word)) ?? word;
  if (!/^[_-]|[_-]$/.test(word)) return word;
  const [, before, inner, after] = /^([_-]*)(.*?)([_-]*)$/s.exec(word)!;
  const renamed = inner && isKnown(spelling(inner)) ? renaming.rename(spelling(inner)) : undefined;
  return renamed === undefined ? word : before + renamed + after;
}

function replaceOddWords(text: string, replace: (word: string) => string): string {
  let replaced = "";
  let done = 0;
  for (const match of text.matchAll(ODD_WORD)) {
    const [fromSign, beforeSign] = match;
    replaced += text.slice(done, match.index - beforeSign.length);
    replaced += replace(beforeSign + fromSign);
    done = match.index + fromSign.length;
  }
  return replaced + text.slice(done);
}

function renameInProse(text: string, renaming: Renaming): string {
  const hideSlug = (link: string, start: string, owner: string | undefined, id: string, slug: string): string => {
    const isHidden = slug !== "comment" && renaming.hidesSlug({ owner: owner && spelling(owner), id, slug });
    return isHidden ? `${start}_` : link;
  };
  const isRenamed = (name: string): boolean => renaming.rename(name) !== undefined;
  const isBareName = (name: string): boolean => isDistinctive(name) && renaming.isName(name);
  const withoutSlugs = text.includes("comments") ? text.replace(POST_LINK, hideSlug) : text;
  const withoutMentions = withoutSlugs.replace(
    MENTION,
    (_, before, name) => before + renameWord(name, renaming, isRenamed),
  );
  return replaceOddWords(withoutMentions, (word) => renameWord(word, renaming, isBareName));
}

function renameInText(key: string, text: string, renaming: Renaming, author?: string): string {
  if (isNameField(key)) return renaming.rename(spelling(text)) ?? text;
  if (SUBREDDIT_KEY.test(key)) {
    const owner = /^u_/i.test(text) ? renaming.rename(spelling(text.slice(2))) : undefined;
    return owner === undefined ? text : `u_${owner}`;
  }
  const renamed = renameInProse(text, renaming);
  if (!author || !key.includes("flair")) return renamed;
  // A flair often repeats its owner's name, however ordinary that is.
  if (!renamed.toUpperCase().includes(author.toUpperCase())) return renamed;
  const ownName = new RegExp(`(?<![\\w/-])${RegExp.escape(author)}(?![\\w-])`, "gi");
  return renamed.replace(ownName, (name) => renaming.rename(spelling(name)) ?? name);
}

/** Where only the object's other members tell: a mention in rich text, and a profile that is titled after its owner. */
function holdsName(object: JsonObject, member: string): boolean {
  if (member === "t") return object.e === "u/";
  return member === "title" && `u_${object.title}`.toLowerCase() === String(object.display_name).toLowerCase();
}

function renameInValue(key: string, value: unknown, renaming: Renaming, author?: string): unknown {
  // An export may hold a nested value as a text of JSON.
  if (typeof value === "string") return renameInCell(key, value, renaming, author);
  if (Array.isArray(value)) {
    // A moderator's report is [reason, name].
    const isReport = key === "mod_reports" && typeof value[1] === "string";
    const keyAt = (place: number): string => isReport && place === 1 ? "author" : key;
    return value.map((item, place) => renameInValue(keyAt(place), item, renaming, author))
      .filter((item) => item !== undefined);
  }
  if (!isJsonObject(value)) return value;
  const kept = renaming.keptOf ? renaming.keptOf(value) : value;
  if (!kept) return undefined;
  const owner = typeof kept.author === "string" ? kept.author : author;
  const membersInheritKey = key.includes("flair") || isNameField(key);
  const keyOf = (member: string): string => {
    if (holdsName(kept, member)) return "author";
    return membersInheritKey ? key : member;
  };
  const members = Object.entries(kept).map(([member, item]) => {
    return [member, renameInValue(keyOf(member), item, renaming, owner) ?? null];
  });
  return Object.fromEntries(members);
}

/** For records in which a bare word is a name only if it is their author's, or one that these columns mention. */
export interface NameSources {
  authors: Column;
  mentioning: Column[];
}

function signsIn({ offsets, data }: Column, rows: number): number {
  const signs = kernel.allocate(rows);
  kernel.markNameSigns(offsets, data, rows, signs);
  return signs;
}

/** The address of a byte for each row, 0 where `renameInCell` would find no name. */
export function markPossibleNames(column: Column, rows: number, sources?: () => NameSources): number {
  const isProse = FIXED_FIELDS.has(column.name) && !isNameField(column.name) && !column.name.includes("flair");
  if (!isProse) return column.valid;
  const marks = signsIn(column, rows);
  if (sources && heapBytes(marks, rows).includes(ODD_WORD_SIGN)) {
    const { authors, mentioning } = sources();
    const others = Uint32Array.from(mentioning, (other) => other === column ? marks : signsIn(other, rows));
    const { offsets, data } = column;
    kernel.unmarkStrangeWords(offsets, data, authors.offsets, authors.data, copyIn(others), others.length, rows, marks);
  }
  const signs = heapBytes(marks, rows);
  for (let row = 0; row < rows; row++) signs[row] = Math.sign(signs[row]);
  return marks;
}

/** A column's value with its names replaced. Null when it is a nested object that is to be removed. */
export function renameInCell(path: string, text: string, renaming: Renaming, author?: string): string | null {
  const field = path.slice(path.lastIndexOf(".") + 1);
  if (FIXED_FIELDS.has(field) || !/^[[{]/.test(text)) return renameInText(field, text, renaming, author);
  let parsed;
  try {
    parsed = parseExactly(text);
  } catch {
    return renaming.removesPrinted?.(text) ? null : renameInText(field, text, renaming, author);
  }
  const renamed = JSON.stringify(renameInValue(field, parsed, renaming, author)) ?? null;
  return renamed === JSON.stringify(parsed) ? text : renamed;
}
