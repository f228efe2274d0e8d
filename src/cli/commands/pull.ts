import { isDeepStrictEqual } from "node:util";
import pLimit from "p-limit";
import pMap from "p-map";
import { measureBudget } from "../../engine/budget.ts";
import { importDump } from "../../jobs/import/import-dump.ts";
import { describeDump } from "../../formats/dump/dump-file.ts";
import { type Month, resolveMonths } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { StoreIndex } from "../../store/index-db.ts";
import { unitFolder } from "../../store/layout.ts";
import { DamagedManifest, type Manifest, type WriteSettings } from "../../store/manifest.ts";
import type { ShardFolder } from "../../store/shard-folder.ts";
import type { Context } from "../context.ts";
import { startConversions } from "../conversions.ts";
import { startDownloads } from "../downloads.ts";
import { EXIT } from "../exit-codes.ts";
import { monthsOfSlice, type SlicedChoice } from "../slicing.ts";
import { Targets } from "../targets.ts";
import { announceEverything } from "./pull-everything.ts";

export interface PullArguments extends SlicedChoice {
  process: boolean;
  extras: string[];
  stallMs: number;
  force: boolean;
}

const IMPORT_FIELDS = { shards: "int64", records: "int64", skipped_lines: "int64" } as const;

function counts({ shards, records, skippedLines }: Manifest): Record<keyof typeof IMPORT_FIELDS, number> {
  return { shards: shards.length, records, skipped_lines: skippedLines };
}

/** A whole, verified import with these settings, which makes its dump needless. */
async function finishedImport(folder: ShardFolder, settings: WriteSettings): Promise<Manifest | undefined> {
  const held = await folder.read().catch((error) =>
    error instanceof DamagedManifest ? undefined : Promise.reject(error)
  );
  const manifest = held?.manifest;
  const isFinished = manifest?.verified && isDeepStrictEqual(manifest.settings, settings);
  return isFinished && await folder.isComplete(manifest) ? manifest : undefined;
}

export async function run(context: Context, args: PullArguments): Promise<number> {
  const { types, process, extras, stallMs, force } = args;
  if (extras.length && !process) throw new UsageError("--with needs --process");
  await using report = context.report<string>({
    month: "text",
    type: "text",
    state: "text",
    bytes: "int64",
    ...(process ? IMPORT_FIELDS : {}),
    ...(context.isGlance ? {} : { seconds: "double", info_hash: "text" }),
    path: "text",
  });
  const sliced = monthsOfSlice(args);
  if (sliced?.length === 0) return EXIT.done;
  await using downloads = await startDownloads(context, { stallMs, force });
  using conversions = process ? startConversions(context, extras) : undefined;
  const { directories, workers } = context.settings;
  const { catalog } = downloads;
  const isEverything = !args.months?.length && args.from === undefined && args.to === undefined;
  const dumps = (sliced ?? resolveMonths(args, catalog)).flatMap((month) => types.map((type) => ({ month, type })))
    .filter(({ month, type }) => !isEverything || catalog.has(type, month));
  if (dumps.length === 0) {
    throw new NoDataError(`no month of that range is published; the catalog has ${catalog.first} to ${catalog.last}`);
  }

  const folderOf = (month: Month, type: RecordType): ShardFolder =>
    unitFolder(directories, { kind: "month", name: month, type });
  const finished = async (month: Month, type: RecordType): Promise<Manifest | undefined> =>
    conversions && !force ? await finishedImport(folderOf(month, type), conversions.settings) : undefined;
  if (isEverything) {
    const imports = await pMap(dumps, ({ month, type }) => finished(month, type), { concurrency: 8 });
    await announceEverything(downloads, dumps.filter((_, dump) => !imports[dump]));
  }

  const { sequential, maxDownloads, maxProcess } = measureBudget(workers);
  const converting = pLimit(maxProcess);
  const pull = async (month: Month, type: RecordType): Promise<unknown> => {
    const folder = folderOf(month, type);
    const earlier = await finished(month, type);
    if (earlier) {
      // Shards that publishing made are no longer its to clear.
      await folder.amend((manifest) => manifest.madeBy === "publish" ? { ...manifest, madeBy: "pull" } : manifest);
      await downloads.keep(type, month);
      return report.print([{ month, type, state: "imported", bytes: earlier.source.bytes, ...counts(earlier) }]);
    }
    const { path, infoHash, bytes, seconds, state } = await downloads.month(type, month, "pull");
    const row = { month, type, state, bytes, seconds: Number(seconds.toFixed(2)), info_hash: infoHash, path };
    if (!conversions) return report.print([row]);
    const manifest = await converting(async () =>
      importDump(conversions, { dump: await describeDump(path, type), folder, force, madeBy: "pull", verified: true })
    );
    return report.print([{ ...row, ...counts(manifest) }]);
  };

  const targets = new Targets();
  // A dump keeps its place until it is converted, which bounds how far downloads run ahead.
  const concurrency = sequential ? 1 : maxDownloads + (process ? maxProcess : 0);
  await pMap(dumps, ({ month, type }) => targets.attempt(`${month} ${type}`, () => pull(month, type)), { concurrency });
  if (process) await StoreIndex.refresh(directories);
  return targets.exitCode;
}
