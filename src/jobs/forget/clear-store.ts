// Takes what the removal list names out of every file that arctic keeps, and out of the files' names.

import { basename, join } from "node:path";
import { rename } from "../../runtime/files.ts";
import { isLocked } from "../../runtime/lock.ts";
import { log } from "../../runtime/log.ts";
import { attempt, type OnOutcome } from "../../runtime/outcomes.ts";
import { findLeftovers } from "../../store/check/leftovers.ts";
import { Inventory } from "../../store/inventory.ts";
import {
  listUnits,
  scratchFolders,
  shardParents,
  type Unit,
  unitFolder,
  unitLabel,
  unitsDirectory,
} from "../../store/layout.ts";
import { parsePlace, Places } from "../../store/places.ts";
import type { RemovalList } from "../../store/removal-list.ts";
import { originOfManifest, ShardFolder } from "../../store/shard-folder.ts";
import { forgottenOf, namesForgotten, neutralIdentity, neutralStem } from "../conceal.ts";
import type { Conversion } from "../conversion.ts";
import { isForgottenEntity } from "../fetch/fetch-entity.ts";
import { warnOfDamage } from "../finish-writing.ts";
import { refreshUnit } from "../refresh-unit.ts";
import { clearApiRecords } from "./clear-api-records.ts";

export interface ClearedUnit {
  /** Missing for what is no unit, such as a journal. */
  unit?: Unit;
  removed: number;
}

function isNamedAfterForgotten({ kind, name }: Unit, list: RemovalList): boolean {
  if (kind === "month") return false;
  return kind === "file" ? namesForgotten(name, list) : isForgottenEntity({ kind, name }, list.removals.authors);
}

/** Other people's records may be left in it, so it goes on as a file unit under a name that says nothing. */
async function moveToNeutralName(
  { workspace }: Conversion,
  unit: Unit,
  folder: ShardFolder,
  list: RemovalList,
): Promise<void> {
  using _writer = await folder.lock();
  const held = folder.read()?.manifest;
  if (!held) return;
  const source = namesForgotten(held.source.name, list) ? neutralIdentity(held.source, list.salt) : held.source;
  const manifest = { ...held, source, madeBy: "process", coverage: undefined, lineage: undefined } as const;
  await folder.writeManifest(manifest);

  const parent = unitsDirectory(workspace.directories, "file", unit.type);
  const places = new Places((name) => {
    const other = new ShardFolder(join(parent, name)).soundManifest();
    // Even the same source's unit counts as another's here: a move must replace nothing.
    return other && { ...originOfManifest(other), isExtract: true };
  });
  const name = places.choose(neutralStem(parsePlace(unit.name).stem, list.salt), originOfManifest(manifest));
  const target = new ShardFolder(join(parent, name));
  using _targetWriter = await target.lock();
  await rename(folder.path, target.path);
}

async function clearUnit(conversion: Conversion, unit: Unit, list: RemovalList): Promise<ClearedUnit> {
  const folder = unitFolder(conversion.workspace.directories, unit);
  const refresh = async (): ReturnType<typeof refreshUnit> => {
    using _writer = await folder.lock();
    return await refreshUnit(conversion, folder, { label: unitLabel(unit) });
  };
  const { manifest, removed } = await refresh();
  if (manifest && isNamedAfterForgotten(unit, list)) {
    if (manifest.records + manifest.skippedLines === 0) await folder.remove();
    else await moveToNeutralName(conversion, unit, folder, list);
  }
  return { unit, removed };
}

/** A lock file bears its unit's name, and exists both before the unit is written and after it is removed. */
async function clearLocks({ workspace }: Conversion, list: RemovalList): Promise<void> {
  for (const parent of shardParents(workspace.directories)) {
    for (const folder of ShardFolder.withLockFileIn(parent)) {
      const unit = basename(folder.path);
      if (folder.stamp()) continue;
      if (await isLocked(folder.lockFile)) {
        const advice = "if it is killed first, forget again";
        log.warn`another arctic is writing ${unit}, and applies the list as it ends; ${advice}`;
      } else if (forgottenOf(list).isNamedIn(unit)) {
        await folder.removeWithoutTrace(() => false);
      }
    }
  }
}

/** It can be run again at any time, and is quick where nothing is left to do. */
export async function clearStore(conversion: Conversion, onOutcome: OnOutcome<ClearedUnit>): Promise<void> {
  const { directories, signal } = conversion.workspace;
  const list = conversion.engine.removalList();
  if (!list) return;
  const targets = { signal, onOutcome };
  for (const unit of listUnits(directories)) {
    await attempt(targets, unitLabel(unit), () => clearUnit(conversion, unit, list));
  }
  await attempt(targets, "API records", async () => {
    await clearApiRecords(directories, list);
    return { removed: 0 };
  });
  for (const folder of scratchFolders(directories)) await folder.remove(({ madeBy }) => madeBy === "publish");
  // Half-written shards of a killed run hold rows too.
  for await (const { clear } of findLeftovers(directories)) await clear();
  await clearLocks(conversion, list);
  await Inventory.rebuild(directories, warnOfDamage);
}
