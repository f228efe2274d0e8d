// The dumps among the paths that a user names.

import { basename, extname, resolve } from "node:path";
import { describeDump, type DumpFile } from "../formats/dump/dump-file.ts";
import { otherFormatOf } from "../formats/dump/other-formats.ts";
import { parseDumpName, STDIN } from "../records/dump-names.ts";
import type { RecordType } from "../records/schema.ts";
import { readRange, statIfExists } from "../runtime/files.ts";
import { EXTRACTION_FILE } from "./manifest.ts";
import { type Unread, walkFolder } from "./walk.ts";

export interface FoundDumps {
  /** Each once, as they were named. */
  paths: string[];
  unread: Unread[];
}

function startsLikeJson(path: string): boolean {
  using file = Deno.openSync(path);
  return /^\s*(\{|\[\s*\{)/.test(new TextDecoder().decode(readRange(file, 0, 256)));
}

/** Undefined for a file that is to be read. */
function whyNoDump(path: string): string | undefined {
  const otherFormat = otherFormatOf(path);
  if (otherFormat) return otherFormat;
  const { hasDumpExtension, month } = parseDumpName(path);
  if (hasDumpExtension || month !== undefined) return undefined;
  if (!startsLikeJson(path)) return "is not JSON, and does not end in .zst, .gz, .bz2 or .xz";
  // Anything else may be a notebook, a backup or a download that never finished.
  const extension = extname(basename(path));
  return ["", ".txt"].includes(extension.toLowerCase()) ? undefined : `ends in ${extension}; name it to read it`;
}

/** `extract` names a file of text after its input. A small part of a month then gets a name that is not the month's. */
export function describeFoundDump(path: string, type: RecordType): DumpFile {
  const dump = describeDump(path, type);
  if (!dump.month || !statIfExists(resolve(path, "..", "..", EXTRACTION_FILE))) return dump;
  const stem = `${dump.stem}_extract`;
  const name = stem + dump.identity.name.slice(dump.stem.length);
  return { ...dump, month: undefined, stem, identity: { ...dump.identity, name } };
}

/** A path that is no folder is taken as it is. Folders are searched at any depth, but not into `output`. */
export function findDumps(given: readonly string[], output?: string): FoundDumps {
  const paths = new Map<string, string>();
  const unread: Unread[] = [];
  const take = (path: string): void => {
    const isFile = path !== STDIN && statIfExists(path)?.isFile;
    const identity = isFile ? Deno.realPathSync(resolve(path)) : path;
    if (!paths.has(identity)) paths.set(identity, path);
  };
  for (const named of given) {
    if (named === STDIN || !statIfExists(named)?.isDirectory) {
      take(named);
      continue;
    }
    for (const found of walkFolder(named, { skipped: output, skipsExtractions: true })) {
      if (found.kind === "unit") continue;
      const reason = found.kind === "unread" ? found.reason : whyNoDump(found.path);
      if (reason) unread.push({ path: found.path, reason });
      else take(found.path);
    }
  }
  return { paths: [...paths.values()], unread };
}
