// What the argument of `query` stands for: the store, some months of it, a subreddit, a user, or a folder.

import type { Selection } from "../engine/select/selection.ts";
import type { Scope } from "../jobs/query/shard-records.ts";
import { looksLikeMonths, type Month, monthOf, REDDIT_BEGAN, resolveMonths } from "../records/months.ts";
import { type Entity, parseEntity } from "../records/names.ts";
import { NoDataError, UsageError } from "../runtime/errors.ts";
import { statIfExists } from "../runtime/files.ts";
import { isDatasetAddress } from "../sources/hub/address.ts";
import { absolutePath } from "./settings.ts";

export interface ResolvedScope {
  scope: Scope;
  /** Narrowed to the subreddit or user that the scope names. */
  selection: Selection;
  /** How to get what is missing. */
  remedy: string;
}

const STORE: Scope = { kind: "store" };

export function isMarkedAsName(text: string): boolean {
  return /^\/?(r|u|user)\/|reddit\.com\//i.test(text);
}

export function monthsOfScope(text: string): Month[] {
  return resolveMonths({ months: [text] }, { first: REDDIT_BEGAN, last: monthOf(Date.now() / 1000)! });
}

function entityScope({ kind, name }: Entity, selection: Selection): ResolvedScope {
  const list = kind === "user" ? "authors" : "subreddits";
  const names = (selection[list] ?? [name]).filter((listed) => listed === name);
  const { pseudonyms } = selection;
  const named = pseudonyms && kind === "user" ? { ...pseudonyms, names: [...pseudonyms.names, name] } : pseudonyms;
  const fetching = `try: arctic ${kind === "user" ? "user" : "sub"} ${name}`;
  const scope: Scope = { kind: "store", subreddit: kind === "subreddit" ? name : undefined };
  const isYear = kind === "subreddit" && /^20\d\d$/.test(name);
  const remedy = isYear ? `for the year, write ${name}-01..${name}-12; for the subreddit, ${fetching}` : fetching;
  return { scope, selection: { ...selection, [list]: names, pseudonyms: named }, remedy };
}

/** Undefined where the path holds no Parquet and the text may be a name instead. */
async function folderScope(text: string, mayBeName: boolean): Promise<Scope | undefined> {
  const { openFolder } = await import("../jobs/query/open-folder.ts");
  const scope = openFolder(absolutePath(text), { mustHoldParquet: !mayBeName });
  if (!scope && !mayBeName) throw new NoDataError(`${text} holds no Parquet file`);
  return scope;
}

export async function resolveScope(
  text: string | undefined,
  isUser: boolean,
  selection: Selection,
): Promise<ResolvedScope> {
  if (text === undefined) {
    return { scope: STORE, selection, remedy: "fill the store with arctic process, pull --process, sub or user" };
  }
  if (isDatasetAddress(text)) {
    throw new UsageError("only query and count read a dataset in place; arctic pull --source brings it here");
  }
  if (!isUser && looksLikeMonths(text)) {
    const months = monthsOfScope(text);
    return { scope: { kind: "store", months }, selection, remedy: `try: arctic pull ${text} --process` };
  }
  const entity = parseEntity(text, isUser ? "user" : "subreddit");
  const isSurelyName = isUser || entity !== undefined && isMarkedAsName(text);
  const info = isSurelyName ? undefined : statIfExists(absolutePath(text));
  // A file such as comments.jsonl would pass for a subreddit's name, since old ones have dots.
  const mayBeName = entity !== undefined && !(info?.isFile && text.includes("."));
  const folder = info && await folderScope(text, mayBeName);
  if (folder) return { scope: folder, selection, remedy: "the folder has no shards of that type" };
  if (!entity) throw new UsageError(`"${text}" is not a subreddit, a user, months or a folder that exists`);
  const resolved = entityScope(entity, selection);
  if (!info?.isDirectory) return resolved;
  return { ...resolved, remedy: `the folder ${text} holds no Parquet; for the name, ${resolved.remedy}` };
}
