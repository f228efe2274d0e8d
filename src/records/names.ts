// Subreddits, users and ids as people write them, reduced to the lower-case form in which they are compared.

import { bareId, type RecordId, typeOfPrefix } from "./ids.ts";

export type EntityKind = "subreddit" | "user";

export interface Entity {
  kind: EntityKind;
  name: string;
}

const REDDIT_ADDRESS = /^(?:https?:\/\/)?(?:\w+\.)*reddit\.com(?=\/)/i;

/** A name without `r/` or `u/` is of `defaultKind`. A profile's subreddit, `u_Name`, keeps its prefix. */
export function parseEntity(text: string, defaultKind: EntityKind): Entity | undefined {
  const path = text.trim().replace(REDDIT_ADDRESS, "").toLowerCase();
  const [, prefix, name] = /^\/?(r|u|user)\/([^/?#]+)(?:[/?#].*)?$/.exec(path) ?? ["", undefined, path];
  // Old subreddits have dots and colons: reddit.com, t:1990s.
  if (!/^(\[(deleted|removed)\]|[\w-][\w.:-]{0,63})$/.test(name)) return undefined;
  if (!prefix) return { kind: defaultKind, name };
  return { kind: prefix === "r" ? "subreddit" : "user", name };
}

/** What Reddit shows in place of a text or a name that is gone, in lower case. */
export const PLACEHOLDERS = ["[deleted]", "[removed]", "[ removed by reddit ]", "[deleted by user]"];

/** Whether the name is what Reddit shows in place of an account that is gone. It stands for many people. */
export function isNobody(name: string): boolean {
  return name === "[deleted]" || name === "[removed]";
}

export function parseId(text: string): RecordId | undefined {
  const path = text.trim().replace(REDDIT_ADDRESS, "").toLowerCase();
  const [, post, comment] = /^(?:\/\w+\/[^/]+)?\/comments\/(\w+)(?:\/[^/?#]*\/(\w+))?/.exec(path) ?? [];
  if (post) return comment ? { type: "comments", id: comment } : { type: "submissions", id: post };
  const type = typeOfPrefix(path);
  const id = type ? bareId(path) : path;
  return /^[a-z\d]+$/.test(id) ? { type, id } : undefined;
}
