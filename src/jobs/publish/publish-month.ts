// One month and type, from wherever it is to the dataset.

import { isDeepStrictEqual } from "node:util";
import { type Conversions, importDump } from "../import/import-dump.ts";
import { readDump } from "../../engine/sources/read-dump.ts";
import { describeDump, type DumpFile } from "../../formats/dump/dump-file.ts";
import { ifExists } from "../../runtime/files.ts";
import { knownRecords } from "../../sources/catalog/counts.ts";
import type { Downloads } from "../../sources/torrent/downloads.ts";
import { freeBytes } from "../../store/disk.ts";
import { type Directories, scratchFolder, unitFolder } from "../../store/layout.ts";
import { lock } from "../../runtime/lock.ts";
import { type Manifest, totalBytes } from "../../store/manifest.ts";
import type { ShardFolder } from "../../store/shard-folder.ts";
import type { Dataset } from "./dataset.ts";
import { type Ledger, type LedgerRow, type MonthKey, splitKey } from "./ledger.ts";
import { FinishedElsewhere, MAX_FOLDER_FILES, MonthUpload } from "./month-upload.ts";

/** Editions of a month differ by a little. Less than this is a fragment. */
const WHOLE_SHARE = 0.9;

export interface Publishing {
  directories: Directories;
  conversions: Conversions;
  downloads: Downloads;
  /** As it was when the run began. */
  ledger: Ledger;
  /** Missing in a dry run. */
  dataset?: Dataset;
  keep: boolean;
  force: boolean;
  /** Runs a conversion when the budget has room for it. */
  converting<Result>(work: () => Promise<Result>): Promise<Result>;
}

export type Published = {
  state: "committed" | "dry-run" | "skipped";
  shards: number;
  records: number;
  bytes: number;
};

/** Finished shards, or the dump to make them from. */
type Source =
  & Pick<Manifest, "source" | "verified">
  & { folder: ShardFolder; infoHash?: string; downloadSeconds: number }
  & (
    | { manifest: Manifest; dump?: undefined }
    | { dump: DumpFile; manifest?: undefined }
  );

/** Whether the ledger's row stands. One made under an older removal list does not. */
export function isCurrent(ledger: Ledger, key: MonthKey, removals?: string): boolean {
  return ledger.rows.has(key) && ledger.records.get(key)?.settings.removals === removals;
}

export class MonthPublisher {
  readonly #stored: ShardFolder;
  /** For shards that must not be seen in the store: the user has that month there, or they are deleted as they go up. */
  readonly #scratch: ShardFolder;

  constructor(readonly publishing: Publishing, readonly key: MonthKey) {
    const [name, type] = splitKey(key);
    this.#stored = unitFolder(publishing.directories, { kind: "month", name, type });
    this.#scratch = scratchFolder(publishing.directories, type, name);
  }

