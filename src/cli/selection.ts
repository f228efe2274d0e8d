// From the selection's flags to the selection.

import { createHash } from "node:crypto";
import { compilePattern } from "../engine/select/pattern-syntax.ts";
import type { Selection } from "../engine/select/selection.ts";
import { parsePeriod } from "../records/dates.ts";
import type { RecordType } from "../records/schema.ts";
import { messageOf, UsageError } from "../runtime/errors.ts";
import { expandHome } from "./settings.ts";

/** A shorter key can be guessed, and with it every name. */
const MIN_KEY_BYTES = 16;

export type SelectionFlags = {
  subreddit?: string[];
  author?: string[];
  excludeAuthor?: string[];
  id?: string[];
  linkId?: string[];
  word?: string[];
  contains?: string[];
  regex?: string[];
  minScore?: number;
  after?: string;
  before?: string;
  kind?: RecordType[];
  dropDeleted?: boolean;
  sample?: number;
  seed?: number;
  threads?: boolean;
  pseudonymize?: string;
};

async function readKey(path: string): Promise<string> {
  const bytes = await Deno.readFile(expandHome(path)).catch((error) => {
    throw new UsageError(`--pseudonymize: cannot read the key: ${messageOf(error)}`);
  });
  // An editor's byte order mark or line end must not change every pseudonym.
  const key = Array.from(bytes, (byte) => String.fromCharCode(byte)).join("").replace(/^\xef\xbb\xbf|[\r\n]+$/g, "");
  if (key.length < MIN_KEY_BYTES) {
    throw new UsageError(
      `--pseudonymize: ${path} has under ${MIN_KEY_BYTES} bytes; make a key with: openssl rand -hex 32`,
    );
  }
  return createHash("sha256").update(key, "latin1").digest("hex");
}

type Lists = Pick<Selection, "subreddits" | "authors" | "excludedAuthors" | "ids" | "linkIds" | "words" | "terms">;

async function resolveLists(
  { subreddit, author, excludeAuthor, id, linkId, word, contains }: SelectionFlags,
): Promise<Lists> {
  if (![subreddit, author, excludeAuthor, id, linkId, word, contains].some(Boolean)) return {};
  const { idSets, nameList, termList, threadSet, wordList } = await import("./lists.ts");
  return {
    subreddits: subreddit && nameList(subreddit, "--subreddit", "subreddit"),
    authors: author && nameList(author, "--author", "user"),
    excludedAuthors: excludeAuthor && nameList(excludeAuthor, "--exclude-author", "user", { keepsNobody: true }),
    ids: id && idSets(id, "--id"),
    linkIds: linkId && threadSet(linkId, "--link-id"),
    words: word && wordList(word, "--word"),
    terms: contains && termList(contains, "--contains"),
  };
}

export async function resolveSelection(flags: SelectionFlags): Promise<Selection> {
  const { sample: rate, seed, threads: byThread = false, regex: patterns, minScore, dropDeleted, pseudonymize } = flags;
  if (seed !== undefined && rate === undefined) throw new UsageError("--seed needs --sample");
  patterns?.forEach(compilePattern);
  const period = parsePeriod(flags.after, flags.before);
  const lists = await resolveLists(flags);
  const names = [...lists.authors ?? [], ...lists.excludedAuthors ?? []];
  return {
    period,
    ...lists,
    patterns,
    minScore,
    dropDeleted,
    sample: rate === undefined ? undefined : { rate, seed: seed ?? 0, byThread },
    pseudonyms: pseudonymize === undefined ? undefined : { key: await readKey(pseudonymize), names },
  };
}
