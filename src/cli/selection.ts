// From the selection's flags to the selection.

import { createHash } from "node:crypto";
import type { Question } from "../engine/question.ts";
import { type Condition, parseCondition } from "../engine/select/condition-syntax.ts";
import { compilePattern } from "../engine/select/pattern-syntax.ts";
import { parseSearch } from "../engine/select/search-syntax.ts";
import type { Selection } from "../engine/select/selection.ts";
import type { SortKey } from "../engine/sort/keyed-rows.ts";
import { parsePeriod } from "../records/dates.ts";
import { fieldOfKey } from "../records/derived-fields.ts";
import { COMPUTED_FIELDS, isSourceField, type RecordType } from "../records/schema.ts";
import { messageOf, UsageError } from "../runtime/errors.ts";
import { listValues } from "./list-flags.ts";
import { expandHome } from "./settings.ts";

/** A shorter key can be guessed, and with it every name. */
const MIN_KEY_BYTES = 16;

export type SelectionFlags = {
  subreddit?: string[];
  excludeSubreddit?: string[];
  author?: string[];
  excludeAuthor?: string[];
  id?: string[];
  linkId?: string[];
  word?: string[];
  search?: string[];
  contains?: string[];
  regex?: string[];
  where?: string[];
  minScore?: number;
  maxScore?: number;
  after?: string;
  before?: string;
  kind?: RecordType[];
  dropDeleted?: boolean;
  dropBots?: boolean;
  sample?: number;
  per?: string[];
  take?: number;
  sort?: string[];
  unescape?: boolean;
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

type Lists = Pick<
  Selection,
  "subreddits" | "excludedSubreddits" | "authors" | "excludedAuthors" | "ids" | "linkIds" | "words" | "terms"
>;

async function resolveLists(flags: SelectionFlags): Promise<Lists> {
  const { subreddit, excludeSubreddit, author, excludeAuthor, id, linkId, word, contains } = flags;
  if (listValues(flags).length === 0) return {};
  const { idSets, nameList, termList, threadSet, wordList } = await import("./lists.ts");
  return {
    excludedSubreddits: excludeSubreddit && nameList(excludeSubreddit, "--exclude-subreddit", "subreddit"),
    subreddits: subreddit && nameList(subreddit, "--subreddit", "subreddit"),
    authors: author && nameList(author, "--author", "user"),
    excludedAuthors: excludeAuthor && nameList(excludeAuthor, "--exclude-author", "user", { keepsNobody: true }),
    ids: id && idSets(id, "--id"),
    linkIds: linkId && threadSet(linkId, "--link-id"),
    words: word && wordList(word, "--word"),
    terms: contains && termList(contains, "--contains"),
  };
}

/** Those on what later steps work out come last, so that the others keep their places without them. */
function resolveConditions({ where, pseudonymize }: SelectionFlags): Condition[] | undefined {
  const conditions = where?.map(parseCondition);
  const isComputed = ({ field }: Condition): boolean => COMPUTED_FIELDS.includes(field);
  const quoted = conditions?.find((condition) =>
    isComputed(condition) && condition.field !== "depth" && condition.value !== null
  );
  if (quoted && pseudonymize !== undefined) {
    throw new UsageError(`--where on ${quoted.field} cannot be used with --pseudonymize, which changes it first`);
  }
  return conditions?.sort((a, b) => Number(isComputed(a)) - Number(isComputed(b)));
}

async function resolveSelection(flags: SelectionFlags): Promise<Selection> {
  const { sample: rate, seed, threads: byThread = false, regex: patterns, search: searches, pseudonymize } = flags;
  const { minScore, maxScore, dropDeleted, dropBots, unescape: decodesEntities } = flags;
  if (minScore! > maxScore!) throw new UsageError(`--min-score ${minScore} is above --max-score ${maxScore}`);
  for (const pattern of patterns ?? []) compilePattern(pattern);
  searches?.forEach(parseSearch);
  const conditions = resolveConditions(flags);
  const period = parsePeriod(flags.after, flags.before);
  const lists = await resolveLists(flags);
  const names = [...lists.authors ?? [], ...lists.excludedAuthors ?? []];
  return {
    period,
    ...lists,
    patterns,
    searches,
    conditions,
    minScore,
    maxScore,
    dropDeleted,
    dropBots,
    decodesEntities,
    sample: rate === undefined ? undefined : { rate, seed: seed ?? 0, byThread },
    pseudonyms: pseudonymize === undefined ? undefined : { key: await readKey(pseudonymize), names },
  };
}

export function parseField(text: string, flag: string): string {
  if (!isSourceField(text)) throw new UsageError(`${flag}: "${text}" is not the name of a field`);
  return text.toLowerCase();
}

function parseSortKey(text: string): SortKey {
  const [, field, direction] = /^(.*?)(?:[: ]\s*(asc|desc))?$/is.exec(text)!;
  if (!isSourceField(field)) throw new UsageError(`--sort: write "${text}" as FIELD or FIELD:desc`);
  return { field: field.toLowerCase(), isFalling: direction?.toLowerCase() === "desc" };
}

function resolveSampling({ per, take, seed = 0 }: SelectionFlags): Question["sampling"] {
  if (per && take === undefined) throw new UsageError("--per needs --take, which says how many of each group");
  if (take === undefined) return undefined;
  const keys = per?.map((key) => parseField(key, "--per")) ?? [];
  if (keys.includes("term")) {
    throw new UsageError("--per: a record may match several terms, so use matched in place of term");
  }
  return { per: keys.map(fieldOfKey), take, seed };
}

/** All of a question but its types. */
export async function resolveQuestion(flags: SelectionFlags): Promise<Omit<Question, "types">> {
  const { seed, sample, take, sort, threads: wholeThreads } = flags;
  if (seed !== undefined && sample === undefined && take === undefined) {
    throw new UsageError("--seed needs --sample or --take");
  }
  return {
    sort: sort?.map(parseSortKey),
    sampling: resolveSampling(flags),
    wholeThreads,
    selection: await resolveSelection(flags),
  };
}

/** `fields` are those that are put out. */
export function refuseRawUnderPseudonyms({ pseudonymize }: SelectionFlags, fields: (string | undefined)[]): void {
  if (pseudonymize !== undefined && fields.includes("raw")) {
    throw new UsageError("--pseudonymize cannot be used with the field raw");
  }
}
