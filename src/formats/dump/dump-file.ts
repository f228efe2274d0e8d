// Says what a dump is before any of it is decoded.

import { createHash } from "node:crypto";
import { basename, resolve } from "node:path";
import { type DumpName, parseDumpName, STDIN } from "../../records/dump-names.ts";
import { partitionOf } from "../../records/partitions.ts";
import type { Partition } from "../../records/record-columns.ts";
import type { RecordType } from "../../records/schema.ts";
import { readRange, statIfExists } from "../../runtime/files.ts";
import { digestOf } from "../../runtime/hash.ts";
import { FrameWalker } from "../zstd/frames.ts";
import { refuseByName } from "./other-formats.ts";

/** How much of each end of a file its fingerprint covers. */
export const SAMPLE_BYTES = 256 * 1024;

export interface DumpIdentity {
  name: string;
  /** The rest is missing for a pipe. */
  bytes?: number;
  modified?: string;
  /** SHA-256 of the first and last 256 KiB. A compressed file ends in a checksum of all its content. */
  fingerprint?: string;
  /** A digest of each path at which this content was met. Manifests get shared, and a path can say who one is. */
  paths?: string[];
}

export interface DumpFile extends Pick<DumpName, "stem" | "compression" | "month"> {
  path: string;
  /** The type to read. */
  type: RecordType;
  /**
   * Set for a file that may hold both types, whose records of the other one are then passed over. It is the type of
   * those whose keys do not tell. Without it, a record of the other type fails the file.
   */
  presumedType?: RecordType;
  identity: DumpIdentity;
  partition: Partition;
  /** The memory that its decoder is expected to take. */
  window: number;
}

export function describeDump(path: string, type: RecordType): DumpFile {
  const { stem, compression, month } = parseDumpName(path === STDIN ? "stdin" : path);
  const info = path === STDIN ? undefined : statIfExists(path);
  if (path !== STDIN && !info) throw new Error("no such file");
  refuseByName(path);
  const name = basename(path);
  const dump: DumpFile = { path, stem, compression, month, type, identity: { name }, partition: {}, window: 0 };
  if (!info?.isFile) return dump;

  using file = Deno.openSync(path);
  const head = readRange(file, 0, Math.min(SAMPLE_BYTES, info.size));
  const tailStart = Math.max(head.length, info.size - SAMPLE_BYTES);
  const tail = readRange(file, tailStart, info.size - tailStart);
  dump.partition = partitionOf(path);
  dump.identity = {
    name,
    bytes: info.size,
    modified: info.mtime?.toISOString(),
    fingerprint: createHash("sha256").update(head).update(tail).digest("hex"),
    paths: [digestOf(Deno.realPathSync(resolve(path)))],
  };
  if (compression === "zst") {
    const frames = new FrameWalker();
    frames.push(head);
    dump.window = tail.length ? frames.declaredWindow : frames.usedWindow;
  }
  return dump;
}
