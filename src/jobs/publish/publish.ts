// The job behind `publish`: months to a Hugging Face dataset.

import pLimit from "p-limit";
import { type MonthChoice, resolveMonths } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { untilAborted } from "../../runtime/abort.ts";
import { BlockedError, NoDataError, UsageError } from "../../runtime/errors.ts";
import { statIfExists } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import { attempt, type OnOutcome } from "../../runtime/outcomes.ts";
import { HubRepo, tokenOwner } from "../../sources/hub/repo.ts";
import { patiently } from "../../sources/hub/transport.ts";
import type { Downloads } from "../../sources/torrent/downloads.ts";
import { unitFolder } from "../../store/layout.ts";
import { announceDownloads } from "../announce.ts";
import { type Conversion, startConversion } from "../conversion.ts";
import { startDownloads } from "../downloads.ts";
import { finishWriting } from "../finish-writing.ts";
import { readToken } from "../hub/token.ts";
import { runMonthJobs } from "../month-jobs.ts";
import type { Workspace } from "../workspace.ts";
import { Dataset, EMPTY_LEDGER } from "./dataset.ts";
import { type Ledger, type MonthKey, splitKey } from "./ledger.ts";
import { isPublished, MonthPublisher, type Published, type Publishing } from "./publish-month.ts";

export interface PublishRequest extends MonthChoice, Pick<Publishing, "indexes" | "keep" | "force" | "commitShards"> {
  types: readonly RecordType[];
  /** Without an owner, it is the token's. */
  repo: string;
  /** Without it, a dry run. */
  commits: boolean;
  mustBePrivate: boolean;
  stallMs: number;
}

/** Undefined for a dry run without a token. */
async function findDataset(
  { workspace, engine }: Conversion,
  { repo, commits, stallMs, mustBePrivate }: PublishRequest,
  halting: AbortController,
): Promise<Dataset | undefined> {
  const { services: { hubUrl }, userAgent, timeoutMs, signal } = workspace;
  const token = readToken(workspace);
  if (!token && commits) throw new UsageError("--commit needs a token: set HF_TOKEN, or run hf auth login");
  if (!token) {
    log.warn`there is no token, so this dry run does not read the dataset's ledger`;
    return undefined;
  }
  const options = { hubUrl, token, userAgent, timeoutMs, stallMs, signal };
  const owner = await patiently(options, () => tokenOwner(options));
  if (commits && !owner.canWrite) throw new BlockedError("the token can only read; make one that can write");
  const name = repo.includes("/") ? repo : `${owner.name}/${repo}`;
  const removalDigests = (): string[] => engine.removalList()?.digests ?? [];
  return new Dataset(new HubRepo(name, options), { mustBePrivate, removalDigests }, halting);
}

/** The months that there is anything of: in a torrent, on the Hub, or on this machine. */
function availableMonths(
  { directories }: Workspace,
  request: PublishRequest,
  downloads: Downloads,
  ledger: Ledger,
): MonthKey[] {
  const { catalog } = downloads;
  return resolveMonths(request, catalog).flatMap((name) =>
    request.types.flatMap((type): MonthKey[] => {
      const key: MonthKey = `${name} ${type}`;
      const isLocal = statIfExists(downloads.localPath(type, name)) ||
        unitFolder(directories, { kind: "month", name, type }).stamp();
      if (catalog.has(type, name) || ledger.rows.has(key) || isLocal) return [key];
      log.info`${key}: not published, so skipped`;
      return [];
    })
  );
}

export async function publish(
  given: Workspace,
  request: PublishRequest,
  onOutcome: OnOutcome<Published>,
): Promise<void> {
  const { commits, indexes, keep, force, commitShards, stallMs } = request;
  // Once the Hub stalls or refuses, no month can land, and all work stops.
  const halting = new AbortController();
  const workspace = { ...given, signal: AbortSignal.any([given.signal, halting.signal]) };
  await using downloads = await startDownloads(workspace, stallMs);
  using conversion = await startConversion(workspace);
  const dataset = await findDataset(conversion, request, halting);
  let ledger = await dataset?.open(false) ?? EMPTY_LEDGER;
  const keys = availableMonths(workspace, request, downloads, ledger);
  if (keys.length === 0) {
    throw new NoDataError("no month of that range is published; arctic catalog refresh looks for new ones");
  }
  if (commits) ledger = await dataset!.open(true);
  const removals = conversion.engine.removalDigest();
  const stale = [...ledger.rows.keys()].filter((key) => !keys.includes(key) && !isPublished(ledger, key, removals));
  if (stale.length) {
    log.warn`${stale.length} months outside this run, from ${stale[0]} on, predate the removal list; publish them too`;
  }

  const unpublished = keys.filter((key) => !isPublished(ledger, key, removals)).map(splitKey);
  const unimported = unpublished.filter(([name, type]) =>
    !unitFolder(workspace.directories, { kind: "month", name, type }).stamp()
  );
  await announceDownloads(downloads, unimported.map(([month, type]) => ({ month, type })));
  const converting = pLimit(workspace.budget.maxProcess);
  const publishing = {
    conversion,
    downloads,
    ledger,
    dataset: commits ? dataset : undefined,
    indexes,
    keep,
    force,
    commitShards,
    converting,
  };
  const targets = { signal: workspace.signal, onOutcome };
  const months = runMonthJobs(workspace, keys, (key, withRoom) => {
    const [month, type] = splitKey(key);
    return attempt(targets, key, () => withRoom((room) => new MonthPublisher(publishing, month, type).run(room)));
  });
  await untilAborted(workspace.signal, months);
  // Only a dry run or --keep leaves shards, but any run may have cleared some.
  await finishWriting(conversion, new Map());
}
