// Links between records, and names, as the dumps usually spell them. Exports and some 2023 dumps spell them otherwise.

import { bareId, fullname, hasPrefix } from "./ids.ts";

/** An id has had at most seven characters, so eight digits are a number in base 10. */
const SURELY_DECIMAL = /^\d{8,}(\.0+)?$/;
const DECIMAL = /^\d+(\.0+)?$/;

function inBase36(decimal: string): string {
  return BigInt(decimal.split(".")[0]).toString(36);
}

export function usualLinkId(text: string): string {
  if (hasPrefix(text)) return text;
  return fullname("submissions", SURELY_DECIMAL.test(text) ? inBase36(text) : text);
}

/** Without a prefix, the parent is the submission if it has that id, and otherwise a comment. */
export function usualParentId(text: string, linkId: string | null): string {
  if (hasPrefix(text)) return text;
  const submission = bareId(linkId ?? "");
  // Some submissions have an id of digits alone. No comment since 2007 has.
  const id = text !== submission && DECIMAL.test(text) ? inBase36(text) : text;
  return fullname(id === submission ? "submissions" : "comments", id);
}

/** Without the `r/` or `u/` that scrapers leave in front. As a subreddit, a profile is `u_Name`. */
export function usualName(text: string, isSubreddit: boolean): string {
  const [, prefix, name] = /^\/?([ru])\/(.+)$/s.exec(text) ?? [];
  if (name === undefined) return text;
  return isSubreddit && prefix === "u" ? `u_${name}` : name;
}
