// The authors and records that `forget` has listed. The list only grows.

import { createHmac, randomBytes } from "node:crypto";
import { join } from "node:path";
import type { Removals } from "../records/removals.ts";
import { readTextIfExists, writeDurably } from "../runtime/files.ts";
import type { Directories } from "./layout.ts";

export interface RemovalList {
  format: 1;
  /** Digests are public. Without this secret in them, guessing names would show who asked to be removed. */
  salt: string;
  /** One for each state that the list has had, the current one last. */
  digests: string[];
  removals: Removals;
}

export function removalListPath(directories: Directories): string {
  return join(directories.data, "forget.json");
}

function digestOf(salt: string, { authors, ids }: Removals): string {
  return createHmac("sha256", salt).update(JSON.stringify([authors, ids.comments, ids.submissions])).digest("hex");
}

/** What a result records of the list that it was made under. */
export function currentDigest(list: RemovalList | undefined): string | undefined {
  return list?.digests.at(-1);
}

export function readRemovalList(directories: Directories): RemovalList | undefined {
  const path = removalListPath(directories);
  const text = readTextIfExists(path);
  if (text === undefined) return undefined;
  try {
    const list: RemovalList = JSON.parse(text);
    if (list.format === 1 && digestOf(list.salt, list.removals) === currentDigest(list)) return list;
  } catch {
    // It is reported below.
  }
  throw new Error(`${path} is damaged or was edited; restore it from a copy, and add to it only with arctic forget`);
}

/** Hold the list's lock. */
export async function addRemovals(directories: Directories, added: Removals): Promise<RemovalList> {
  const before = readRemovalList(directories);
  const both = (old: string[] = [], more: string[]): string[] => [...new Set([...old, ...more])].sort();
  const { authors, ids } = before?.removals ?? {};
  const removals = {
    authors: both(authors, added.authors),
    ids: {
      comments: both(ids?.comments, added.ids.comments),
      submissions: both(ids?.submissions, added.ids.submissions),
    },
  };
  const salt = before?.salt ?? randomBytes(32).toString("hex");
  const list: RemovalList = {
    format: 1,
    salt,
    digests: [...new Set([...before?.digests ?? [], digestOf(salt, removals)])],
    removals,
  };
  await writeDurably(removalListPath(directories), JSON.stringify(list, null, 2) + "\n");
  return list;
}
