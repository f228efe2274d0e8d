// The flags of a selection that take lists, and so may name files.

import { STDIN } from "../records/dump-names.ts";
import { UsageError } from "../runtime/errors.ts";
import type { SelectionFlags } from "./selection.ts";

/** A list of this name is read from standard input. */
export const LIST_ON_STDIN = "@-";

export function listValues(flags: SelectionFlags): string[] {
  const { subreddit, excludeSubreddit, author, excludeAuthor, id, linkId, word, contains } = flags;
  return [subreddit, excludeSubreddit, author, excludeAuthor, id, linkId, word, contains].flatMap((list) => list ?? []);
}

export function refuseSharedStdin(flags: SelectionFlags, inputs: string[]): void {
  const readers = [
    ...listValues(flags).filter((value) => value === LIST_ON_STDIN),
    ...inputs.filter((input) => input === STDIN),
  ];
  if (readers.length > 1) {
    throw new UsageError("standard input can give only one list or one dump; put the other in a file");
  }
}
