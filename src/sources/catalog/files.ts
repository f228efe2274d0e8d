// What the data directory adds to the built-in catalog.
//
//     catalog/listed.json    what `catalog refresh` learnt
//     catalog/added.json     the user's own torrents, the latest first
//     catalog/HASH.torrent   metadata, kept from its first use

import { join } from "node:path";
import { isMonth, type Month } from "../../records/months.ts";
import { ifExists, writeDurably } from "../../runtime/files.ts";
import type { Directories } from "../../store/layout.ts";
import { lock } from "../../runtime/lock.ts";

/** A torrent on the archive's list. */
export interface Listing {
  infoHash: string;
  first: Month;
  last: Month;
  withdrawn: boolean;
}

/** Where a torrent's data can be asked for. */
export interface Contacts {
  trackers: string[];
  webSeeds: string[];
  /** Each a `host:port`. */
  peers: string[];
}

export interface AddedTorrent extends Contacts {
  infoHash: string;
  /** The base names of the dumps in it. */
  files: string[];
}

interface Entries {
  listed: Listing;
  added: AddedTorrent;
}

const isTextList = (value: unknown): boolean => Array.isArray(value) && value.every((item) => typeof item === "string");
const IS_SOUND: { [Name in keyof Entries]: (entry: Entries[Name]) => boolean } = {
  listed: ({ first, last }) => isMonth(first) && isMonth(last),
  added: ({ files, trackers, webSeeds, peers }) => [files, trackers, webSeeds, peers].every(isTextList),
};

const pathOf = ({ data }: Directories, name: string): string => join(data, "catalog", name);

export function metadataPath(directories: Directories, infoHash: string): string {
  return pathOf(directories, `${infoHash}.torrent`);
}

export async function readEntries<Name extends keyof Entries>(
  directories: Directories,
  name: Name,
): Promise<Entries[Name][]> {
  const path = pathOf(directories, `${name}.json`);
  const text = await ifExists(Deno.readTextFile(path)) ?? "[]";
  try {
    const entries: Entries[Name][] = JSON.parse(text);
    if (entries.every((entry) => /^[0-9a-f]{40}$/.test(entry.infoHash) && IS_SOUND[name](entry))) return entries;
  } catch {
    // It is reported below.
  }
  const command = name === "listed" ? "refresh" : "add";
  throw new Error(`${path} is damaged; delete it, and run \`arctic catalog ${command}\` again`);
}

/** Puts `entries` first, in place of any with the same hashes. Returns what was there before. */
export async function saveEntries<Name extends keyof Entries>(
  directories: Directories,
  name: Name,
  entries: Entries[Name][],
): Promise<Entries[Name][]> {
  using _writer = await lock(pathOf(directories, `${name}.lock`), "the catalog");
  const earlier = await readEntries(directories, name);
  const kept = earlier.filter(({ infoHash }) => !entries.some((entry) => entry.infoHash === infoHash));
  await writeDurably(pathOf(directories, `${name}.json`), JSON.stringify([...entries, ...kept], null, 2) + "\n");
  return earlier;
}
