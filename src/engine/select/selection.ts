// Which records are wanted. It is plain data, so that it can go to every worker and into a manifest.

import type { Interval } from "../../records/intervals.ts";
import type { RecordType } from "../../records/schema.ts";

export type IdsByType = Record<RecordType, string[]>;

/** What `forget` has listed. */
export interface Removals {
  authors: string[];
  ids: IdsByType;
}

/** Names and ids are in lower case, without prefixes. A record must pass every part that is given. */
export interface Selection {
  removals?: Removals;
  period?: Interval;
  subreddits?: string[];
  authors?: string[];
  ids?: IdsByType;
  linkIds?: string[];
  /** The second pass of `--threads`: these discussions, and these comments that name none. */
  threads?: { ids: string[]; loners: string[] };
  excludedAuthors?: string[];
  minScore?: number;
  sample?: { rate: number; seed: number; byThread: boolean };
  dropDeleted?: boolean;
  /** Any one of them. */
  terms?: string[];
  /** Any one of them. */
  patterns?: string[];
  /** In hex. It changes the kept records, and chooses none. */
  pseudonymKey?: string;
}

export const TEXT_FIELDS: Record<RecordType, string[]> = { comments: ["body"], submissions: ["title", "selftext"] };
/** The field that names a record's discussion. */
export const THREAD_FIELD: Record<RecordType, string> = { comments: "link_id", submissions: "id" };
