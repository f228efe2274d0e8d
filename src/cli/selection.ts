// From the selection's flags to the selection.

import { createHash } from "node:crypto";
import { parsePeriod } from "../records/dates.ts";
import type { RecordId } from "../records/ids.ts";
import type { RecordType } from "../records/schema.ts";
import { messageOf, UsageError } from "../runtime/errors.ts";
import { compilePattern } from "../engine/select/patterns.ts";
import type { IdsByType, Selection } from "../engine/select/selection.ts";
import { idList, nameList, termList } from "./lists.ts";
import { expandHome } from "./settings.ts";

/** A shorter key can be guessed, and with it every name. */
const MIN_KEY_BYTES = 16;

export type SelectionFlags = {
  subreddit?: string[];
  author?: string[];
  excludeAuthor?: string[];
  id?: string[];
  linkId?: string[];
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

export function idsByType(ids: RecordId[]): IdsByType {
  const of = (
    wanted: RecordType,
  ): string[] => [...new Set(ids.filter(({ type = wanted }) => type === wanted).map(({ id }) => id))];
  return { comments: of("comments"), submissions: of("submissions") };
}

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

async function threadIds(values: string[]): Promise<string[]> {
  const ids = await idList(values, "--link-id");
  const comment = ids.find(({ type }) => type === "comments");
  if (comment) {
    throw new UsageError(`--link-id: t1_${comment.id} is a comment; use --id with --threads for its discussion`);
  }
  return idsByType(ids).submissions;
}

export async function resolveSelection(flags: SelectionFlags): Promise<Selection> {
  if (flags.seed !== undefined && flags.sample === undefined) throw new UsageError("--seed needs --sample");
  flags.regex?.forEach(compilePattern);
  return {
    period: parsePeriod(flags.after, flags.before),
    subreddits: flags.subreddit && await nameList(flags.subreddit, "--subreddit", "subreddit"),
    authors: flags.author && await nameList(flags.author, "--author", "user"),
    excludedAuthors: flags.excludeAuthor && await nameList(flags.excludeAuthor, "--exclude-author", "user"),
    ids: flags.id && idsByType(await idList(flags.id, "--id")),
    linkIds: flags.linkId && await threadIds(flags.linkId),
    terms: flags.contains && await termList(flags.contains, "--contains"),
    patterns: flags.regex,
    minScore: flags.minScore,
    dropDeleted: flags.dropDeleted,
    sample: flags.sample === undefined
      ? undefined
      : { rate: flags.sample, seed: flags.seed ?? 0, byThread: flags.threads ?? false },
    pseudonymKey: flags.pseudonymize === undefined ? undefined : await readKey(flags.pseudonymize),
  };
}
