// Compares a unit's files with its manifest.

import { join } from "node:path";
import { ensureCovers, readHeader } from "../../formats/index/header.ts";
import { DamagedIndex, ensureSound, openIndexFile, SectionReader } from "../../formats/index/sections.ts";
import { messageOf } from "../../runtime/errors.ts";
import { listDirectory, sizeOf, statIfExists } from "../../runtime/files.ts";
import { sha256OfFile } from "../../runtime/hash.ts";
import type { Meter } from "../../runtime/progress.ts";
import { type Unit, unitLabel } from "../layout.ts";
import {
  DamagedManifest,
  INDEX_FILE,
  indexedShards,
  isShardName,
  type Manifest,
  SUBREDDITS_FILE,
} from "../manifest.ts";
import type { HeldFolder, ShardFolder } from "../shard-folder.ts";
import { readSubredditCounts } from "../subreddit-counts.ts";
import { type Problem, REPAIR } from "./problem.ts";

function reimportRemedy({ kind, name, type }: Unit, folder: ShardFolder, manifest?: Manifest): string {
  if (kind === "subreddit" || kind === "user") {
    return `move ${folder.path} away, then: arctic ${kind === "user" ? "user " : "sub r/"}${name} --kind ${type}`;
  }
  const extras = manifest?.settings.extras.length ? ` --with ${manifest.settings.extras}` : "";
  return kind === "month" && manifest?.madeBy !== "process"
    ? `arctic pull ${name} --type ${type} --process${extras} --force`
    : `arctic process ${manifest?.source.name ?? name} --type ${type}${extras} --force`;
}

/** With a `meter`, every shard is hashed. */
async function* shardFaults({ directory, manifest: { shards } }: HeldFolder, meter?: Meter): AsyncGenerator<string> {
  const listed = new Set(shards.map(({ name }) => name));
  for (const { name } of listDirectory(directory)) {
    if (isShardName(name) && !listed.has(name)) yield `${name} is not in the manifest`;
  }
  for (const { name, bytes, sha256 } of shards) {
    const size = statIfExists(join(directory, name))?.size;
    if (size !== bytes) yield size === undefined ? `${name} is missing` : `${name} has ${size} bytes, not ${bytes}`;
    else if (meter && await sha256OfFile(join(directory, name)) !== sha256) yield `${name} does not match its SHA-256`;
    if (meter) meter.done += bytes;
  }
}

function countsAgree({ directory, manifest }: HeldFolder): boolean {
  try {
    return Iterator.from(readSubredditCounts(directory)).reduce((sum, [, rows]) => sum + rows, 0) === manifest.records;
  } catch {
    return false;
  }
}

/** Undefined where it has no index, or a sound one. A look-up meets only the parts that it needs, so this hashes all. */
export async function indexFault({ directory, manifest }: HeldFolder, meter?: Meter): Promise<string | undefined> {
  const { index } = manifest;
  if (!index) return undefined;
  const path = join(directory, INDEX_FILE);
  try {
    using file = openIndexFile(path);
    ensureCovers(readHeader(new SectionReader(file, sizeOf(file))), indexedShards(manifest));
    ensureSound(await sha256OfFile(path) === index.sha256);
    if (meter) meter.done += index.bytes;
  } catch (error) {
    if (!(error instanceof DamagedIndex)) throw error;
    return error.message;
  }
}

export interface UnitReport {
  manifest?: Manifest;
  problems: Problem[];
}

/** `removals` is the digest of the store's removal list. */
export async function checkUnit(
  unit: Unit,
  folder: ShardFolder,
  removals: string | undefined,
  { deep, meter }: { deep: boolean; meter: Meter },
): Promise<UnitReport> {
  const subject = unitLabel(unit);
  let held;
  try {
    held = folder.read();
  } catch (error) {
    const isDamaged = error instanceof DamagedManifest;
    const remedy = isDamaged ? reimportRemedy(unit, folder) : "see the problem; arctic has changed nothing";
    return { problems: [{ subject, problem: isDamaged ? "its manifest is damaged" : messageOf(error), remedy }] };
  }
  const remedy = reimportRemedy(unit, folder, held?.manifest);
  if (!held) {
    return {
      problems: folder.strangers().length ? [{ subject, problem: "its shards have no manifest", remedy }] : [],
    };
  }

  const faults = await Array.fromAsync(shardFaults(held, deep ? meter : undefined));
  if (!countsAgree(held)) faults.push(`${SUBREDDITS_FILE} does not add up to the manifest's records`);
  const problems = faults.map((problem) => ({ subject, problem, remedy }));
  const fault = await indexFault(held, meter);
  if (fault) problems.push({ subject, problem: `its index cannot be used: ${fault}`, remedy: REPAIR });
  if (removals && held.manifest.settings.removals !== removals) {
    problems.push({
      subject,
      problem: "the removal list has not been applied to it",
      remedy: "run the last arctic forget again",
    });
  }
  return { manifest: held.manifest, problems };
}
