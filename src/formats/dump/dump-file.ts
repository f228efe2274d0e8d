// Finds dumps on disk, and says what each is before any of it is decoded.

import { createHash } from "node:crypto";
import { basename, join } from "node:path";
import { type DumpName, parseDumpName, STDIN } from "../../records/dump-names.ts";
import type { RecordType } from "../../records/schema.ts";
import { ifExists, listDirectory, readRange } from "../../runtime/files.ts";
import { FrameWalker } from "../zstd/frames.ts";

const SAMPLE_BYTES = 256 * 1024;

export interface DumpIdentity {
  name: string;
  /** These three are missing for a pipe. */
  bytes?: number;
  modified?: string;
  /** SHA-256 of the first and last 256 KiB. A compressed file ends in a checksum of all its content. */
  fingerprint?: string;
}

export interface DumpFile extends DumpName {
  path: string;
  type: RecordType;
  identity: DumpIdentity;
  /** The memory that its decoder is expected to take. */
  window: number;
}

function looksLikeDump(name: string): boolean {
  const { hasDumpExtension, month } = parseDumpName(name);
  return hasDumpExtension || month !== undefined;
}

/** Folders are searched at any depth, leaving out names that start with `.` or `_`. Other paths stay as they are. */
export async function findDumps(path: string): Promise<string[]> {
  if (path === STDIN || !(await ifExists(Deno.stat(path)))?.isDirectory) return [path];
  const found: string[] = [];
  for (const { name, isDirectory } of await listDirectory(path)) {
    if (!/^[._]/.test(name) && (isDirectory || looksLikeDump(name))) found.push(...await findDumps(join(path, name)));
  }
  return found;
}

/** `type` overrides what the name says. */
export async function describeDump(path: string, type?: RecordType): Promise<DumpFile> {
  const name = parseDumpName(path === STDIN ? "stdin" : path);
  const info = path === STDIN ? undefined : await ifExists(Deno.stat(path));
  if (path !== STDIN && !info) throw new Error("no such file");
  type ??= name.type;
  if (!type) {
    throw new Error("cannot tell comments from submissions by name; pass --type comments or --type submissions");
  }
  const dump: DumpFile = { ...name, path, type, identity: { name: basename(path) }, window: 0 };
  if (!info?.isFile) return dump;

  using file = await Deno.open(path);
  const head = readRange(file, 0, SAMPLE_BYTES);
  const tail = readRange(file, Math.max(head.length, info.size - SAMPLE_BYTES), SAMPLE_BYTES);
  const fingerprint = createHash("sha256").update(head).update(tail).digest("hex");
  dump.identity = { ...dump.identity, bytes: info.size, modified: info.mtime?.toISOString(), fingerprint };
  if (name.compression === "zst") {
    const frames = new FrameWalker();
    frames.push(head);
    dump.window = tail.length ? frames.declaredWindow : frames.usedWindow;
  }
  return dump;
}
