// What a dump's file name says about it.

import { basename } from "node:path";
import { isMonth, type Month } from "./months.ts";
import type { RecordType } from "./schema.ts";

export const STDIN = "-";

export type Compression = "zst" | "gz" | "bz2" | "xz" | "none";

export interface DumpName {
  /** The name without its extensions. */
  stem: string;
  compression: Compression;
  hasDumpExtension: boolean;
  type?: RecordType;
  /** Set only for a whole month's name, `RC_YYYY-MM`. */
  month?: Month;
}

function typeNamed(stem: string): RecordType | undefined {
  if (/^RC_/i.test(stem)) return "comments";
  if (/^RS_/i.test(stem)) return "submissions";
  // The last word decides: r/top_posts has a file top_posts_comments.
  const word = /.*(?:^|_)(comments|submissions|posts)(?![a-z])/i.exec(stem)?.[1].toLowerCase();
  return word === undefined ? undefined : word === "comments" ? "comments" : "submissions";
}

export function parseDumpName(path: string): DumpName {
  const [, stem, json, compressed] =
    /^(.+?)(\.(?:jsonl|ndjson|json))?(?:\.(zst|gz|bz2|xz|zstd))?$/is.exec(basename(path)) ??
      ["", ""];
  // Pushshift's second edition of the early submissions is named RS_v2_YYYY-MM.
  const month = /^R[CS]_(?:v2_)?(.{7})$/i.exec(stem)?.[1];
  return {
    stem,
    compression: (compressed?.toLowerCase().slice(0, 3) ?? "none") as Compression,
    hasDumpExtension: Boolean(json ?? compressed),
    type: typeNamed(stem),
    month: month && isMonth(month) ? month : undefined,
  };
}

export function monthlyDumpName(type: RecordType, month: Month): string {
  return `${type === "comments" ? "RC" : "RS"}_${month}.zst`;
}
