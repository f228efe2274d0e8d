// The job behind `pull`: monthly dumps into the raw directory, and on into the store.

import pLimit from "p-limit";
import { type Unmatched, unmatchedNames } from "../../engine/select/unmatched.ts";
import { type MonthChoice, resolveMonths } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { NoDataError } from "../../runtime/errors.ts";
import { attempt, type OnOutcome } from "../../runtime/outcomes.ts";
import type { Download } from "../../sources/torrent/downloads.ts";
import { isDone } from "../../store/already-done.ts";
import { assertRoom } from "../../store/disk.ts";
import { unitFolder } from "../../store/layout.ts";
import type { Manifest } from "../../store/manifest.ts";
import type { ShardFolder } from "../../store/shard-folder.ts";
import { announceDownloads, type MonthlyDump } from "../announce.ts";
import { type Conversion, startConversion } from "../conversion.ts";
import { startDownloads } from "../downloads.ts";
import { finishWriting, type Written } from "../finish-writing.ts";
import { adoptedBy, importDump, recipeOf } from "../import/import-dump.ts";
import { runMonthJobs } from "../month-jobs.ts";
import { refreshUnit } from "../refresh-unit.ts";
import type { Workspace } from "../workspace.ts";

export interface PullRequest extends MonthChoice {
  types: readonly RecordType[];
  converts: boolean;
  extras: string[];
  indexes: boolean;
  stallMs: number;
  force: boolean;
}

export interface Pulled extends MonthlyDump {
  /** Missing where an import made the dump needless. */
  download?: Omit<Download, "infoHash"> & { infoHash?: string };
  manifest?: Manifest;
}

function folderOf({ directories }: Workspace, { month, type }: MonthlyDump): ShardFolder {
  return unitFolder(directories, { kind: "month", name: month, type });
}

/** Whether the folder has all that the dump could give. What else it may lack can be done from its own shards. */
function makesDumpNeedless(conversion: Conversion, folder: ShardFolder, extras: string[]): boolean {
  const manifest = folder.soundManifest();
  if (!manifest?.verified || !folder.isComplete(manifest)) return false;
  const recipe = recipeOf(conversion, extras);
  // The list only grows, so a unit that was made under it has lost nothing that is wanted now.
  const { removals } = manifest.settings;
  const isEarlierList = removals === undefined || conversion.engine.removalList()?.digests.includes(removals);
  return isDone(manifest, { ...recipe, removals: isEarlierList ? removals : recipe.removals, anyRevision: true });
}

export async function adopt(
  conversion: Conversion,
  folder: ShardFolder,
  indexes: boolean,
): Promise<Manifest | undefined> {
  using _writer = await folder.lock();
  const { manifest } = await refreshUnit(conversion, folder, { upgrades: true, indexes, label: folder.path });
  const adopted = manifest && adoptedBy(manifest, "pull");
  if (adopted !== manifest) await folder.writeManifest(adopted!);
  return adopted;
}

/** Resolves to the extra fields that no record had. */
export async function pull(
  workspace: Workspace,
  request: PullRequest,
  onOutcome: OnOutcome<Pulled>,
): Promise<Unmatched[]> {
  const { types, converts, extras, indexes, stallMs, force } = request;
  await using downloads = await startDownloads(workspace, stallMs, force);
  using conversion = converts ? await startConversion(workspace) : undefined;
  const { catalog } = downloads;
  const isWholeArchive = !request.months?.length && request.from === undefined && request.to === undefined;
  const asked = resolveMonths(request, catalog).flatMap((month) => types.map((type) => ({ month, type })));
  const dumps = isWholeArchive ? asked.filter(({ month, type }) => catalog.has(type, month)) : asked;
  if (dumps.length === 0) {
    throw new NoDataError(`no month of that range is published; the catalog has ${catalog.first} to ${catalog.last}`);
  }
  const isImported = (dump: MonthlyDump): boolean =>
    conversion !== undefined && !force && makesDumpNeedless(conversion, folderOf(workspace, dump), extras);
  const bytesLeft = await announceDownloads(downloads, dumps.filter((dump) => !isImported(dump)), { isWholeArchive });
  if (isWholeArchive) assertRoom(workspace.directories.raw, bytesLeft, workspace.minFreeBytes);

  const { maxDownloads, maxProcess } = workspace.budget;
  const converting = pLimit(maxProcess);
  const written: Written = new Map();
  const filledFields = new Set<string>();
  const pullOne = async ({ month, type }: MonthlyDump): Promise<Pulled> => {
    const folder = folderOf(workspace, { month, type });
    const adopted = isImported({ month, type })
      ? await converting(() => adopt(conversion!, folder, indexes))
      : undefined;
    if (adopted) {
      await downloads.keep(type, month);
      return { month, type, manifest: adopted };
    }
    if (!conversion) return { month, type, download: await downloads.month(type, month, "pull") };
    await using opened = await downloads.open(type, month, "pull");
    const job = {
      dump: opened.dump,
      folder,
      extras,
      indexes,
      force,
      isInStore: true,
      madeBy: "pull",
      verified: true,
    } as const;
    // The dump is wanted for itself too, so its download goes on whatever becomes of the conversion.
    const { manifest, tally } = await converting(() => importDump(conversion, job)).finally(() => opened.finished);
    const download = await opened.finished;
    if (tally) written.set(folder.path, manifest.records);
    for (const name of tally?.filledFields ?? []) filledFields.add(name);
    return { month, type, download, manifest };
  };

  const targets = { signal: workspace.signal, onOutcome };
  // A dump counts against the concurrency until it is converted, which bounds how far downloads run ahead.
  const concurrency = maxDownloads + (converts ? maxProcess : 0);
  await runMonthJobs(
    workspace,
    dumps,
    (dump, withRoom) => attempt(targets, `${dump.month} ${dump.type}`, () => withRoom(() => pullOne(dump))),
    concurrency,
  );
  if (conversion) await finishWriting(conversion, written);
  const emptyExtras = written.size ? extras.filter((name) => !filledFields.has(name)) : [];
  return unmatchedNames("extras", emptyExtras);
}
