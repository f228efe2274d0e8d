// Reddit's ids. An id is a number in base 36, and a "fullname" is an id behind the prefix of its type.

import type { RecordType } from "./schema.ts";

const PREFIXES: Record<RecordType, string> = { comments: "t1_", submissions: "t3_" };
const PREFIX = /^t\d_(?=.)/s;

export interface RecordId {
  /** Known from a prefix, or from a link. */
  type?: RecordType;
  id: string;
}

export type IdsByType<Ids = string[]> = Record<RecordType, Ids>;

export function fullname(type: RecordType, id: string): string {
  return PREFIXES[type] + id;
}

export function hasPrefix(text: string): boolean {
  return PREFIX.test(text);
}

export function bareId(text: string): string {
  return text.replace(PREFIX, "");
}

export function typeOfPrefix(text: string): RecordType | undefined {
  if (text.startsWith(PREFIXES.comments)) return "comments";
  return text.startsWith(PREFIXES.submissions) ? "submissions" : undefined;
}
