// One month and type, from wherever it is to the dataset.

import { countingPlan } from "../../engine/engine.ts";
import { describeDump, type DumpFile } from "../../formats/dump/dump-file.ts";
import type { Month } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { statIfExists } from "../../runtime/files.ts";
import { lock } from "../../runtime/lock.ts";
import { log } from "../../runtime/log.ts";
import type { Meter } from "../../runtime/progress.ts";
import { knownRecords } from "../../sources/catalog/counts.ts";
import type { Downloads, OpenDownload } from "../../sources/torrent/downloads.ts";
import { isDone } from "../../store/already-done.ts";
import { unclaimedBytes } from "../../store/disk.ts";
import { scratchFolder, unitFolder } from "../../store/layout.ts";
import { type Manifest, totalBytes, type WriteSettings } from "../../store/manifest.ts";
import type { ShardFolder } from "../../store/shard-folder.ts";
import type { Conversion } from "../conversion.ts";
import { adoptedBy, importDump, recipeOf } from "../import/import-dump.ts";
import type { Room } from "../month-jobs.ts";
import { refreshUnit } from "../refresh-unit.ts";
import type { Dataset } from "./dataset.ts";
import type { Ledger, LedgerRow, MonthKey } from "./ledger.ts";
import { FinishedElsewhere, MAX_FOLDER_FILES, MonthUpload, RemovalsChanged } from "./month-upload.ts";
import { fragmentError, minWholeMonth } from "./refuse-fragment.ts";

export interface Publishing {
  conversion: Conversion;
  downloads: Downloads;
  /** As it was when the run began. */
  ledger: Ledger;
  /** Missing in a dry run. */
  dataset?: Dataset;
  /** The shards are ordered and indexed before any goes up. */
  indexes: boolean;
  /** The dumps and shards stay, and become the user's. */
  keep: boolean;
  /** Publish a file of the user's even if it is a fragment. */
  force: boolean;
  /** The shards in one commit. 0 is as many as the Hub takes. */
  commitShards?: number;
  /** Runs a conversion when the budget has room for it. */
  converting<Result>(work: () => Promise<Result>): Promise<Result>;
}

export type Published = {
  month: Month;
  type: RecordType;
  state: "committed" | "dry-run" | "skipped";
  shards?: number;
  records?: number;
  bytes?: number;
};

interface Source extends Pick<Manifest, "source" | "verified"> {
  /** Where the dump may still be coming. */
  download?: OpenDownload;
  /** Where the shards are, or are to go. */
  folder: ShardFolder;
  /** Finished shards, or else the dump to make them from. */
  manifest?: Manifest;
  dump?: DumpFile;
}

const isMadeByPublish = ({ madeBy }: Manifest): boolean => madeBy === "publish";

/** Whether the ledger's row stands. One made under an older removal list does not. */
export function isPublished(ledger: Ledger, key: MonthKey, removals?: string): boolean {
  return ledger.rows.has(key) &&
    isDone({ settings: ledger.records.get(key)?.settings }, { removals, anyRevision: true });
}

export class MonthPublisher {
  readonly #key: MonthKey;
  readonly #stored: ShardFolder;
  /** For shards that must not be seen in the store: the user has that month there, or they are deleted as they go up. */
  readonly #scratch: ShardFolder;

  constructor(readonly publishing: Publishing, readonly month: Month, readonly type: RecordType) {
    const { directories } = publishing.conversion.workspace;
    this.#key = `${month} ${type}`;
    this.#stored = unitFolder(directories, { kind: "month", name: month, type });
    this.#scratch = scratchFolder(directories, type, month);
  }

