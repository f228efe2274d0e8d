// A file is often named after a user. Where that user is to stay unnamed, its results get a name that says nothing.

import { Forgotten } from "../engine/select/forgotten.ts";
import type { DumpFile, DumpIdentity } from "../formats/dump/dump-file.ts";
import { parseDumpName } from "../records/dump-names.ts";
import { digestOf } from "../runtime/hash.ts";
import type { RemovalList } from "../store/removal-list.ts";

const forgottenIn = new WeakMap<RemovalList, Forgotten>();

export function forgottenOf(list: RemovalList): Forgotten {
  if (!forgottenIn.has(list)) forgottenIn.set(list, new Forgotten(list.removals));
  return forgottenIn.get(list)!;
}

/** Without the secret, guessing names would give the old one away. */
export function neutralStem(stem: string, secret: string): string {
  return `input-${digestOf([secret, stem]).slice(0, 12)}`;
}

export function neutralIdentity(identity: DumpIdentity, secret: string): DumpIdentity {
  const { stem } = parseDumpName(identity.name);
  return { ...identity, name: neutralStem(stem, secret) + identity.name.slice(stem.length) };
}

/** Whether a file's name has a forgotten user's name in it. A monthly dump's never counts, whatever the list holds. */
export function namesForgotten(name: string, list: RemovalList | undefined): list is RemovalList {
  if (list === undefined) return false;
  const { month, stem } = parseDumpName(name);
  return !month && forgottenOf(list).isNamedIn(stem);
}

function concealed(dump: DumpFile, secret: string): DumpFile {
  return { ...dump, stem: neutralStem(dump.stem, secret), identity: neutralIdentity(dump.identity, secret) };
}

export function withoutForgottenName(dump: DumpFile, list: RemovalList | undefined): DumpFile {
  return namesForgotten(dump.identity.name, list) ? concealed(dump, list.salt) : dump;
}

/** Under pseudonyms any name but a month's may be a user's, and so may any folder on the way to it. */
export function withoutAnyName(dump: DumpFile, key: string): DumpFile {
  const paths = dump.identity.paths?.map((path) => digestOf([key, path]));
  const keyed = { ...dump, identity: { ...dump.identity, paths } };
  return dump.month ? keyed : concealed(keyed, key);
}
