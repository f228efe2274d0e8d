// The job behind `pull --source`: a dataset's months into the store, without BitTorrent.

import prettyBytes from "pretty-bytes";
import { type MonthChoice, monthRuns, monthStart, resolveMonths } from "../../records/months.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import { attempt, type OnOutcome } from "../../runtime/outcomes.ts";
import type { DatasetAddress } from "../../sources/hub/address.ts";
import { assertRoom } from "../../store/disk.ts";
import { unitFolder } from "../../store/layout.ts";
import { hasSameContent } from "../../store/same-source.ts";
import { ShardFolder } from "../../store/shard-folder.ts";
import { startConversion } from "../conversion.ts";
import { finishWriting, type Written } from "../finish-writing.ts";
import { RemoteDataset, type RemoteDump } from "../hub/remote-dataset.ts";
import { importDump } from "../import/import-dump.ts";
import { LEDGER_FILE } from "../publish/ledger.ts";
import type { Workspace } from "../workspace.ts";
import { adopt, type Pulled, type PullRequest } from "./pull.ts";

export interface DatasetPull extends MonthChoice, Pick<PullRequest, "types" | "indexes" | "force"> {
  source: DatasetAddress;
}

export async function pullDataset(given: Workspace, request: DatasetPull, onOutcome: OnOutcome<Pulled>): Promise<void> {
  const { source, types, indexes, force } = request;
  const workspace: Workspace = { ...given, engine: "native" };
  const { directories, signal, startMeter } = workspace;
  using conversion = await startConversion(workspace);
  const dataset = await RemoteDataset.open(workspace, source);
  if (!dataset.ledger) {
    throw new UsageError(
      `--source: that is not a dataset of months with a ${LEDGER_FILE}; arctic query --out copies any other`,
    );
  }
  const held = dataset.dumps.map(({ dump }) => dump.month!);
  if (held.length === 0) throw new NoDataError(`${source.repo} has no finished month`);
  const months = resolveMonths(request, { first: held[0], last: held.at(-1)! });
  for (const [first, last] of monthRuns(months)) {
    await dataset.warnOfGaps(types, [monthStart(first), monthStart(last, 1)]);
  }
  const wanted = dataset.dumps.filter(({ dump }) => months.includes(dump.month!) && types.includes(dump.type));
  if (wanted.length === 0) throw new NoDataError(`${source.repo} has no month of that range`);

  const folderOf = ({ dump: { month, type } }: RemoteDump): ShardFolder =>
    unitFolder(directories, { kind: "month", name: month!, type });
  /** An import that a torrent has vouched for is as good. */
  const isHeld = (each: RemoteDump): boolean => {
    const manifest = force ? undefined : folderOf(each).soundManifest();
    return manifest !== undefined && folderOf(each).isComplete(manifest) &&
      (manifest.verified || hasSameContent(manifest.source, each.dump.identity));
  };
  const missing = new Set(wanted.filter((each) => !isHeld(each)));
  const bytes = missing.values().reduce((sum, { dump }) => sum + dump.identity.bytes!, 0);
  if (missing.size) log.info`this downloads ${prettyBytes(bytes)}`;
  assertRoom(directories.work, bytes, workspace.minFreeBytes);
  using progress = startMeter("all the months", "bytes", bytes);

  const written: Written = new Map();
  const pullOne = async (each: RemoteDump): Promise<Pulled> => {
    const { dump, part } = each;
    const about = { month: dump.month!, type: dump.type };
    const folder = folderOf(each);
    if (!missing.has(each)) return { ...about, manifest: await adopt(conversion, folder, indexes) };
    const start = performance.now();
    const job = {
      dump,
      remote: part,
      folder,
      extras: [],
      indexes,
      force,
      isInStore: true,
      madeBy: "pull" as const,
      verified: false,
    };
    const { manifest } = await importDump(conversion, job).finally(() => progress.done += dump.identity.bytes!);
    written.set(folder.path, manifest.records);
    const seconds = (performance.now() - start) / 1000;
    return {
      ...about,
      manifest,
      download: { state: "downloaded", path: folder.path, bytes: dump.identity.bytes!, seconds },
    };
  };
  for (const each of wanted) await attempt({ signal, onOutcome }, each.label, () => pullOne(each));
  await finishWriting(conversion, written);
}
