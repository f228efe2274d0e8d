// A folder of shards that appears whole or not at all.
//
//     NAME/               the shards and their manifest
//     .arctic/NAME.new/   being written
//     .arctic/NAME.old/   the one being replaced; it is the truth while NAME is missing
//     .arctic/NAME.lock
//
// The holder of the lock probes with `existsSync`, which finds a name missing several times as fast as `statIfExists`.
// Readers do not: it takes a name that cannot be looked at for missing, and node:fs takes 20 ms to load.

import { existsSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { onAbort } from "../runtime/abort.ts";
import { failedWriting } from "../runtime/errors.ts";
import {
  intendedName,
  listDirectory,
  removeTree,
  rename,
  statIfExists,
  syncDirectory,
  syncSharedDirectory,
  writeDurably,
  writeSynced,
} from "../runtime/files.ts";
import { lock, removeLock } from "../runtime/lock.ts";
import { log } from "../runtime/log.ts";
import {
  DamagedManifest,
  formatManifest,
  INDEX_FILE,
  isShardName,
  type Manifest,
  MANIFEST_FILE,
  manifestStamp,
  readManifest,
  SKIPPED_FILE,
  SUBREDDITS_FILE,
} from "./manifest.ts";
import type { Origin } from "./places.ts";

export const HIDDEN = ".arctic";

export interface HeldFolder {
  directory: string;
  manifest: Manifest;
}

export interface Replacement {
  signal: AbortSignal;
  /** Also replace shards that no manifest lists. */
  force?: boolean;
}

/** A file of a unit that is no shard. */
export function isUnitRecord(name: string): boolean {
  return [MANIFEST_FILE, SUBREDDITS_FILE, SKIPPED_FILE, INDEX_FILE].includes(intendedName(name));
}

function isOurs(name: string): boolean {
  return isShardName(name) || isUnitRecord(name);
}

export function originOfManifest({ type, madeBy, source }: Manifest): Origin {
  return { type, isExtract: madeBy === "extract", source };
}

export class ShardFolder {
  readonly aside: string;
  readonly lockFile: string;
  readonly #old: string;

  constructor(readonly path: string) {
    const hidden = join(dirname(path), HIDDEN, basename(path));
    this.aside = `${hidden}.new`;
    this.#old = `${hidden}.old`;
    this.lockFile = `${hidden}.lock`;
  }

  /** The names in `parent` that are in the middle of a swap, or that a crash caught there. */
  static swappingIn(parent: string): string[] {
    return listDirectory(join(parent, HIDDEN)).flatMap(({ name }) => /^(.+)\.old$/s.exec(name)?.[1] ?? []);
  }

  /** The folders in `parent` that have a lock file, whether or not they exist. */
  static withLockFileIn(parent: string): ShardFolder[] {
    const names = listDirectory(join(parent, HIDDEN)).flatMap(({ name }) => /^(.+)\.lock$/s.exec(name)?.[1] ?? []);
    return names.map((name) => new ShardFolder(join(parent, name)));
  }

  /** Every folder in `parent`. */
  static listIn(parent: string): ShardFolder[] {
    const inSight = (): string[] =>
      listDirectory(parent).filter((entry) => !entry.isFile && entry.name !== HIDDEN).map((entry) => entry.name);
    // Looking twice catches a folder that a writer is swapping right now.
    const names = new Set([...inSight(), ...ShardFolder.swappingIn(parent), ...inSight()]);
    return [...names].sort().map((name) => new ShardFolder(join(parent, name)));
  }

  /** Where the manifest may be, in the order in which a swap moves it. Readers need no lock. */
  get #locations(): string[] {
    return [this.path, this.#old, this.path];
  }

  /** A text that changes whenever the manifest does. Undefined where there is none. */
  stamp(): string | undefined {
    return this.#locations.values().map(manifestStamp).find(Boolean);
  }

  read(): HeldFolder | undefined {
    for (const directory of this.#locations) {
      const manifest = readManifest(directory);
      if (manifest) return { directory, manifest };
    }
  }

  /** For a writer, to whom a damaged manifest says no more than a missing one. */
  soundManifest(): Manifest | undefined {
    try {
      return this.read()?.manifest;
    } catch (error) {
      if (!(error instanceof DamagedManifest)) throw error;
    }
  }

  /** As `read`, for the holder of the lock, under whom no swap can happen. */
  ownManifest(): Manifest | undefined {
    return existsSync(this.path) ? readManifest(this.path) : undefined;
  }

  /** Becomes the one writer, and finishes or undoes what a dead one left. */
  async lock(): Promise<Disposable> {
    using held = new DisposableStack();
    held.use(await lock(this.lockFile, this.path));
    if (existsSync(this.aside)) this.#discardAside();
    if (existsSync(this.#old)) {
      if (statIfExists(this.path)) await this.#retireOld();
      else await rename(this.#old, this.path);
    }
    return held.move();
  }

  /** Finishes or undoes what a dead writer left. */
  async recover(): Promise<void> {
    using _writer = await this.lock();
  }

  /** The shards that the manifest, if there is one, does not list. They are someone else's. */
  strangers(): string[] {
    const listed = new Set(this.soundManifest()?.shards.map(({ name }) => name));
    return listDirectory(this.path).map(({ name }) => name).filter((name) => isShardName(name) && !listed.has(name));
  }

  /** Throws if a replacement would delete something that arctic did not make. */
  assertReplaceable({ force }: Pick<Replacement, "force"> = {}): void {
    const info = statIfExists(this.path);
    if (!info) return;
    if (!info.isDirectory) {
      throw new Error(`${this.path} is a file, where a folder of shards would go; move it, or write elsewhere`);
    }
    const [stranger] = force ? [] : this.strangers();
    if (stranger) {
      throw new Error(`${this.path} holds ${stranger}, which arctic has no record of; move it, or write elsewhere`);
    }
  }

  /** Whether every shard that the manifest lists is there, at its size. */
  isComplete({ shards }: Manifest): boolean {
    return shards.every(({ name, bytes }) => statIfExists(join(this.path, name))?.size === bytes);
  }

  /** `build` writes shards to `aside` and describes them. The lock must be held. */
  async replace({ signal, force }: Replacement, build: () => Promise<Manifest>): Promise<Manifest> {
    if (existsSync(this.path)) this.assertReplaceable({ force });
    await Deno.mkdir(this.aside, { recursive: true });
    // At once, since the process may end before the work has unwound.
    using _tidying = onAbort(signal, () => this.#discardAside());
    try {
      signal.throwIfAborted();
      const manifest = await build();
      await Promise.all([
        writeSynced(join(this.aside, MANIFEST_FILE), formatManifest(manifest)),
        syncDirectory(this.aside),
      ]);
      signal.throwIfAborted();
      const hasOld = existsSync(this.path);
      if (hasOld) await rename(this.path, this.#old);
      await rename(this.aside, this.path);
      await syncSharedDirectory(dirname(this.path));
      if (hasOld) await this.#retireOld();
      return manifest;
    } catch (error) {
      this.#discardAside();
      throw failedWriting(this.path, error);
    }
  }

  /** For a change that leaves the shards as they are. The lock must be held. */
  writeManifest(manifest: Manifest): Promise<void> {
    return writeDurably(join(this.path, MANIFEST_FILE), formatManifest(manifest));
  }

  /** Removes the unit, if there is one and `isMeant` holds for it. Files that a user put among the shards stay. */
  async remove(isMeant: (manifest: Manifest) => boolean = () => true): Promise<void> {
    if (!this.stamp()) return;
    using _writer = await this.lock();
    const manifest = this.ownManifest();
    if (!manifest || !isMeant(manifest)) return;
    const strangers = this.strangers();
    const theirs = listDirectory(this.path).filter(({ name }) => !isOurs(name) || strangers.includes(name));
    if (theirs.length === 0 && !Deno.lstatSync(this.path).isSymlink) {
      // Out of sight first, so that a crash leaves no manifest without its shards.
      await rename(this.path, this.aside);
      return await removeTree(this.aside);
    }
    const ours = [...manifest.shards.map(({ name }) => name), INDEX_FILE, SKIPPED_FILE, SUBREDDITS_FILE, MANIFEST_FILE];
    for (const name of ours) await removeTree(join(this.path, name));
    if (theirs.length) log.warn`${this.path} stays, since it holds ${theirs[0].name}`;
  }

  /** As `remove`, for a unit whose very name must go. */
  async removeWithoutTrace(isMeant?: (manifest: Manifest) => boolean): Promise<void> {
    await this.remove(isMeant);
    if (this.stamp() || !statIfExists(this.lockFile)) return;
    await this.recover();
    await removeLock(this.lockFile, this.path);
  }

  #discardAside(): void {
    try {
      Deno.removeSync(this.aside, { recursive: true });
    } catch (error) {
      if (!(error instanceof Deno.errors.NotFound)) log.debug`${this.aside} is left for the next writer`;
    }
  }

  /** Files that a user put among the shards move to the new folder. */
  async #retireOld(): Promise<void> {
    // One by one, since the folder may be a link, whose removal would leave the old shards behind.
    for (const { name } of listDirectory(this.#old)) {
      if (isOurs(name)) await removeTree(join(this.#old, name));
      else await rename(join(this.#old, name), join(this.path, name));
    }
    await removeTree(this.#old);
  }
}
