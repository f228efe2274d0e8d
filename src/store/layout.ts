// Where everything lives.

import { basename, join } from "node:path";
import type { EntityKind } from "../records/names.ts";
import { RECORD_TYPES, type RecordType } from "../records/schema.ts";
import { ShardFolder } from "./shard-folder.ts";

export interface Directories {
  data: string;
  raw: string;
  work: string;
  /** Where shards wait for their upload. */
  repo: string;
}

const UNIT_KINDS = ["month", "file", "subreddit", "user"] as const;
export type UnitKind = typeof UNIT_KINDS[number];

/** What is imported, and replaced, as one. */
export interface Unit {
  kind: UnitKind;
  /** A month, a file's stem, or a name in lower case. */
  name: string;
  type: RecordType;
}

export function unitLabel({ kind, name, type }: Unit): string {
  return `${{ month: "", file: "", subreddit: "r/", user: "u/" }[kind]}${name} ${type}`;
}

export function unitsDirectory(directories: Directories, kind: UnitKind, type: RecordType): string {
  return join(kind === "month" ? directories.work : directories.data, `${kind}s`, type);
}

export function unitFolder(directories: Directories, { kind, name, type }: Unit): ShardFolder {
  return new ShardFolder(join(unitsDirectory(directories, kind, type), name));
}

/** The folders on disk. One may lack a manifest. */
export function listUnits(directories: Directories): Unit[] {
  const units: Unit[] = [];
  for (const kind of UNIT_KINDS) {
    for (const type of RECORD_TYPES) {
      for (const { path } of ShardFolder.listIn(unitsDirectory(directories, kind, type))) {
        units.push({ kind, name: basename(path), type });
      }
    }
  }
  return units;
}

function scratchParent(directories: Directories, type: RecordType): string {
  return join(directories.repo, type);
}

/** For a month's shards that publishing keeps out of the store. */
export function scratchFolder(directories: Directories, type: RecordType, month: string): ShardFolder {
  return new ShardFolder(join(scratchParent(directories, type), month));
}

export function scratchFolders(directories: Directories): ShardFolder[] {
  return RECORD_TYPES.flatMap((type) => ShardFolder.listIn(scratchParent(directories, type)));
}

/** Every directory that holds folders of shards. */
export function shardParents(directories: Directories): string[] {
  const units = RECORD_TYPES.flatMap((type) => UNIT_KINDS.map((kind) => unitsDirectory(directories, kind, type)));
  return [...units, ...RECORD_TYPES.map((type) => scratchParent(directories, type))];
}

/** Where API records wait for their import. */
export function journalsDirectory(directories: Directories, kind: EntityKind): string {
  return join(directories.work, "fetching", `${kind}s`);
}

/** Where API records go that are not to be imported. */
export function apiFilesDirectory(directories: Directories, kind: EntityKind): string {
  return join(directories.raw, "api", `${kind}s`);
}

/** Where what does not fit in memory is set aside. */
export function spillDirectory(directories: Directories): string {
  return join(directories.work, "scratch");
}

export function inventoryPath(directories: Directories): string {
  return join(directories.data, "index.db");
}
