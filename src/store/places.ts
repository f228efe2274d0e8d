// "Is this ours to replace?" A source's result goes where that same source's went before, or else to a new place.
// Every command that writes a result for each input asks here.

import type { DumpFile, DumpIdentity } from "../formats/dump/dump-file.ts";
import { parseDumpName } from "../records/dump-names.ts";
import type { RecordType } from "../records/schema.ts";
import { isPipe, isSameSource } from "./same-source.ts";

/** What a result was made from. */
export interface Origin {
  type: RecordType;
  /** A selection of the source, which must never pass for all of it, nor be replaced by it. */
  isExtract: boolean;
  source: DumpIdentity;
}

/** Another process took a place between its choice and its lock. Choose again. */
export class PlaceTaken extends Error {}

export function originOf({ type, identity }: DumpFile, isExtract: boolean): Origin {
  return { type, isExtract, source: identity };
}

function isAlike(held: Origin, given: Origin): boolean {
  return held.type === given.type && held.isExtract === given.isExtract;
}

/** Another edition of a monthly dump means the same month, and one pipe cannot be told from another. */
function standsForSame(held: Origin, given: Origin): boolean {
  if (isPipe(held.source) && isPipe(given.source)) return true;
  const month = parseDumpName(given.source.name).month;
  return month !== undefined && month === parseDumpName(held.source.name).month;
}

export function mayReplace(held: Origin, given: Origin): boolean {
  return isAlike(held, given) && (isSameSource(held.source, given.source) || standsForSame(held, given));
}

/** A pipe's result is replaced only on purpose. */
export function refuseSecondPipe(held: Origin, given: Origin, path: string): void {
  if (!isPipe(held.source) || !isPipe(given.source)) return;
  throw new Error(`${path} holds what an earlier pipe gave; choose another --out, or replace it with --force`);
}

/** A source that may be a fragment replaces a larger result only on purpose. */
export function refuseShrinking(records: number, held: { records: number; source: DumpIdentity }, path: string): void {
  if (records >= held.records) return;
  throw new Error(
    `holds ${records} records, and ${path} already has ${held.records} from ${held.source.name}; ` +
      "pass --force to replace them",
  );
}

/** The stem and the number of a place's name. Of two places with one stem, the later came with the higher number. */
export function parsePlace(name: string): { stem: string; number: number } {
  const [, stem = name, number = "1"] = /^(.+)~(\d+)$/s.exec(name) ?? [];
  return { stem, number: Number(number) };
}

/** The places in one folder, NAME, NAME~2 and so on, as one run hands them out. */
export class Places {
  /** By name in lower case, since the file system may not tell the cases apart. */
  readonly #given = new Map<string, Origin>();
  readonly #held = new Map<string, Origin | undefined>();

  constructor(readonly originAt: (name: string) => Origin | undefined) {}

  #heldAt(name: string): Origin | undefined {
    if (!this.#held.has(name)) this.#held.set(name, this.originAt(name));
    return this.#held.get(name);
  }

  choose(wantedStem: string, origin: Origin): string {
    // Readers pass over a hidden folder, and ".." is another place altogether.
    const stem = wantedStem.replace(/^\.+/, "_");
    let equivalent: string | undefined;
    for (let number = 1;; number++) {
      const name = number === 1 ? stem : `${stem}~${number}`;
      const given = this.#given.get(name.toLowerCase());
      const occupant = given ?? this.#heldAt(name);
      if (!occupant) return this.#give(equivalent ?? name, origin);
      if (isAlike(occupant, origin) && isSameSource(occupant.source, origin.source)) return this.#give(name, origin);
      if (!given && mayReplace(occupant, origin)) equivalent ??= name;
    }
  }

  #give(name: string, origin: Origin): string {
    this.#given.set(name.toLowerCase(), origin);
    return name;
  }

  /** After `PlaceTaken`, so that the next choice looks at the place again. */
  withdraw(name: string): void {
    this.#given.delete(name.toLowerCase());
    this.#held.delete(name);
  }
}
