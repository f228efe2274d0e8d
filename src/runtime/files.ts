// Durable writes, and reads for which "not there" is an answer.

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

/** For small reads in great numbers, where waiting for a thread costs more than the read. */
export function ifExistsSync<Result>(operation: () => Result): Result | undefined {
  const { stackTraceLimit } = Error;
  // Noting the stack takes several times as long as finding that a file is missing.
  Error.stackTraceLimit = 0;
  try {
    return operation();
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return undefined;
    Error.stackTraceLimit = stackTraceLimit;
    if (error instanceof Error) Error.captureStackTrace(error);
    throw error;
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function statIfExists(path: string): Deno.FileInfo | undefined {
  return ifExistsSync(() => Deno.statSync(path));
}

/** An absolute path without its links. What does not exist of it yet stays as it is. */
export function realPathOf(path: string): string {
  const real = ifExistsSync(() => Deno.realPathSync(path));
  if (real !== undefined || dirname(path) === path) return real ?? path;
  return join(realPathOf(dirname(path)), basename(path));
}

export function readTextIfExists(path: string): string | undefined {
  return ifExistsSync(() => Deno.readTextFileSync(path));
}

/** A text that changes whenever the file is written or replaced. Undefined when there is no file. */
export function stampOf(path: string): string | undefined {
  const info = statIfExists(path);
  return info && `${info.ino} ${info.size} ${info.mtime?.getTime()}`;
}

/** By name. A missing directory is empty. */
export function listDirectory(path: string): Deno.DirEntry[] {
  const entries = ifExistsSync(() => [...Deno.readDirSync(path)]) ?? [];
  return entries.sort((a, b) => a.name < b.name ? -1 : 1);
}

export async function removeTree(path: string): Promise<void> {
  await ifExists(Deno.remove(path, { recursive: true }));
}

export function writeAllSync(output: Pick<Deno.FsFile, "writeSync">, bytes: Uint8Array): void {
  for (let done = 0; done < bytes.length;) done += output.writeSync(bytes.subarray(done));
}

/** Handing a shorter write to another thread takes longer than the write. */
const SHORT_WRITE_BYTES = 256 * 1024;

export async function writeAll(output: Pick<Deno.FsFile, "write">, bytes: Uint8Array): Promise<void> {
  // A pipe may block for ever, and a blocked thread cannot be cancelled.
  if (output instanceof Deno.FsFile && bytes.length <= SHORT_WRITE_BYTES) return writeAllSync(output, bytes);
  for (let done = 0; done < bytes.length;) done += await output.write(bytes.subarray(done));
}

/** A file, or some fetched parts of one. */
export interface RandomAccess extends Pick<Deno.FsFile, "seekSync" | "readSync"> {
  /** Says what is about to be read, so that what must be fetched can be fetched at once. */
  expect?(ranges: [start: number, end: number][]): void;
}

/** Use this and not `file.stat()`, which Deno refuses when a link on the way leads out of the allowed folders. */
export function sizeOf(file: RandomAccess): number {
  const position = file.seekSync(0, Deno.SeekMode.Current);
  const size = file.seekSync(0, Deno.SeekMode.End);
  file.seekSync(position, Deno.SeekMode.Start);
  return size;
}

/** Fills `bytes` from `start` in the file, and returns how many there were. */
export function readInto(file: RandomAccess, start: number, bytes: Uint8Array): number {
  file.seekSync(start, Deno.SeekMode.Start);
  let done = 0;
  for (let count; done < bytes.length && (count = file.readSync(bytes.subarray(done)));) done += count;
  return done;
}

/** Reads `length` bytes, or as many as there are. */
export function readRange(file: RandomAccess, start: number, length: number): Uint8Array<ArrayBuffer> {
  const bytes = new Uint8Array(length);
  return bytes.subarray(0, readInto(file, start, bytes));
}

/** Makes a rename or a new name durable. Windows cannot open a directory, and journals renames by itself. */
export async function syncDirectory(path: string): Promise<void> {
  if (Deno.build.os === "windows") return;
  using directory = Deno.openSync(path);
  await directory.sync();
}

interface DirectorySync {
  running: Promise<unknown>;
  /** The one that starts when that has ended. */
  next?: Promise<void>;
}

const directorySyncs = new Map<string, DirectorySync>();

/** As `syncDirectory`, for one that many writers change at once. Those that come during a sync share the next. */
export function syncSharedDirectory(path: string): Promise<void> {
  const syncs = directorySyncs.getOrInsert(path, { running: Promise.resolve() });
  return syncs.next ??= syncs.running.then(() => {
    syncs.next = undefined;
    const running = syncDirectory(path);
    syncs.running = running.catch(() => {});
    return running;
  });
}

const RENAME_RETRIES = 7;

/** On Windows a virus scanner or an indexer blocks a rename for as long as it looks at a new file. */
export async function rename(from: string, to: string): Promise<void> {
  const isBlocked = (error: unknown): boolean =>
    error instanceof Deno.errors.PermissionDenied || error instanceof Deno.errors.Busy ||
    /\(os error (5|32)\)/.test(String(error));
  try {
    Deno.renameSync(from, to);
  } catch (error) {
    if (!isBlocked(error)) throw error;
    const { default: pRetry } = await import("p-retry");
    await pRetry(() => Deno.rename(from, to), {
      retries: RENAME_RETRIES,
      minTimeout: 100,
      shouldRetry: ({ error }) => isBlocked(error),
    });
  }
}

/** A name to write under that no other process has, on any machine. */
export function asideOf(path: string): string {
  const [random] = crypto.getRandomValues(new BigUint64Array(1));
  return `${path}.${random}.tmp`;
}

/** The file loses its name at once, so nothing is left of it however the process ends. */
export function openNamelessFile(directory: string): Deno.FsFile {
  Deno.mkdirSync(directory, { recursive: true });
  const path = asideOf(join(directory, "scratch"));
  const file = Deno.openSync(path, { createNew: true, read: true, write: true });
  Deno.removeSync(path);
  return file;
}

/** The name that a file written aside was to get. Any other name stays as it is. */
export function intendedName(name: string): string {
  return name.replace(/\.\d+\.tmp$/, "");
}

/** Removes what killed writers of `path` left beside it. The caller must be its only writer. */
export async function removeAsides(path: string): Promise<void> {
  for (const { name } of listDirectory(dirname(path))) {
    if (name !== basename(path) && intendedName(name) === basename(path)) await removeTree(join(dirname(path), name));
  }
}

export type Content = string | Uint8Array | ((file: Deno.FsFile) => Promise<void>);

/** For a file that nobody reads before it, or its folder, is renamed. */
export async function writeSynced(path: string, content: Content): Promise<void> {
  using file = await Deno.create(path);
  if (typeof content === "function") await content(file);
  else await writeAll(file, typeof content === "string" ? new TextEncoder().encode(content) : content);
  await file.sync();
}

/**
 * The file is either as it was or whole, whenever the power fails. A caller that may not be its only writer names an
 * `aside` of its own, which must be on the same file system.
 */
export async function writeDurably(path: string, content: Content, aside?: string): Promise<void> {
  if (aside === undefined) await removeAsides(path);
  aside ??= asideOf(path);
  await Deno.mkdir(dirname(path), { recursive: true });
  try {
    await writeSynced(aside, content);
  } catch (error) {
    await Deno.remove(aside).catch(() => {});
    throw failedWriting(path, error);
  }
  await rename(aside, path);
  await syncDirectory(dirname(path));
}
