// The one definition of arctic's columns: their names, their types, and where in a source record each comes from.

import { UsageError } from "../runtime/errors.ts";

export const RECORD_TYPES = ["comments", "submissions"] as const;
export type RecordType = typeof RECORD_TYPES[number];

export type ValueType = "text" | "int64" | "int32" | "double" | "boolean" | "timestamp";

/** How a column is made, where that is more than reading the value of its source key. */
export type Derivation = "length" | "milliseconds" | "permalink" | "line";

/**
 * What a source value means, where its column's type does not say it all.
 *
 * - `time`: epoch seconds, from any spelling of a time.
 * - `editFlag`, `editTime`: the two halves of Reddit's `edited`, which is false, true, or when it happened.
 * - `anyValue`: a field that arctic does not know, which may be nested.
 */
export type Meaning = "time" | "editFlag" | "editTime" | "anyValue";

export interface Field {
  name: string;
  type: ValueType;
  key: string;
  /** Read where the source lacks `key`. */
  fallbackKey?: string;
  meaning?: Meaning;
  derivation?: Derivation;
}

function fields(type: ValueType, names: string, meaning?: Meaning): Field[] {
  return names.split(" ").map((name) => ({ name, type, key: name, meaning }));
}

const TIMES: Field[] = [
  ...fields("int64", "score"),
  { name: "created_utc", type: "int64", key: "created_utc", fallbackKey: "created_at", meaning: "time" },
  { name: "created_at", type: "timestamp", key: "created_utc", derivation: "milliseconds" },
];

const FIXED: Record<RecordType, Field[]> = {
  comments: [
    ...fields("text", "id author subreddit body"),
    ...TIMES,
    { name: "body_length", type: "int32", key: "body", derivation: "length" },
    ...fields("text", "link_id parent_id distinguished author_flair_text"),
  ],
  submissions: [
    ...fields("text", "id author subreddit title selftext"),
    ...TIMES,
    { name: "title_length", type: "int32", key: "title", derivation: "length" },
    ...fields("int64", "num_comments"),
    ...fields("text", "url"),
    ...fields("boolean", "over_18"),
    ...fields("text", "link_flair_text author_flair_text"),
  ],
};

const TYPED_EXTRAS: Field[] = [
  { name: "permalink", type: "text", key: "permalink", derivation: "permalink" },
  { name: "raw", type: "text", key: "raw", derivation: "line" },
  ...fields("boolean", "edited", "editFlag"),
  { name: "edited_utc", type: "int64", key: "edited_utc", fallbackKey: "edited", meaning: "editTime" },
  ...fields("double", "upvote_ratio"),
  ...fields("int64", "depth"),
  ...fields("int64", "author_created_utc retrieved_on retrieved_utc", "time"),
  ...fields("int64", "controversiality downs gilded num_crossposts subreddit_subscribers total_awards_received ups"),
  ...fields("boolean", "archived author_premium collapsed contest_mode is_original_content is_self is_submitter"),
  ...fields("boolean", "is_video locked no_follow pinned quarantine score_hidden send_replies spoiler stickied"),
];

/** What a comment's thread says of it. They are looked up in other records. */
export const CONTEXT_FIELDS = ["submission_title", "submission_author", "parent_author", "parent_text", "depth"];

/** The terms that a record matched. */
export const MATCHED = "matched";

/** They are worked out for a question, and no source has them. */
export const COMPUTED_FIELDS = [...CONTEXT_FIELDS, MATCHED];
/** Fields that hold names, in which case makes no difference. */
export const NAME_FIELDS = ["subreddit", "author", "submission_author", "parent_author"];

const MAX_EXTRAS = 200;
const KNOWN = new Map([...FIXED.comments, ...FIXED.submissions, ...TYPED_EXTRAS].map((field) => [field.name, field]));

export function fieldNamed(name: string): Field {
  return KNOWN.get(name) ?? { name, type: "text", key: name, meaning: "anyValue" };
}

export function otherType(type: RecordType): RecordType {
  return type === "comments" ? "submissions" : "comments";
}

export function fieldNames(type: RecordType, extras: readonly string[] = []): string[] {
  return schemaOf(type, extras).map((field) => field.name);
}

/** The fields that hold what a person wrote. The first is the one that `text` stands for. */
export const TEXT_FIELDS: Record<RecordType, string[]> = { comments: ["body"], submissions: ["title", "selftext"] };
export const ID_FIELDS = ["id", "link_id", "parent_id"];

/** The field that names a record's thread. */
export const THREAD_FIELD: Record<RecordType, string> = { comments: "link_id", submissions: "id" };

/** The columns of a shard: the fixed ones, then the extras in the order asked. */
export function schemaOf(type: RecordType, extras: readonly string[] = []): Field[] {
  const asked = extras.flatMap((name) => name === "edited" ? [name, "edited_utc"] : [name]);
  return [...new Set([...FIXED[type].map((field) => field.name), ...asked])].map(fieldNamed);
}

/** A key of a source record, or keys with dots between that lead into a nested object. */
export function isSourceField(name: string): boolean {
  return /^\w{1,128}(\.\w{1,128}){0,8}$/.test(name);
}

/** Checks the names given to `--with`. Reddit's keys are all lower case. */
export function parseExtras(names: readonly string[]): string[] {
  const extras = [...new Set(names.map((name) => name.toLowerCase()))];
  const bad = extras.find((name) => !isSourceField(name) || name === "type" || name === "text");
  if (bad !== undefined) throw new UsageError(`--with: "${bad}" is not the name of a source field`);
  if (extras.length > MAX_EXTRAS) {
    throw new UsageError(`--with takes at most ${MAX_EXTRAS} fields; "raw" keeps them all`);
  }
  return extras;
}

/** The top-level field that a nested one, such as `_meta.removal_type`, lies in. */
export function outerFieldOf(name: string): string | undefined {
  return /^([^.]+)\../.exec(name)?.[1];
}
