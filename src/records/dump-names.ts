// What a dump's path says about it.

import { basename, dirname, resolve } from "node:path";
import { isMonth, type Month } from "./months.ts";
import type { RecordType } from "./schema.ts";

export const STDIN = "-";

export type Compression = "zst" | "gz" | "bz2" | "xz" | "none";

export interface DumpName {
  /** The name without its extensions. */
  stem: string;
  compression: Compression;
  hasDumpExtension: boolean;
  /** Set where the name leaves no doubt. */
  type?: RecordType;
  /** Set only for a whole month's name, `RC_YYYY-MM`. */
  month?: Month;
}

const EXTENSIONS = /^(.+?)(\.(?:jsonl|ndjson|json))?(?:\.(zst|gz|bz2|xz|zstd))?$/is;
/** Pushshift's second edition of the early submissions is named RS_v2_YYYY-MM. */
const DATED = /^R[CS]_(?:v2_)?(\d{4}-\d\d)(.*)$/is;
/** The last such word decides: r/top_posts has a file top_posts_comments. */
const TYPE_WORD = /.*(?<![a-z])(comment|submission|post)s?(?![a-z])/is;

function typeOfInitials(stem: string): RecordType | undefined {
  if (/^RC_/i.test(stem)) return "comments";
  return /^RS_/i.test(stem) ? "submissions" : undefined;
}

function typeNamed(stem: string): RecordType | undefined {
  // Without a date, the initials may be a subreddit's, as in rc_cars_submissions.
  if (DATED.test(stem)) return typeOfInitials(stem);
  const word = TYPE_WORD.exec(stem)?.[1].toLowerCase();
  if (word === undefined) return undefined;
  return word === "comment" ? "comments" : "submissions";
}

export function parseDumpName(path: string): DumpName {
  const [, stem = "", json, compressed] = EXTENSIONS.exec(basename(path)) ?? [];
  const [, month = "", rest] = DATED.exec(stem) ?? [];
  return {
    stem,
    compression: (compressed?.toLowerCase().slice(0, 3) ?? "none") as Compression,
    hasDumpExtension: Boolean(json ?? compressed),
    type: typeNamed(stem),
    month: isMonth(month) && rest === "" ? month : undefined,
  };
}

/** The type that a file's name or, failing that, its nearest telling folder suggests. The records may prove it wrong. */
export function likelyType(path: string): RecordType | undefined {
  if (path === STDIN) return undefined;
  const { stem, type } = parseDumpName(path);
  let likely = type ?? typeOfInitials(stem);
  for (let folder = dirname(resolve(path)); !likely && folder !== dirname(folder); folder = dirname(folder)) {
    likely = typeNamed(basename(folder));
  }
  return likely;
}

export function monthlyDumpName(type: RecordType, month: Month): string {
  return `${type === "comments" ? "RC" : "RS"}_${month}.zst`;
}
