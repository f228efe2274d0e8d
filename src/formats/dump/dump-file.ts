// Says what a dump is before any of it is decoded.

import { createHash } from "node:crypto";
import { basename, resolve } from "node:path";
import { type DumpName, parseDumpName, STDIN } from "../../records/dump-names.ts";
import { partitionOf } from "../../records/partitions.ts";
import type { Partition } from "../../records/record-columns.ts";
import type { RecordType } from "../../records/schema.ts";
import { readInto, realPathOf, statIfExists } from "../../runtime/files.ts";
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
  /** For what was read from a dataset on the Hub: its address, with the commit. */
  dataset?: string;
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
  /** Its bytes, where they are not to be read from `path`. They can be read once, and the buffers are given away. */
  stream?: AsyncIterable<Uint8Array<ArrayBuffer>>;
}

/** What the fingerprint covers. */
export function sampledRanges(bytes: number): [start: number, end: number][] {
  const headEnd = Math.min(SAMPLE_BYTES, bytes);
  return [[0, headEnd], [Math.max(headEnd, bytes - SAMPLE_BYTES), bytes]];
}

/** For a file that may not be there yet. */
export function describeByEnds(
  path: string,
  type: RecordType,
  bytes: number,
  head: Uint8Array,
  tail: Uint8Array,
): DumpFile {
  const { stem, compression, month } = parseDumpName(path);
  const realPath = realPathOf(resolve(path));
  const fingerprint = createHash("sha256").update(head).update(tail).digest("hex");
  const identity = { name: basename(path), bytes, fingerprint, paths: [digestOf(realPath)] };
  const dump = { path, stem, compression, month, type, identity, partition: partitionOf(path), window: 0 };
  if (compression !== "zst") return dump;
  const frames = new FrameWalker();
  frames.push(head);
  return { ...dump, window: tail.length ? frames.declaredWindow : frames.usedWindow };
}

/** One for each end. Fresh memory for each of many small files would cost more than reading them. */
const sampleBuffers = [new Uint8Array(SAMPLE_BYTES), new Uint8Array(SAMPLE_BYTES)];

/** The bytes are good until the next call. */
function readEnds(path: string, bytes: number): Uint8Array[] {
  using file = Deno.openSync(path);
  return sampledRanges(bytes).map(([start, end], place) => {
    const sample = sampleBuffers[place].subarray(0, end - start);
    return sample.subarray(0, readInto(file, start, sample));
  });
}

export function describeDump(path: string, type: RecordType): DumpFile {
  const { stem, compression, month } = parseDumpName(path === STDIN ? "stdin" : path);
  const info = path === STDIN ? undefined : statIfExists(path);
  if (path !== STDIN && !info) throw new Error("no such file");
  refuseByName(path);
  if (!info?.isFile) {
    return { path, stem, compression, month, type, identity: { name: basename(path) }, partition: {}, window: 0 };
  }

  const [head, tail] = readEnds(path, info.size);
  const dump = describeByEnds(path, type, info.size, head, tail);
  return { ...dump, identity: { ...dump.identity, modified: info.mtime?.toISOString() } };
}
