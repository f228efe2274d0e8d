// Which records are wanted. It is plain data, so that it can go to every worker.

import type { SharedIds } from "../../records/id-set.ts";
import type { IdsByType } from "../../records/ids.ts";
import type { Interval } from "../../records/intervals.ts";
import type { Removals } from "../../records/removals.ts";
import { MATCHED, type RecordType } from "../../records/schema.ts";
import type { Condition } from "./condition-syntax.ts";

/** A byte for each item of a list, or each slot of a set of ids. Any worker sets it on meeting a record with it. */
export type FoundFlags = Uint8Array<SharedArrayBuffer>;

export interface TextRules {
  /** Any one of them, as a whole word or phrase. */
  words?: string[];
  /** All of them, in web search syntax. */
  searches?: string[];
  /** Any one of them, anywhere. */
  terms?: string[];
  /** Any one of them. */
  patterns?: string[];
}

/** Names are in lower case, without prefixes. A record must pass every rule that is given. */
export interface Selection extends TextRules {
  removals?: Removals;
  period?: Interval;
  subreddits?: string[];
  authors?: string[];
  ids?: IdsByType<SharedIds>;
  linkIds?: SharedIds;
  /** These threads, and these comments that name none. The threads all lie in `subreddits`, where that is given. */
  threads?: { ids: SharedIds; orphans: SharedIds; subreddits?: string[] };
  excludedSubreddits?: string[];
  excludedAuthors?: string[];
  minScore?: number;
  maxScore?: number;
  conditions?: Condition[];
  /** What the first rows of an order are known to have in its first field. Both ends are included. */
  range?: { field: string; min: number; max: number };
  sample?: { rate: number; seed: number; byThread: boolean };
  dropDeleted?: boolean;
  dropBots?: boolean;

  // The rest chooses no records.

  /** `key` is in hex, and `names` are known to be users'. */
  pseudonyms?: { key: string; names: string[] };
  decodesEntities?: boolean;
  /**
   * Given where the terms that each record matched will be asked for. With `types`, the selection has been widened
   * from this one, and only the records of those types that pass it have matched anything.
   */
  matching?: { selection: Selection; types?: readonly RecordType[] };
  found?: {
    subreddits?: FoundFlags;
    authors?: FoundFlags;
    ids?: IdsByType<FoundFlags>;
    linkIds?: FoundFlags;
    /** For each condition, whether any record had its field. */
    conditions?: FoundFlags;
  };
}

export function textRulesOf({ words, searches, terms, patterns }: TextRules): TextRules {
  return { words, searches, terms, patterns };
}

export function hasTextRule(rules: TextRules): boolean {
  return Object.values(textRulesOf(rules)).some(Boolean);
}

export function withoutTextRules(selection: Selection): Selection {
  const conditions = selection.conditions?.filter(({ field }) => field !== MATCHED);
  return {
    ...selection,
    ...textRulesOf({}),
    conditions: conditions?.length ? conditions : undefined,
    matching: undefined,
    found: undefined,
  };
}

/** What changes the kept records, and chooses none. */
export function rewritingOf({ pseudonyms, decodesEntities }: Selection): Selection {
  return { pseudonyms, decodesEntities };
}

const NO_RULES: (keyof Selection)[] = ["pseudonyms", "decodesEntities", "matching", "found"];

/** The names of the rules that the selection has. */
export function rulesOf(selection: Selection): (keyof Selection)[] {
  const isRule = (name: keyof Selection): boolean =>
    !NO_RULES.includes(name) && selection[name] !== undefined && selection[name] !== false;
  return (Object.keys(selection) as (keyof Selection)[]).filter(isRule);
}

/** The same selection, whose records can say which terms they matched. */
export function withMatching(selection: Selection): Selection {
  return hasTextRule(selection) ? { ...selection, matching: { selection: textRulesOf(selection) } } : selection;
}