  /** The fewest records that an unverified source may have. */
  get #leastRecords(): number {
    const [month, type] = splitKey(this.key);
    return this.publishing.force ? 0 : (knownRecords(type, month) ?? 0) * WHOLE_SHARE;
  }

  #refuseFragment(name: string, records: number): void {
    if (records >= this.#leastRecords) return;
    const [month, type] = splitKey(this.key);
    throw new Error(
      `${name} holds ${records} of the month's ${knownRecords(type, month)} records; ` +
        `get the whole month with "arctic pull ${month} --process --force", or publish it as it is with --force`,
    );
  }

  /** Shards go up as they are made, so a file that may be a fragment is counted first. */
  async #countFirst(dump: DumpFile): Promise<void> {
    const { pool, startMeter } = this.publishing.conversions;
    using meter = startMeter(`${dump.identity.name} (counting)`, "bytes", dump.identity.bytes);
    let records = 0;
    for await (const { rows } of readDump(pool, { dump, wanted: { fields: [] }, meter, onSkipped: async () => {} })) {
      if ((records += rows) >= this.#leastRecords) return;
    }
    this.#refuseFragment(dump.path, records);
  }

  async #findSource(): Promise<Source> {
    const { conversions: { settings }, downloads, dataset, keep, converting } = this.publishing;
    const [month, type] = splitKey(this.key);
    const stored = (await this.#stored.read())?.manifest;
    const isUsers = stored !== undefined && stored.madeBy !== "publish";
    const serves = isUsers && stored.settings.extras.length === 0 && stored.settings.removals === settings.removals;
    if (serves && await this.#stored.isComplete(stored)) {
      if (!stored.verified) this.#refuseFragment(`the import of ${stored.source.name}`, stored.records);
      return { ...stored, manifest: stored, folder: this.#stored, downloadSeconds: 0 };
    }

    const local = downloads.localPath(type, month);
    const brought = await ifExists(Deno.stat(local)) && !await downloads.verifiedBy(type, month) ? local : undefined;
    const { path, infoHash, seconds } = brought
      ? { path: brought, infoHash: undefined, seconds: 0 }
      : await downloads.month(type, month, "publish");
    const dump = await describeDump(path, type);
    if (brought && this.#leastRecords) await converting(() => this.#countFirst(dump));
    const isReady = isDeepStrictEqual(stored?.settings, settings);
    const folder = isUsers || dataset && !keep && !isReady ? this.#scratch : this.#stored;
    return { dump, source: dump.identity, verified: !brought, infoHash, folder, downloadSeconds: seconds };
  }

  /** Deletes what publishing made, in this run or an earlier one. With `--keep` it becomes the user's instead. */
  async #tidy(): Promise<void> {
    const { downloads, keep } = this.publishing;
    const [month, type] = splitKey(this.key);
    await this.#stored.amend((manifest) =>
      manifest.madeBy !== "publish" ? manifest : keep ? { ...manifest, madeBy: "pull" } : undefined
    );
    await this.#scratch.amend(() => undefined);
    // Taking the lock clears what a killed conversion left.
    (await this.#scratch.lock())[Symbol.dispose]();
    await (keep ? downloads.keep(type, month) : downloads.discard(type, month, "publish"));
  }

  async #convertAndUpload(): Promise<Published> {
    const { conversions, directories, dataset, ledger, converting } = this.publishing;
    const [month, type] = splitKey(this.key);
    if (this.#leastRecords / conversions.settings.shardRows >= MAX_FOLDER_FILES) {
      throw new Error("the Hub takes under 10,000 files a folder; raise --chunk-lines");
    }
    const { dump, manifest: ready, folder, verified, infoHash, downloadSeconds, source: { modified: _, ...source } } =
      await this.#findSource();
    using meter = conversions.startMeter(`${this.key} (uploading)`, "bytes");
    const upload = dataset && new MonthUpload({
      dataset,
      key: this.key,
      record: { source: { ...source, verified, infoHash }, settings: ready?.settings ?? conversions.settings },
      replaces: ledger.rows.get(this.key),
      consumes: folder === this.#scratch,
      overlaps: !conversions.pool.budget.sequential,
      diskBytes: freeBytes(directories.work) - conversions.minFreeBytes,
      meter,
    });

    let processSeconds = 0;
    const manifest = ready ?? await converting(async () => {
      const start = performance.now();
      const made = await importDump(conversions, { dump: dump!, folder, madeBy: "publish", verified, watcher: upload });
      processSeconds = (performance.now() - start) / 1000;
      return made;
    });
    const { shards, records } = manifest;
    const bytes = totalBytes(manifest);
    // The lock keeps another process from replacing the shards while they go up.
    using _reader = upload && await folder.lock();
    await upload?.finish(shards, folder.path, (): LedgerRow => ({
      year: month.slice(0, 4),
      month: String(Number(month.slice(5))),
      type,
      shards: String(shards.length),
      count: String(records),
      size_bytes: String(bytes),
      zst_bytes: String(source.bytes ?? 0),
      dur_download_s: downloadSeconds.toFixed(2),
      dur_process_s: processSeconds.toFixed(2),
      dur_commit_s: upload.seconds.toFixed(2),
      committed_at: new Date().toISOString().replace(/\.\d+/, ""),
    }));
    return { state: upload ? "committed" : "dry-run", shards: shards.length, records, bytes };
  }

  async run(): Promise<Partial<Published>> {
    const { ledger, conversions, dataset } = this.publishing;
    using _publisher = await lock(`${this.#scratch.aside}.publish.lock`, this.key);
    const row = isCurrent(ledger, this.key, conversions.settings.removals) ? ledger.rows.get(this.key) : undefined;
    const result = row
      ? {
        state: "skipped" as const,
        shards: Number(row.shards),
        records: Number(row.count),
        bytes: Number(row.size_bytes),
      }
      : await this.#convertAndUpload().catch((error) =>
        error instanceof FinishedElsewhere ? { state: "skipped" as const } : Promise.reject(error)
      );
    if (dataset) await this.#tidy();
    return result;
  }
}
