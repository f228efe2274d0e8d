// Subreddits, users and ids as people write them, reduced to the lower-case form in which they are compared.

import type { RecordType } from "./schema.ts";

export type EntityKind = "subreddit" | "user";

export interface Entity {
  kind: EntityKind;
  name: string;
}

const REDDIT_ADDRESS = /^(?:https?:\/\/)?(?:\w+\.)*reddit\.com(?=\/)/i;

/** A name without `r/` or `u/` is of the `usual` kind. A profile's subreddit, `u_Name`, keeps its prefix. */
export function parseEntity(text: string, usual: EntityKind): Entity | undefined {
  const path = text.trim().replace(REDDIT_ADDRESS, "").toLowerCase();
  const [, prefix, name] = /^\/?(r|u|user)\/([^/?#]+)(?:[/?#].*)?$/.exec(path) ?? ["", undefined, path];
  // Old subreddits have dots and colons: reddit.com, t:1990s.
  if (!/^(\[(deleted|removed)\]|[\w-][\w.:-]{0,63})$/.test(name)) return undefined;
  return { kind: prefix ? prefix === "r" ? "subreddit" : "user" : usual, name };
}

export interface RecordId {
  /** Known from a `t1_` or `t3_` prefix, or from a link. */
  type?: RecordType;
  id: string;
}

export function parseId(text: string): RecordId | undefined {
  const path = text.trim().replace(REDDIT_ADDRESS, "").toLowerCase();
  const [, post, comment] = /^(?:\/\w+\/[^/]+)?\/comments\/(\w+)(?:\/[^/?#]*\/(\w+))?/.exec(path) ?? [];
  if (post) return comment ? { type: "comments", id: comment } : { type: "submissions", id: post };
  const [, prefix, id] = /^(?:t([13])_)?([a-z\d]+)$/.exec(path) ?? [];
  return id ? { type: prefix ? prefix === "1" ? "comments" : "submissions" : undefined, id } : undefined;
}
