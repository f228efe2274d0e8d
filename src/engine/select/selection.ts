// Which records are wanted. It is plain data, so that it can go to every worker.

import type { SharedIds } from "../../records/id-set.ts";
import type { IdsByType } from "../../records/ids.ts";
import type { Interval } from "../../records/intervals.ts";
import type { Removals } from "../../records/removals.ts";

/** A byte for each name of a list, or each slot of a set of ids. Any worker sets it on meeting a record with it. */
export type FoundFlags = Uint8Array<SharedArrayBuffer>;

export function hasTextRule({ words, terms, patterns }: Selection): boolean {
  return Boolean(words ?? terms ?? patterns);
}

/** Names are in lower case, without prefixes. A record must pass every part that is given. */
export interface Selection {
  removals?: Removals;
  period?: Interval;
  subreddits?: string[];
  authors?: string[];
  ids?: IdsByType<SharedIds>;
  linkIds?: SharedIds;
  /** These threads, and these comments that name none. The threads all lie in `subreddits`, where that is given. */
  threads?: { ids: SharedIds; orphans: SharedIds; subreddits?: string[] };
  excludedAuthors?: string[];
  minScore?: number;
  sample?: { rate: number; seed: number; byThread: boolean };
  dropDeleted?: boolean;
  /** Any one of them, as a whole word or phrase. */
  words?: string[];
  /** Any one of them, anywhere. */
  terms?: string[];
  /** Any one of them. */
  patterns?: string[];
  /** It changes the kept records, and chooses none. `key` is in hex, and `names` are known to be users'. */
  pseudonyms?: { key: string; names: string[] };
  found?: { subreddits?: FoundFlags; authors?: FoundFlags; ids?: IdsByType<FoundFlags>; linkIds?: FoundFlags };
}
