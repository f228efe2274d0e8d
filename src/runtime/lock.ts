// The operating system's locks on files, which a dead process cannot hold.

import { dirname } from "node:path";
import { ifExists, removeTree, statIfExists } from "./files.ts";
import { log } from "./log.ts";

async function openLockFile(path: string): Promise<Deno.FsFile> {
  const open = (): Promise<Deno.FsFile> => Deno.open(path, { create: true, read: true, write: true });
  const file = await ifExists(open());
  if (file) return file;
  await Deno.mkdir(dirname(path), { recursive: true });
  return await open();
}

export async function isLocked(path: string): Promise<boolean> {
  using file = await ifExists(Deno.open(path));
  return file !== undefined && !await file.tryLock(true);
}

/** Waits for the lock. Any number may hold a `shared` one at once. */
export async function lock(path: string, what: string, { shared = false } = {}): Promise<Disposable> {
  for (;;) {
    const file = await openLockFile(path);
    const opened = statIfExists(path);
    if (opened && file.tryLockSync(!shared)) return file;
    log.info`waiting for another arctic that is writing ${what}`;
    await file.lock(!shared);
    // Whoever held it may have removed the file, and a lock on that one keeps nobody out.
    if (opened && opened.ino === statIfExists(path)?.ino) return file;
    file.close();
  }
}

/** A lock's file usually stays. This is for one whose name must go. */
export async function removeLock(path: string, what: string): Promise<void> {
  using _holder = await lock(path, what);
  await removeTree(path);
}
