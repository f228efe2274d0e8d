// Durable writes, and reads for which "not there" is an answer.

import { dirname } from "node:path";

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

/** The file is either as it was or whole, whenever the power fails. `aside` must be on the same file system. */
export async function writeDurably(
  path: string,
  content: string | Uint8Array | ((file: Deno.FsFile) => Promise<void>),
  aside = `${path}.${Deno.pid}.tmp`,
): Promise<void> {
  await Deno.mkdir(dirname(path), { recursive: true });
  try {
    using file = await Deno.create(aside);
    if (typeof content === "function") await content(file);
    else await writeAll(file, typeof content === "string" ? new TextEncoder().encode(content) : content);
    await file.sync();
  } catch (error) {
    await Deno.remove(aside).catch(() => {});
    throw error;
  }
  await Deno.rename(aside, path);
  await syncDirectory(dirname(path));
}
