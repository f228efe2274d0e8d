import { dirname } from "node:path";
import { ifExists } from "./files.ts";
import { log } from "./log.ts";

async function openLockFile(path: string): Promise<Deno.FsFile> {
  await Deno.mkdir(dirname(path), { recursive: true });
  return await Deno.open(path, { create: true, write: true });
}

export async function isLocked(path: string): Promise<boolean> {
  using file = await ifExists(Deno.open(path));
  return file !== undefined && !await file.tryLock(false);
}

/**
 * Waits for the operating system's lock on a file, which a dead process cannot hold.
 * The file stays: removing it would let two processes lock two files of one name.
 */
export async function lock(path: string, what: string): Promise<Disposable> {
  const file = await openLockFile(path);
  if (!await file.tryLock(true)) {
    log.info`waiting for another arctic that is writing ${what}`;
    await file.lock(true);
  }
  return file;
}
