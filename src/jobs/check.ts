// The job behind `check`.

import { countingPlan, Engine } from "../engine/engine.ts";
import { Tally } from "../engine/tally.ts";
import { describeDump } from "../formats/dump/dump-file.ts";
import { parseDumpName } from "../records/dump-names.ts";
import type { Month } from "../records/months.ts";
import type { RecordType } from "../records/schema.ts";
import { messageOf } from "../runtime/errors.ts";
import { statIfExists } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import { knownRecords } from "../sources/catalog/counts.ts";
import { isCurrentlyWritten } from "../store/already-done.ts";
import { checkInventory } from "../store/check/inventory.ts";
import { findLeftovers } from "../store/check/leftovers.ts";
import { type Problem, REPAIR } from "../store/check/problem.ts";
import { checkUnit, indexFault } from "../store/check/units.ts";
import { findDumps } from "../store/find-dumps.ts";
import { Inventory } from "../store/inventory.ts";
import { inventoryPath, listUnits, unitFolder, unitLabel } from "../store/layout.ts";
import { currentDigest, readRemovalList } from "../store/removal-list.ts";
import { type Conversion, startConversion } from "./conversion.ts";
import { refreshUnit } from "./refresh-unit.ts";
import type { Workspace } from "./workspace.ts";

export interface CheckRequest {
  /** Also hash every shard and decode every dump. */
  deep: boolean;
  repair: boolean;
}

/** Only a notice, since the editions of a month differ. */
function compareCount(subject: string, type: RecordType, month: Month, records: number): void {
  const known = knownRecords(type, month) ?? records;
  if (known === records) return;
  const percent = (records / known * 100).toFixed(1);
  log.info`notice: ${subject} has ${records} records, and the published count is ${known} (${percent}%)`;
}

async function* checkDumps(workspace: Workspace): AsyncGenerator<Problem> {
  const { raw } = workspace.directories;
  using engine = new Engine(workspace);
  for (const path of statIfExists(raw) ? findDumps([raw]).paths : []) {
    const { type, month } = parseDumpName(path);
    if (!type) continue;
    try {
      const dump = describeDump(path, type);
      const { read } = await Tally.of(engine.run(countingPlan(dump)));
      if (month) compareCount(dump.identity.name, type, month, read);
    } catch (error) {
      workspace.signal.throwIfAborted();
      const remedy = month ? `arctic pull ${month} --type ${type} --force` : "get the file again";
      yield { subject: path, problem: messageOf(error), remedy };
    }
  }
}

/** A unit that cannot be rewritten stays as it is, and the check that follows says what is wrong with it. */
async function rewriteUnits(workspace: Workspace): Promise<void> {
  using resources = new DisposableStack();
  let conversion: Conversion | undefined;
  for (const unit of listUnits(workspace.directories)) {
    try {
      const folder = unitFolder(workspace.directories, unit);
      const held = folder.read();
      const reindexes = held !== undefined && await indexFault(held) !== undefined;
      if (!held || isCurrentlyWritten(held.manifest) && !reindexes) continue;
      conversion ??= resources.use(await startConversion(workspace, { convertsDumps: false }));
      using _writer = await folder.lock();
      await refreshUnit(conversion, folder, { upgrades: true, reindexes, label: unitLabel(unit) });
      log.info`rewrote ${unitLabel(unit)}`;
    } catch (error) {
      workspace.signal.throwIfAborted();
      log.info`${unitLabel(unit)} stays as it is: ${messageOf(error)}`;
    }
  }
}

async function repairStore(workspace: Workspace): Promise<void> {
  for await (const { path, clear } of findLeftovers(workspace.directories)) {
    await clear();
    log.info`cleared ${path}`;
  }
  await rewriteUnits(workspace);
  // The check that follows reports a damaged unit.
  await Inventory.rebuild(workspace.directories, () => {});
}

async function* checkUnits(workspace: Workspace, deep: boolean, removals?: string): AsyncGenerator<Problem> {
  const { directories, startMeter } = workspace;
  using meter = startMeter("hashing", "bytes");
  const checked = [];
  for (const unit of listUnits(directories)) {
    const { manifest, problems } = await checkUnit(unit, unitFolder(directories, unit), removals, { deep, meter });
    yield* problems;
    if (manifest && unit.kind === "month") compareCount(unitLabel(unit), unit.type, unit.name, manifest.records);
    checked.push({ unit, manifest });
  }
  yield* checkInventory(inventoryPath(directories), checked);
  const manifests = checked.flatMap(({ manifest }) => manifest ?? []);
  const outdated = manifests.filter((manifest) => !isCurrentlyWritten(manifest)).length;
  if (outdated) log.warn`${outdated} units have encodings that some Parquet readers misread; ${REPAIR} rewrites them`;
  const shards = manifests.reduce((sum, manifest) => sum + manifest.shards.length, 0);
  log.info`checked ${checked.length} units of ${shards} shards`;
}

export async function* check(workspace: Workspace, { deep, repair }: CheckRequest): AsyncGenerator<Problem> {
  const { directories } = workspace;
  if (repair) await repairStore(workspace);
  let removals;
  try {
    removals = currentDigest(readRemovalList(directories));
  } catch (error) {
    yield { subject: "removal list", problem: messageOf(error), remedy: "restore forget.json from a copy" };
  }
  for await (const { path } of findLeftovers(directories)) {
    yield { subject: path, problem: "an interrupted run left it", remedy: REPAIR };
  }
  yield* checkUnits(workspace, deep, removals);
  if (deep) yield* checkDumps(workspace);
}
