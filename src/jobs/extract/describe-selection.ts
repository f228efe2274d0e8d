// A selection as a paper would state it, for an extraction's manifest.

import { createHash } from "node:crypto";
import type { Question } from "../../engine/question.ts";
import { spellCondition } from "../../engine/select/condition-syntax.ts";
import type { Forgotten } from "../../engine/select/forgotten.ts";
import type { Selection } from "../../engine/select/selection.ts";
import { timeKeyOf } from "../../records/derived-fields.ts";
import { idOfKey, IdSet, type SharedIds } from "../../records/id-set.ts";
import { digestOf } from "../../runtime/hash.ts";

/** A longer list of ids is given as its length and digest. */
const MAX_LISTED_IDS = 10_000;
/** Goes up when pseudonyms come to cover more, so that older output is never mixed with newer. */
const PSEUDONYM_RULES = 2;
/** The lists that may name a user. */
const NAMING_LISTS = [
  "subreddits",
  "excludedSubreddits",
  "authors",
  "excludedAuthors",
  "words",
  "searches",
  "terms",
  "patterns",
  "conditions",
] as const;

export type Described = Record<string, unknown>;

export function digestOfIds(ids: SharedIds): string {
  return createHash("sha256").update(new Uint8Array(IdSet.of(ids).sortedKeys().buffer)).digest("hex");
}

function describeIds(ids: SharedIds): unknown {
  if (ids.size <= MAX_LISTED_IDS) {
    const spelled = Array.from(IdSet.of(ids).sortedKeys(), idOfKey);
    if (!spelled.includes(undefined)) return spelled;
  }
  return { count: ids.size, digest: digestOfIds(ids) };
}

const hidden = (list: unknown[], secret: string): unknown => ({ count: list.length, digest: digestOf([secret, list]) });

/** Under pseudonyms it names no user, and it never holds the key or the removal list. */
export function describeSelection(selection: Selection): Described {
  const { period, subreddits, authors, excludedAuthors, ids, linkIds, words, terms, patterns, pseudonyms } = selection;
  const { excludedSubreddits, searches, conditions, minScore, maxScore, dropDeleted, dropBots, sample } = selection;
  const date = (seconds?: number): string | undefined =>
    seconds === undefined ? undefined : new Date(seconds * 1000).toJSON() ?? undefined;
  // Any term or pattern may be a name.
  const unnamed = (list?: string[]): unknown => pseudonyms && list ? hidden(list, pseudonyms.key) : list;
  const withoutProfiles = (names?: string[]): unknown =>
    names?.some((name) => name.startsWith("u_")) ? unnamed(names) : names;
  return {
    after: date(period?.[0]),
    before: date(period?.[1]),
    subreddits: withoutProfiles(subreddits),
    excludedSubreddits: withoutProfiles(excludedSubreddits),
    authors: unnamed(authors),
    excludedAuthors: unnamed(excludedAuthors),
    ids: ids && { comments: describeIds(ids.comments), submissions: describeIds(ids.submissions) },
    linkIds: linkIds && describeIds(linkIds),
    words: unnamed(words),
    searches: unnamed(searches),
    terms: unnamed(terms),
    patterns: unnamed(patterns),
    conditions: unnamed(conditions?.map(spellCondition)),
    minScore,
    maxScore,
    dropDeleted,
    dropBots,
    sample,
    unescaped: selection.decodesEntities,
    pseudonymKeyDigest: pseudonyms && digestOf(pseudonyms.key),
    pseudonymRules: pseudonyms && PSEUDONYM_RULES,
  };
}

export function describeQuestion({ selection, wholeThreads, types, sort, sampling }: Question): Described {
  const per = sampling?.per.map((field) => timeKeyOf(field) ?? field);
  return {
    ...describeSelection(selection),
    ...wholeThreads && { threads: true, matching: types },
    sort: sort?.map(({ field, isFalling }) => isFalling ? `${field}:desc` : field),
    sampling: sampling && { ...sampling, per },
  };
}

/** The form in which a description is kept and compared: its ids in one order, and no forgotten name in it. */
export function settledDescription(described: Described, removals?: { forgotten: Forgotten; salt: string }): Described {
  const settled: Described = JSON.parse(JSON.stringify(described));
  const inOrder = (ids: unknown): unknown => Array.isArray(ids) ? describeIds(IdSet.ofIds(ids).share()) : ids;
  if (settled.linkIds) settled.linkIds = inOrder(settled.linkIds);
  if (settled.ids) {
    settled.ids = Object.fromEntries(Object.entries(settled.ids).map(([type, ids]) => [type, inOrder(ids)]));
  }
  if (settled.within) settled.within = settledDescription(settled.within as Described, removals);
  for (const name of NAMING_LISTS) {
    const list = settled[name];
    if (!removals || !Array.isArray(list)) continue;
    // A pattern may spell a boundary next to the name, as in \bname\b.
    const isNamed = (item: string): boolean => removals.forgotten.isNamedIn(item.replace(/\\[a-z]/gi, " "));
    if (list.some(isNamed)) settled[name] = hidden(list, removals.salt);
  }
  return settled;
}
