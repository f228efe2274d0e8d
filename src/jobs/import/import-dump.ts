// One dump into one folder of shards, unless that is already done.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { EVERYTHING } from "../../engine/engine.ts";
import { REPEAT } from "../../engine/plan.ts";
import type { RemotePart } from "../../engine/remote/remote-groups.ts";
import { type Description, type ShardWatcher, writeFolder } from "../../engine/sinks/write-folder.ts";
import { Tally } from "../../engine/tally.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { fieldNames } from "../../records/schema.ts";
import { log } from "../../runtime/log.ts";
import { spellCount } from "../../runtime/wording.ts";
import { CURRENT_REVISION, isDone, type Recipe } from "../../store/already-done.ts";
import { type Manifest, SKIPPED_FILE } from "../../store/manifest.ts";
import { mayReplace, originOf, PlaceTaken, refuseSecondPipe, refuseShrinking } from "../../store/places.ts";
import { hasSameContent, withEarlierPaths } from "../../store/same-source.ts";
import { originOfManifest, type ShardFolder } from "../../store/shard-folder.ts";
import type { Conversion } from "../conversion.ts";
import { sourceOf } from "../extract/inputs.ts";
import { refreshUnit } from "../refresh-unit.ts";

export interface DumpImport extends Pick<Manifest, "madeBy" | "verified"> {
  dump: DumpFile;
  /** Given where the records are read from a dataset, with the number that it says there are. */
  remote?: RemotePart;
  folder: ShardFolder;
  extras: string[];
  /** Index the shards afterwards. There can then be no watcher. */
  indexes?: boolean;
  /** Convert again, drop the columns and the index that are not asked for, and replace a larger import. */
  force?: boolean;
  /** The folder is in the store, where `force` may also clear shards that have lost their manifest. */
  isInStore?: boolean;
  /** It may take shards away, so the caller must see to a removal list that changes meanwhile. */
  watcher?: ShardWatcher;
}

export interface Imported {
  manifest: Manifest;
  /** Undefined when it was done already. */
  tally?: Tally;
}

/** A file that may hold both types has no record of the one that was read. */
export class OnlyOtherType extends Error {}

export function recipeOf({ workspace: { engine, shardRows }, engine: running }: Conversion, extras: string[]): Recipe {
  return { engine, shardRows, extras, removals: running.removalDigest() };
}

/** Once the user has asked for shards that publishing made, they are no longer its to clear. */
export function adoptedBy(manifest: Manifest, madeBy: Manifest["madeBy"]): Manifest {
  return manifest.madeBy === "publish" ? { ...manifest, madeBy } : manifest;
}

/** The import that is there, which must be of the same source. */
function earlierImport({ dump, folder, force }: DumpImport): Manifest | undefined {
  const earlier = force ? folder.soundManifest() : folder.ownManifest();
  if (!earlier) return undefined;
  const held = originOfManifest(earlier);
  const given = originOf(dump, false);
  if (!mayReplace(held, given)) throw new PlaceTaken(`${folder.path} holds what ${earlier.source.name} gave`);
  if (!force) refuseSecondPipe(held, given, folder.path);
  return earlier;
}

function tellOfLosses({ dump, folder }: DumpImport, manifest: Manifest, replaced?: Manifest): void {
  const { path } = dump;
  const { skippedLines, repeats } = manifest;
  if (replaced) log.warn`${path}: replaced the ${replaced.records} records from ${replaced.source.name}`;
  if (skippedLines) log.warn`${path}: skipped ${skippedLines} lines, kept in ${join(folder.path, SKIPPED_FILE)}`;
  if (repeats) log.warn`${path}: dropped ${spellCount(repeats)} repeats of records that it had given already`;
}

export async function importDump(conversion: Conversion, job: DumpImport): Promise<Imported> {
  const { engine, writer, workspace } = conversion;
  const { dump, folder, force, madeBy, watcher } = job;
  const { type } = dump;
  using _writer = await folder.lock();
  const earlier = earlierImport(job);
  const isSameContent = earlier !== undefined && hasSameContent(earlier.source, dump.identity);
  const source = withEarlierPaths(dump.identity, earlier?.source);
  const indexes = job.indexes || !force && !watcher && earlier?.index !== undefined;
  const refresh = async (): Promise<Manifest> =>
    (await refreshUnit(conversion, folder, { indexes, label: dump.identity.name })).manifest!;
  const verified = job.verified || isSameContent && earlier.verified;
  if (
    earlier && !force && isDone(earlier, { ...recipeOf(conversion, job.extras), source }) && folder.isComplete(earlier)
  ) {
    log.info`${dump.path}: already converted`;
    const manifest = { ...adoptedBy(earlier, madeBy), verified, source: { ...earlier.source, paths: source.paths } };
    if (!isDeepStrictEqual(manifest, earlier)) await folder.writeManifest(manifest);
    return { manifest: job.indexes ? await refresh() : manifest };
  }

  if (job.remote && earlier?.settings.extras.length && !force) {
    throw new Error(`${folder.path} has columns that the dataset lacks; pass --force to replace it`);
  }
  const extras = force ? job.extras : [...new Set([...earlier?.settings.extras ?? [], ...job.extras])];
  const fields = fieldNames(type, extras);
  const plan = engine.plan(sourceOf(job, dump, fields), EVERYTHING, { kind: "rows", fields });
  const settings = { engine: workspace.engine, shardRows: workspace.shardRows, extras, removals: plan.removals };
  const description: Description = { revision: CURRENT_REVISION, type, madeBy, verified, source, settings };
  // Publishing writes only over its own shards, and has its own test for a fragment.
  const mayBeFragment = earlier && !force && !verified && !isSameContent && madeBy !== "publish";
  const tally = new Tally();
  const finish = (manifest: Manifest): Manifest => {
    const listed = job.remote?.records ?? tally.read;
    if (tally.read !== listed) {
      throw new Error(`its shards have ${tally.read} records, and the dataset lists ${listed}`);
    }
    if (tally.read === 0 && !job.remote) throw new OnlyOtherType();
    if (mayBeFragment) refuseShrinking(manifest.records, earlier, folder.path);
    return { ...manifest, repeats: tally.dropped[REPEAT], otherRecords: tally.otherRecords || undefined };
  };
  const clearsStrangers = force && (job.isInStore || folder.stamp() !== undefined && !earlier);
  const writing = {
    folder,
    description,
    watcher,
    writer,
    finish,
    force: clearsStrangers,
    minFreeBytes: workspace.minFreeBytes,
  };
  const manifest = await writeFolder(engine.pool, writing, tally.watch(engine.run(plan)));
  tellOfLosses(job, manifest, isSameContent ? undefined : earlier);
  // `forget` cannot see a first import, so what it listed meanwhile is taken out here.
  const isStale = !watcher && engine.removalDigest() !== plan.removals;
  return { manifest: isStale || indexes ? await refresh() : manifest, tally };
}
