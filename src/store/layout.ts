// Where everything lives.

import { basename, join } from "node:path";
import { RECORD_TYPES, type RecordType } from "../records/schema.ts";
import { ShardFolder } from "./shard-folder.ts";

export interface Directories {
  data: string;
  raw: string;
  work: string;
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

function parentOf(directories: Directories, kind: UnitKind, type: RecordType): string {
  return join(kind === "month" ? directories.work : directories.data, `${kind}s`, type);
}

export function unitFolder(directories: Directories, { kind, name, type }: Unit): ShardFolder {
  return new ShardFolder(join(parentOf(directories, kind, type), name));
}

/** The folders on disk. One may lack a manifest. */
export async function listUnits(directories: Directories): Promise<Unit[]> {
  const units: Unit[] = [];
  for (const kind of UNIT_KINDS) {
    for (const type of RECORD_TYPES) {
      for (const { path } of await ShardFolder.listIn(parentOf(directories, kind, type))) {
        units.push({ kind, name: basename(path), type });
      }
    }
  }
  return units;
}

function scratchParent(directories: Directories, type: RecordType): string {
  return join(directories.work, "publishing", type);
}

/** For a month's shards that publishing keeps out of the store. */
export function scratchFolder(directories: Directories, type: RecordType, month: string): ShardFolder {
  return new ShardFolder(join(scratchParent(directories, type), month));
}

export async function scratchFolders(directories: Directories): Promise<ShardFolder[]> {
  return (await Promise.all(RECORD_TYPES.map((type) => ShardFolder.listIn(scratchParent(directories, type))))).flat();
}

/** Every directory that holds folders of shards. */
export function shardParents(directories: Directories): string[] {
  return RECORD_TYPES.flatMap((
    type,
  ) => [...UNIT_KINDS.map((kind) => parentOf(directories, kind, type)), scratchParent(directories, type)]);
}

export function indexPath(directories: Directories): string {
  return join(directories.data, "index.db");
}
