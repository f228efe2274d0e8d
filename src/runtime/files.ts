// Durable writes, and reads for which "not there" is an answer.

import { randomInt } from "node:crypto";
import { basename, dirname, join } from "node:path";
import { failedWriting } from "./errors.ts";

/** Undefined when the path does not exist. Every other failure is thrown. */
export async function ifExists<Result>(operation: Promise<Result>): Promise<Result | undefined> {
  try {
    return await operation;
  } catch (error) {
    if (error instanceof Deno.errors.NotFound) return undefined;
    throw error;
  }
}

export async function listDirectory(path: string): Promise<Deno.DirEntry[]> {
  const entries = await ifExists((async () => await Array.fromAsync(Deno.readDir(path)))()) ?? [];
  return entries.sort((a, b) => a.name < b.name ? -1 : 1);
}

export async function removeTree(path: string): Promise<void> {
  await ifExists(Deno.remove(path, { recursive: true }));
}

export async function writeAll(
  output: { write(bytes: Uint8Array): Promise<number> },
  bytes: Uint8Array,
): Promise<void> {
  for (let done = 0; done < bytes.length;) done += await output.write(bytes.subarray(done));
}

/** Reads `length` bytes, or as many as there are. */
export function readRange(file: Deno.FsFile, start: number, length: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(length);
  file.seekSync(start, Deno.SeekMode.Start);
  let done = 0;
  for (let count; done < length && (count = file.readSync(bytes.subarray(done)));) done += count;
  return bytes.subarray(0, done);
}

/** Makes a rename or a new name durable. Windows cannot open a directory, and journals renames by itself. */
export async function syncDirectory(path: string): Promise<void> {
  if (Deno.build.os === "windows") return;
  using directory = await Deno.open(path);
  await directory.sync();
}

/** A name to write under that no other process has, on any machine. */
export function asideOf(path: string): string {
  return `${path}.${randomInt(2 ** 47)}.tmp`;
}

/** The name that a file written aside was to get. Any other name stays as it is. */
export function intendedName(name: string): string {
  return name.replace(/\.\d+\.tmp$/, "");
}

/** Removes what killed writers of `path` left beside it. The caller must be its only writer. */
export async function removeAsides(path: string): Promise<void> {
  for (const { name } of await listDirectory(dirname(path))) {
    if (name !== basename(path) && intendedName(name) === basename(path)) await removeTree(join(dirname(path), name));
  }
}

/**
 * The file is either as it was or whole, whenever the power fails. A caller that may not be its only writer names an
 * `aside` of its own, which must be on the same file system.
 */
export async function writeDurably(
  path: string,
  content: string | Uint8Array | ((file: Deno.FsFile) => Promise<void>),
  aside?: string,
): Promise<void> {
  if (aside === undefined) await removeAsides(path);
  aside ??= asideOf(path);
  await Deno.mkdir(dirname(path), { recursive: true });
  try {
    using file = await Deno.create(aside);
    if (typeof content === "function") await content(file);
    else await writeAll(file, typeof content === "string" ? new TextEncoder().encode(content) : content);
    await file.sync();
  } catch (error) {
    await Deno.remove(aside).catch(() => {});
    throw failedWriting(path, error);
  }
  await Deno.rename(aside, path);
  await syncDirectory(dirname(path));
}
