// The job behind `index`.

import { basename } from "node:path";
import { folderParts } from "../engine/sources/folder-parts.ts";
import type { Month } from "../records/months.ts";
import type { Entity } from "../records/names.ts";
import type { RecordType } from "../records/schema.ts";
import { NoDataError } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
import { attempt, type OnOutcome } from "../runtime/outcomes.ts";
import { listUnits, type Unit, unitFolder, unitLabel } from "../store/layout.ts";
import type { Manifest } from "../store/manifest.ts";
import { ShardFolder } from "../store/shard-folder.ts";
import { warnOfUnread } from "../store/walk.ts";
import { startConversion } from "./conversion.ts";
import { finishWriting, type Written } from "./finish-writing.ts";
import { refreshUnit } from "./refresh-unit.ts";
import type { Workspace } from "./workspace.ts";

export type IndexScope =
  | { kind: "store"; months?: Month[]; name?: { text: string; entity?: Entity } }
  /** An absolute path. */
  | { kind: "folder"; path: string };

export interface IndexRequest {
  scopes: IndexScope[];
  types: readonly RecordType[];
}

export interface IndexedUnit {
  name: string;
  manifest: Manifest;
}

interface Target {
  name: string;
  label: string;
  type: RecordType;
  folder: ShardFolder;
}

function isInScope(unit: Unit, { months, name }: IndexScope & { kind: "store" }): boolean {
  if (months) return unit.kind === "month" && months.includes(unit.name);
  if (!name) return true;
  const isEntity = unit.kind === name.entity?.kind && unit.name === name.entity.name;
  return isEntity || unit.name.toLowerCase() === name.text.toLowerCase();
}

function targetsIn({ directories }: Workspace, scope: IndexScope): Target[] {
  if (scope.kind === "folder") {
    const { parts, unread } = folderParts(scope.path);
    const others = parts.filter(({ file }) => file).map(({ path }) => ({
      path,
      reason: "is not among shards that arctic wrote",
    }));
    warnOfUnread([...unread, ...others]);
    const units = parts.filter(({ file }) => !file);
    return units.map(({ path, type }) => ({ name: basename(path), label: path, type, folder: new ShardFolder(path) }));
  }
  const units = listUnits(directories).filter((unit) => isInScope(unit, scope));
  const targets = units.map((unit) => ({ ...unit, label: unitLabel(unit), folder: unitFolder(directories, unit) }));
  return targets.filter(({ folder }) => folder.stamp());
}

/** Resolves to the scopes that have no unit. */
export async function indexUnits(
  workspace: Workspace,
  { scopes, types }: IndexRequest,
  onOutcome: OnOutcome<IndexedUnit>,
): Promise<IndexScope[]> {
  using conversion = await startConversion(workspace, { convertsDumps: false });
  const ofScopes = scopes.map((scope) => targetsIn(workspace, scope).filter(({ type }) => types.includes(type)));
  const targets = new Map(ofScopes.flat().map((target) => [target.folder.path, target]));
  const written: Written = new Map();
  for (const { name, label, folder } of targets.values()) {
    await attempt({ signal: workspace.signal, onOutcome }, label, async () => {
      using _writer = await folder.lock();
      const before = folder.stamp();
      const { manifest } = await refreshUnit(conversion, folder, { indexes: true, label });
      if (!manifest) throw new NoDataError("it has been removed");
      if (folder.stamp() === before) log.info`${label}: already indexed`;
      else written.set(folder.path, manifest.records);
      return { name, manifest };
    });
  }
  if (scopes.some(({ kind }) => kind === "store")) await finishWriting(conversion, written);
  return scopes.filter((_, place) => ofScopes[place].length === 0);
}
