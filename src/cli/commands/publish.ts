import pLimit from "p-limit";
import { Dataset, EMPTY_LEDGER } from "../../jobs/publish/dataset.ts";
import { patiently } from "../../sources/hub/transport.ts";
import { HubRepo, tokenOwner } from "../../sources/hub/repo.ts";
import { type MonthKey, splitKey } from "../../jobs/publish/ledger.ts";
import { isCurrent, MonthPublisher, type Publishing } from "../../jobs/publish/publish-month.ts";
import { resolveMonths } from "../../records/months.ts";
import { BlockedError, NoDataError, UsageError } from "../../runtime/errors.ts";
import { ifExists } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import { StoreIndex } from "../../store/index-db.ts";
import { unitFolder } from "../../store/layout.ts";
import { readRemovalList } from "../../store/removal-list.ts";
import type { Context } from "../context.ts";
import { startConversions } from "../conversions.ts";
import { startDownloads } from "../downloads.ts";
import { EXIT } from "../exit-codes.ts";
import { runMonthJobs } from "../month-jobs.ts";
import { monthsOfSlice, type SlicedChoice } from "../slicing.ts";
import { Targets } from "../targets.ts";

export interface PublishArguments extends SlicedChoice {
  repo?: string;
  commit?: boolean;
  private?: boolean;
  keep?: boolean;
  force?: boolean;
  stallMs: number;
}

/** Undefined for a dry run without a token. */
async function findDataset(
  { settings }: Context,
  { repo = "arctic", commit, stallMs, ...flags }: PublishArguments,
): Promise<Dataset | undefined> {
  const { services: { hubUrl, hubToken }, userAgent, timeoutMs, directories } = settings;
  const token = (hubToken.value ?? await ifExists(Deno.readTextFile(hubToken.path)))?.trim();
  if (!token && commit) throw new UsageError("--commit needs a token: set HF_TOKEN, or run hf auth login");
  if (!token) return void log.warn`there is no token, so this dry run does not read the dataset's ledger`;
  if (!/^hf_[!-~]+$/.test(token)) {
    throw new UsageError(
      `${hubToken.value ? "HF_TOKEN" : hubToken.path} is not a Hugging Face token, which starts with hf_`,
    );
  }
  const options = { hubUrl, token, userAgent, timeoutMs, stallMs };
  const owner = await patiently(options, () => tokenOwner(options));
  if (commit && !owner.canWrite) throw new BlockedError("the token can only read; make one that can write");
  const rules = { mustBePrivate: flags.private ?? false, removalDigests: readRemovalList(directories)?.digests ?? [] };
  return new Dataset(new HubRepo(repo.includes("/") ? repo : `${owner.name}/${repo}`, options), rules);
}

export async function run(context: Context, args: PublishArguments): Promise<number> {
  const { commit = false, keep = false, force = false, stallMs } = args;
  const { directories } = context.settings;
  await using report = context.report({
    month: "text",
    type: "text",
    state: "text",
    shards: "int64",
    records: "int64",
    bytes: "int64",
  });
  const sliced = monthsOfSlice(args);
  if (sliced?.length === 0) return EXIT.done;
  await using downloads = await startDownloads(context, { stallMs });
  const asked = (sliced ?? resolveMonths(args, downloads.catalog)).flatMap((month) =>
    args.types.map((type): MonthKey => `${month} ${type}`)
  );
  using conversions = startConversions(context);
  const dataset = await findDataset(context, args);
  let ledger = await dataset?.open(false) ?? EMPTY_LEDGER;

  const keys: MonthKey[] = [];
  for (const key of asked) {
    const [name, type] = splitKey(key);
    const isLocal = await ifExists(Deno.stat(downloads.localPath(type, name))) ||
      await unitFolder(directories, { kind: "month", name, type }).locate();
    if (downloads.catalog.has(type, name) || ledger.rows.has(key) || isLocal) keys.push(key);
    else log.info`${key}: not published, so skipped`;
  }
  if (keys.length === 0) {
    throw new NoDataError("no month of that range is published; arctic catalog refresh looks for new ones");
  }
  if (commit) ledger = await dataset!.open(true);
  const stale = [...ledger.rows.keys()].filter((key) =>
    !keys.includes(key) && !isCurrent(ledger, key, conversions.settings.removals)
  );
  if (stale.length) {
    log.warn`${stale.length} months outside this run, from ${stale[0]} on, predate the removal list; publish them too`;
  }

  const { budget } = conversions.pool;
  const converting = pLimit(budget.maxProcess);
  const publishing: Publishing = {
    directories,
    conversions,
    downloads,
    ledger,
    dataset: commit ? dataset : undefined,
    keep,
    force,
    converting,
  };
  const targets = new Targets();
  const jobs = runMonthJobs(keys, budget, (key, run) =>
    targets.attempt(key, () =>
      run(async () => {
        const [month, type] = splitKey(key);
        await report.print([{ month, type, ...await new MonthPublisher(publishing, key).run() }]);
      })));
  await targets.unless(dataset?.halted, jobs);
  // Only a dry run or --keep leaves shards, but any run may have cleared some.
  await StoreIndex.refresh(directories);
  if (!commit) log.info`that was a dry run; add --commit to upload`;
  return targets.exitCode;
}