  /** The fewest records that an unverified source may have. */
  get #minRecords(): number {
    return this.publishing.force ? 0 : minWholeMonth(this.type, this.month);
  }

  /** Shards go up as they are made, so a file that may be a fragment is counted first. */
  async #refuseFragment(dump: DumpFile): Promise<void> {
    const plan = countingPlan(dump);
    const results = this.publishing.conversion.engine.run(plan, { label: `${dump.identity.name} (counting)` });
    let records = 0;
    for await (const { rows } of results) {
      records += rows;
      if (records >= this.#minRecords) return;
    }
    throw fragmentError(dump.path, records, this.type, this.month);
  }

  /** The user's own import, if it has the dataset's columns. */
  async #usersImport(): Promise<Source | undefined> {
    const { conversion, converting, indexes } = this.publishing;
    const folder = this.#stored;
    const held = folder.read()?.manifest;
    if (!held || isMadeByPublish(held) || held.settings.extras.length || !folder.isComplete(held)) return undefined;
    if (!held.verified && held.records < this.#minRecords) {
      throw fragmentError(`the import of ${held.source.name}`, held.records, this.type, this.month);
    }
    const { manifest } = await converting(async () => {
      using _writer = await folder.lock();
      return await refreshUnit(conversion, folder, { upgrades: true, indexes, label: this.#key });
    });
    return manifest && { source: manifest.source, verified: manifest.verified, manifest, folder };
  }

  /** Shards go to the store where they are to stay, or where a dry run has left them already. */
  #folderFor(dump: DumpFile): ShardFolder {
    const { conversion, dataset, keep } = this.publishing;
    const stored = this.#stored.read()?.manifest;
    if (stored && !isMadeByPublish(stored)) return this.#scratch;
    const isReady = stored && isDone(stored, { ...recipeOf(conversion, []), source: dump.identity });
    const isDryRun = !dataset;
    if (isDryRun || keep || isReady) return this.#stored;
    return this.#scratch;
  }

  async #dumpSource({ mayDrop }: Room): Promise<Source> {
    const { publishing: { downloads, converting }, month, type } = this;
    const local = downloads.localPath(type, month);
    const isUnverifiedFile = statIfExists(local) !== undefined && !await downloads.verifiedBy(type, month);
    // A dry run leaves its dump for the real one, and --keep for the user.
    const { keep, dataset } = this.publishing;
    const download = isUnverifiedFile
      ? undefined
      : await downloads.open(type, month, "publish", { mayDrop: mayDrop && !keep && Boolean(dataset) });
    const dump = download?.dump ?? describeDump(local, type);
    if (isUnverifiedFile && this.#minRecords) await converting(() => this.#refuseFragment(dump));
    return { dump, download, source: dump.identity, verified: !isUnverifiedFile, folder: this.#folderFor(dump) };
  }

  /** Deletes what publishing made, in this run or an earlier one. With `keep` it becomes the user's instead. */
  async #tidy(): Promise<void> {
    const { publishing: { downloads, keep }, month, type } = this;
    if (!keep) await this.#stored.remove(isMadeByPublish);
    else if (this.#stored.stamp()) {
      using _writer = await this.#stored.lock();
      const manifest = this.#stored.read()?.manifest;
      if (manifest && isMadeByPublish(manifest)) await this.#stored.writeManifest(adoptedBy(manifest, "pull"));
    }
    await this.#scratch.remove(isMadeByPublish);
    await this.#scratch.recover();
    await (keep ? downloads.keep(type, month) : downloads.discard(type, month, "publish"));
  }

  #startUpload(dataset: Dataset, { source, verified, download, folder, manifest }: Source, meter: Meter): MonthUpload {
    const { conversion: { workspace, engine }, ledger, commitShards, indexes } = this.publishing;
    const { name, bytes, fingerprint } = source;
    const { shardRows, minFreeBytes, budget } = workspace;
    const settings: WriteSettings = manifest?.settings ??
      { engine: workspace.engine, shardRows, extras: [], removals: engine.removalDigest() };
    return new MonthUpload({
      dataset,
      key: this.#key,
      record: { source: { name, bytes, fingerprint, verified, infoHash: download?.infoHash }, settings },
      uploadsIndex: indexes,
      replaces: ledger.rows.get(this.#key),
      removalDigest: () => engine.removalDigest(),
      consumes: folder === this.#scratch,
      overlaps: !budget.sequential,
      commitShards,
      diskBytes: unclaimedBytes(folder.path) - minFreeBytes,
      meter,
    });
  }

  #ledgerRow(
    { source }: Source,
    manifest: Manifest,
    downloadSeconds: number,
    processSeconds: number,
    commitSeconds: number,
  ): LedgerRow {
    const [year, month] = this.month.split("-");
    return {
      year,
      month: String(Number(month)),
      type: this.type,
      shards: String(manifest.shards.length),
      count: String(manifest.records),
      size_bytes: String(totalBytes(manifest)),
      zst_bytes: String(source.bytes ?? 0),
      dur_download_s: downloadSeconds.toFixed(2),
      dur_process_s: processSeconds.toFixed(2),
      dur_commit_s: commitSeconds.toFixed(2),
      committed_at: new Date().toISOString().replace(/\.\d+/, ""),
    };
  }

  async #convertAndUpload(room: Room): Promise<Published> {
    const { publishing: { conversion, dataset, converting, indexes, force }, month, type } = this;
    const expectedShards = (knownRecords(type, month) ?? 0) / conversion.workspace.shardRows;
    if (!force && expectedShards >= MAX_FOLDER_FILES) {
      throw new Error("the Hub takes under 10,000 files a folder; raise --chunk-lines");
    }
    const source = await this.#usersImport() ?? await this.#dumpSource(room);
    await using download = source.download;
    const { folder, verified } = source;
    using meter = conversion.workspace.startMeter(`${this.#key} (uploading)`, "bytes");
    const upload = dataset && this.#startUpload(dataset, source, meter);

    let processSeconds = 0;
    let wasConverted = false;
    const manifest = source.manifest ?? await converting(async () => {
      const start = performance.now();
      const job = {
        dump: source.dump!,
        folder,
        extras: [],
        madeBy: "publish" as const,
        verified,
        indexes,
        watcher: indexes ? undefined : upload,
      };
      const imported = await importDump(conversion, job);
      processSeconds = (performance.now() - start) / 1000;
      wasConverted = imported.tally !== undefined;
      return imported.manifest;
    });
    // Shards that an earlier run left need none of the dump but its ends.
    const downloadSeconds = wasConverted ? (await download?.finished)?.seconds ?? 0 : 0;
    // The lock keeps another process from replacing the shards while they go up.
    using _reader = upload && await folder.lock();
    await upload?.finish(
      manifest,
      folder.path,
      () => this.#ledgerRow(source, manifest, downloadSeconds, processSeconds, upload.seconds),
    );
    const { shards, records } = manifest;
    return {
      month,
      type,
      state: upload ? "committed" : "dry-run",
      shards: shards.length,
      records,
      bytes: totalBytes(manifest),
    };
  }

  async #publish(room: Room): Promise<Published> {
    const { publishing: { ledger, conversion }, month, type } = this;
    if (isPublished(ledger, this.#key, conversion.engine.removalDigest())) {
      const { shards, count, size_bytes } = ledger.rows.get(this.#key)!;
      return {
        month,
        type,
        state: "skipped",
        shards: Number(shards),
        records: Number(count),
        bytes: Number(size_bytes),
      };
    }
    try {
      return await this.#convertAndUpload(room);
    } catch (error) {
      if (error instanceof FinishedElsewhere) return { month, type, state: "skipped" };
      if (!(error instanceof RemovalsChanged)) throw error;
      log.info`${this.#key}: the removal list has grown, so it starts again`;
      return await this.#publish(room);
    }
  }

  async run(room: Room): Promise<Published> {
    using _publisher = await lock(`${this.#scratch.aside}.publish.lock`, this.#key);
    const published = await this.#publish(room);
    if (this.publishing.dataset) await this.#tidy();
    return published;
  }
}
