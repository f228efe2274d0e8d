// The one walk of a folder that a user names. It gives everything in it but known clutter, so that the caller can
// read a thing or say why not.

import { basename, join } from "node:path";
import { listDirectory, statIfExists } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import { EXTRACTION_FILE, MANIFEST_FILE, TOTALS_FOLDER } from "./manifest.ts";
import { HIDDEN, isUnitRecord, ShardFolder } from "./shard-folder.ts";

export interface Unread {
  path: string;
  reason: string;
}

export type Found =
  | { kind: "file"; path: string }
  /** A folder of shards that arctic wrote. The shards that its manifest lists are not given again as files. */
  | { kind: "unit"; path: string }
  | { kind: "unread" } & Unread;

/** What Spark, Hadoop, macOS and Windows leave beside data. */
const CLUTTER = /^(_SUCCESS|\..*\.crc|\.DS_Store|\._.*|__MACOSX|Thumbs\.db|desktop\.ini)$/s;
/** What stands beside the shards of a published dataset, once that is downloaded. */
const DATASET_FILES = ["README.md", "stats.csv", "arctic.json", ".gitattributes", ".git", ".cache"];
const SPARK_SCRATCH = "_temporary";

/** Part 2 comes before part 10. */
export function inNaturalOrder(names: Iterable<string>): string[] {
  const padded = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(12, "0"));
  const keyed = Array.from(names, (name) => ({ key: padded(name), name }));
  keyed.sort((a, b) => a.key < b.key ? -1 : 1);
  return keyed.map(({ name }) => name);
}

/** The same for every path that leads to one file or folder. */
function identityOf(path: string, { dev, ino }: Deno.FileInfo): string {
  return ino ? `${dev} ${ino}` : Deno.realPathSync(path);
}

export interface WalkOptions {
  /** A folder that is not entered on the way, as a job's own output must not be. */
  skipped?: string;
  /** Enter no inner folder that `extract` wrote. Its records would pass for newer copies of their own sources. */
  skipsExtractions?: boolean;
}

class Walk {
  /** Links can lead to one thing twice, or in a circle. */
  readonly #visited = new Set<string>();

  constructor(readonly options: WalkOptions) {
    const { skipped } = options;
    const info = skipped === undefined ? undefined : statIfExists(skipped);
    if (info) this.#visited.add(identityOf(skipped!, info));
  }

  *#entry(path: string): Generator<Found> {
    const name = basename(path);
    const unread = (reason: string): Found => ({ kind: "unread", path, reason });
    if (name.startsWith(".")) return yield unread("is hidden; name it to read it");
    if (name === SPARK_SCRATCH) return yield unread("holds what a Spark job did not finish");
    let info;
    try {
      info = statIfExists(path);
    } catch (error) {
      if (!(error instanceof Deno.errors.FilesystemLoop)) throw error;
    }
    if (!info && new ShardFolder(path).stamp()) return yield { kind: "unit", path };
    if (!info) return yield unread("is a link that leads nowhere");
    if (!info.isFile && !info.isDirectory) return yield unread("is no ordinary file; name it to read it");

    const identity = identityOf(path, info);
    if (this.#visited.has(identity)) return;
    this.#visited.add(identity);
    const isSkipped = info.isDirectory && this.options.skipsExtractions && statIfExists(join(path, EXTRACTION_FILE));
    if (isSkipped) yield unread("is what an earlier extract wrote; name it to read it");
    else if (info.isFile) yield { kind: "file", path };
    else yield* this.folder(path);
  }

  *folder(path: string): Generator<Found> {
    const names = new Set(listDirectory(path).map(({ name }) => name));
    if (names.has(HIDDEN)) {
      names.delete(HIDDEN);
      for (const name of ShardFolder.swappingIn(path)) names.add(name);
    }
    if (names.has(MANIFEST_FILE)) {
      yield { kind: "unit", path };
      const strangers = new ShardFolder(path).strangers();
      for (const name of names) if (/^\d+\.parquet$/.test(name) && !strangers.includes(name)) names.delete(name);
    }
    if (names.has(EXTRACTION_FILE)) names.delete(TOTALS_FOLDER);
    if (names.has("stats.csv") && names.has("data")) DATASET_FILES.forEach((name) => names.delete(name));
    for (const name of inNaturalOrder(names)) {
      if (!CLUTTER.test(name) && !isUnitRecord(name) && name !== EXTRACTION_FILE) yield* this.#entry(join(path, name));
    }
  }

  root(path: string): Generator<Found> {
    this.#visited.add(identityOf(path, Deno.statSync(path)));
    return this.folder(path);
  }
}

export function walkFolder(path: string, options: WalkOptions = {}): Generator<Found> {
  return new Walk(options).root(path);
}

export function warnOfUnread(unread: readonly Unread[]): void {
  for (const { path, reason } of unread) log.warn`not read: ${path} ${reason}`;
}
