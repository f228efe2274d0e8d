// A folder of shards that appears whole or not at all.
//
//     NAME/               the shards and their manifest
//     .arctic/NAME.new/   being written
//     .arctic/NAME.old/   the one being replaced; it is the truth while NAME is missing
//     .arctic/NAME.lock

import { basename, dirname, join } from "node:path";
import { failedWriting } from "../runtime/errors.ts";
import { ifExists, intendedName, listDirectory, removeTree, syncDirectory } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import { lock } from "../runtime/lock.ts";
import {
  isShardName,
  type Manifest,
  MANIFEST_FILE,
  readManifest,
  SKIPPED_FILE,
  SUBREDDITS_FILE,
  writeManifest,
} from "./manifest.ts";

const HIDDEN = ".arctic";

export interface HeldFolder {
  directory: string;
  manifest: Manifest;
}

function isOurs(name: string): boolean {
  return isShardName(name) || [MANIFEST_FILE, SUBREDDITS_FILE, SKIPPED_FILE].includes(intendedName(name));
}

export class ShardFolder {
  readonly aside: string;
  readonly #old: string;
  readonly lockFile: string;

  constructor(readonly path: string) {
    const hidden = join(dirname(path), HIDDEN, basename(path));
    [this.aside, this.#old, this.lockFile] = [`${hidden}.new`, `${hidden}.old`, `${hidden}.lock`];
  }

  /** Every folder in `parent`, with any that a crash caught between its two renames. */
  static async listIn(parent: string): Promise<ShardFolder[]> {
    const inSight = async (): Promise<string[]> =>
      (await listDirectory(parent)).filter((entry) => !entry.isFile && entry.name !== HIDDEN).map((entry) =>
        entry.name
      );
    // Looking twice catches a folder that a writer is swapping right now.
    const before = await inSight();
    const swapping = (await listDirectory(join(parent, HIDDEN))).flatMap(({ name }) =>
      /^(.+)\.old$/s.exec(name)?.[1] ?? []
    );
    return [...new Set([...before, ...swapping, ...await inSight()])].sort().map((name) =>
      new ShardFolder(join(parent, name))
    );
  }

  /** Where the manifest is now, and a text that changes whenever it does. Readers need no lock. */
  async locate(): Promise<{ directory: string; stamp: string } | undefined> {
    for (const directory of [this.path, this.#old, this.path]) {
      const info = await ifExists(Deno.stat(join(directory, MANIFEST_FILE)));
      if (info) return { directory, stamp: `${info.ino} ${info.size} ${info.mtime?.getTime()}` };
    }
  }

  async read(): Promise<HeldFolder | undefined> {
    for (const directory of [this.path, this.#old, this.path]) {
      const manifest = await readManifest(directory);
      if (manifest) return { directory, manifest };
    }
  }

  /** Becomes the one writer, and finishes or undoes what a dead one left. */
  async lock(): Promise<Disposable> {
    using held = new DisposableStack();
    held.use(await lock(this.lockFile, this.path));
    await removeTree(this.aside);
    if (await ifExists(Deno.stat(this.#old))) {
      if (await ifExists(Deno.stat(this.path))) await this.#retireOld();
      else await Deno.rename(this.#old, this.path);
    }
    return held.move();
  }

  /** Whether it holds shards that no manifest accounts for, and that are therefore someone else's. */
  async holdsStrangers(): Promise<boolean> {
    const names = (await listDirectory(this.path)).map((entry) => entry.name);
    return !names.includes(MANIFEST_FILE) && names.some(isShardName);
  }

  /** Whether every shard that the manifest lists is there, at its size. */
  async isComplete({ shards }: Manifest): Promise<boolean> {
    const found = await Promise.all(shards.map(({ name }) => ifExists(Deno.stat(join(this.path, name)))));
    return shards.every((shard, index) => found[index]?.size === shard.bytes);
  }

  /** `build` writes shards to `aside` and describes them. The lock must be held. */
  async replace(build: () => Promise<Manifest>): Promise<Manifest> {
    await Deno.mkdir(this.aside, { recursive: true });
    const discard = (): void => {
      try {
        Deno.removeSync(this.aside, { recursive: true });
      } catch {
        // It was swapped in, or the next writer clears it.
      }
    };
    addEventListener("arctic:stop", discard);
    try {
      const manifest = await build();
      await writeManifest(this.aside, manifest);
      await ifExists(Deno.rename(this.path, this.#old));
      await Deno.rename(this.aside, this.path);
      await syncDirectory(dirname(this.path));
      await this.#retireOld();
      return manifest;
    } catch (error) {
      throw failedWriting(this.path, error);
    } finally {
      removeEventListener("arctic:stop", discard);
      discard();
    }
  }

  /** Gives the manifest back changed, or undefined to remove the folder. Nothing happens where there is none. */
  async amend(change: (manifest: Manifest) => Manifest | undefined): Promise<void> {
    if (!await this.locate()) return;
    using _writer = await this.lock();
    const manifest = await readManifest(this.path);
    const changed = manifest && change(manifest);
    if (changed === manifest) return;
    if (changed) return await writeManifest(this.path, changed);
    // Out of sight first, so that a crash leaves no manifest without its shards.
    const theirs = (await listDirectory(this.path)).filter(({ name }) => !isOurs(name));
    if (theirs.length) return log.warn`${this.path} stays, since it holds ${theirs[0].name}`;
    await Deno.rename(this.path, this.aside);
    await removeTree(this.aside);
  }

  /** Files that a user put among the shards move to the new folder. */
  async #retireOld(): Promise<void> {
    for (const { name } of await listDirectory(this.#old)) {
      if (!isOurs(name)) await Deno.rename(join(this.#old, name), join(this.path, name));
    }
    await removeTree(this.#old);
  }
}
