// The Parquet under a path as parts: each of arctic's units, and each file of any other writer.

import { basename, dirname } from "node:path";
import { readFooter } from "../../formats/parquet/footer.ts";
import { parseDumpName } from "../../records/dump-names.ts";
import { ANYWHERE, type Extent, joinExtents } from "../../records/extent.ts";
import { partitionOf } from "../../records/partitions.ts";
import { readRange } from "../../runtime/files.ts";
import type { UnitKind } from "../../store/layout.ts";
import { parsePlace } from "../../store/places.ts";
import { ShardFolder } from "../../store/shard-folder.ts";
import { changedWhileRead } from "../../store/unchanged.ts";
import { type Found, type Unread, walkFolder } from "../../store/walk.ts";
import { type Part, partOfFolder } from "./part.ts";
import { extentOfGroup } from "./segments.ts";

export interface FolderParts {
  /** In the order of their paths. */
  parts: Part[];
  unread: Unread[];
}

const PUBLISHED_MONTH = /[/\\]\d{4}[/\\]\d\d$/;

/** A damaged file is known by its name, and one of Hive's, which have no extension, by its first bytes. */
function isParquet(path: string): boolean {
  if (/\.parquet$/i.test(path)) return true;
  using file = Deno.openSync(path);
  return new TextDecoder().decode(readRange(file, 0, 4)) === "PAR1";
}

function whyNotParquet(path: string): string {
  return parseDumpName(path).hasDumpExtension ? "is not Parquet; arctic extract reads dumps" : "is not Parquet";
}

function unitPart(path: string): Part {
  const held = new ShardFolder(path).read();
  if (!held) throw changedWhileRead(path);
  const { madeBy, source } = held.manifest;
  let kind: UnitKind = parseDumpName(source.name).month ? "month" : "file";
  if (madeBy === "fetch") kind = basename(dirname(dirname(path))) === "users" ? "user" : "subreddit";
  return partOfFolder(path, held, kind);
}

/** One for each type that the file may hold. */
function fileParts(path: string): Part[] {
  const footer = readFooter(path);
  const partition = partitionOf(path);
  const { stem } = parsePlace(basename(path).replace(/\.parquet$/i, ""));
  const isMonth = parseDumpName(stem).month !== undefined || PUBLISHED_MONTH.test(dirname(path));
  const extent = footer.groups.map(extentOfGroup).reduce<Extent | undefined>(joinExtents, undefined) ?? ANYWHERE;
  return footer.types.map((type) => ({
    kind: isMonth ? "month" : "file",
    name: path,
    type,
    path,
    records: footer.rows,
    fields: [...new Set([...footer.names, ...Object.keys(partition)])],
    extent,
    mayRepeat: true,
    file: { footer, partition },
  }));
}

function foundAt(path: string): IteratorObject<Found> {
  return Deno.statSync(path).isDirectory ? walkFolder(path) : [{ kind: "file", path } as const].values();
}

export function holdsParquet(path: string): boolean {
  return foundAt(path).some(({ kind, path }) => kind === "unit" || kind === "file" && isParquet(path));
}

export function folderParts(path: string): FolderParts {
  const parts: Part[] = [];
  const unread: Unread[] = [];
  for (const entry of foundAt(path)) {
    if (entry.kind === "unread") unread.push(entry);
    else if (entry.kind === "unit") parts.push(unitPart(entry.path));
    else if (isParquet(entry.path)) parts.push(...fileParts(entry.path));
    else unread.push({ path: entry.path, reason: whyNotParquet(entry.path) });
  }
  return { parts, unread };
}
