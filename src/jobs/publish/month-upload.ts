// One month's shards going up, in batches, while later ones are still being made.
//
// The same records and settings give the same shard bytes. So resuming needs no bookmark: a shard that the Hub holds
// with the same hash is done, and whatever else stands in the month's folder is stale.

import { join } from "node:path";
import type { ShardWatcher } from "../../engine/sinks/write-folder.ts";
import type { Meter } from "../../runtime/progress.ts";
import { LazyBlob } from "../../sources/hub/lazy-blob.ts";
import { INDEX_FILE, type Manifest, MANIFEST_FILE, type Shard, totalBytes } from "../../store/manifest.ts";
import type { Dataset, Hashes, MonthChange } from "./dataset.ts";
import {
  indexFolder,
  type Ledger,
  type LedgerRow,
  monthFolder,
  type MonthKey,
  type MonthRecord,
  type PublishedIndex,
  withMonth,
} from "./ledger.ts";

/** With the ledger's three files, a commit stays under the Hub's 100. */
const MAX_OPERATIONS = 95;
const BATCH_SHARDS = 50;
const BATCH_BYTES = 2e9;
/** Two batches of a quarter of the disk, each over by a shard, and the shard that is being written. */
const MIN_SHARDS_ON_DISK = 8;
const MIN_SHARD_BYTES = 256 * 1024;
export const MAX_FOLDER_FILES = 10_000;
const MAX_REPO_FILES = 100_000;

export class FinishedElsewhere extends Error {}

/** Someone has been forgotten since the shards were begun, and they must not go up as they are. */
export class RemovalsChanged extends Error {}

export interface UploadOptions {
  dataset: Dataset;
  key: MonthKey;
  record: Omit<MonthRecord, "complete">;
  /** The ledger's row that this upload is to replace. */
  replaces?: LedgerRow;
  /** Of the removal list as it is now. */
  removalDigest(): string | undefined;
  /** The shards in one commit, where the user has said. 0 is as many as the Hub takes. */
  commitShards?: number;
  /** Delete each shard once it is on the Hub. */
  consumes: boolean;
  uploadsIndex: boolean;
  /** Conversion goes on during an upload. */
  overlaps: boolean;
  /** A batch is kept small enough for two to fit here. */
  diskBytes: number;
  meter: Meter;
}

export class MonthUpload implements ShardWatcher {
  seconds = 0;
  readonly #shards: Shard[] = [];
  /** How many of them have been handed to a batch. */
  #batched = 0;
  #directory = "";
  /** It goes up with the ledger's row. */
  #index?: PublishedIndex;
  #uploading: Promise<void> = Promise.resolve();

  constructor(readonly options: UploadOptions) {}

  /** Only a very small disk makes shards smaller. A power of two, so that a later run there makes the same ones. */
  get maxShardBytes(): number {
    const { consumes, diskBytes } = this.options;
    return consumes ? 2 ** Math.floor(Math.log2(Math.max(MIN_SHARD_BYTES, diskBytes / 4))) : Infinity;
  }

  #pathOf({ name }: Shard): string {
    return `${monthFolder(this.options.key)}/${name}`;
  }

  #indexFiles(): MonthChange["added"] {
    if (!this.#index) return [];
    const folder = indexFolder(this.options.key);
    const { bytes, sha256 } = this.#index.index;
    return [
      { path: `${folder}/${INDEX_FILE}`, sha256, content: LazyBlob.ofFile(join(this.#directory, INDEX_FILE), bytes) },
      { path: `${folder}/${MANIFEST_FILE}`, content: new Blob([JSON.stringify(this.#index)]) },
    ];
  }

  /** The next commit towards having `shards` on the Hub, of which those from `first` on are on disk. */
  #plan(ledger: Ledger, held: Hashes, shards: Shard[], first: number, row?: () => LedgerRow): MonthChange | undefined {
    const { key, record, replaces } = this.options;
    if (this.options.removalDigest() !== record.settings.removals) throw new RemovalsChanged();
    const missing = shards.filter((shard) => held.get(this.#pathOf(shard)) !== shard.sha256);
    const ours = new Set(shards.map((shard) => this.#pathOf(shard)));
    const others = [...held.keys()].filter((path) => path.endsWith(".parquet") && !ours.has(path));
    // Other shards on the Hub may be later ones of this same conversion, left by an interrupted run. They are stale
    // once one of ours is missing there, or once the month is finished.
    const stale = row || missing.length ? others : [];
    const indexFiles = row ? this.#indexFiles() : [];
    const heldIndex = [INDEX_FILE, MANIFEST_FILE].map((name) => `${indexFolder(key)}/${name}`).filter((path) =>
      held.has(path)
    );
    // The index of other shards must go with the first of them: it may know words that have been forgotten.
    if (stale.length + missing.length > 0 && indexFiles.length === 0) stale.push(...heldIndex);
    const current = ledger.rows.get(key);
    const isReplaced = current !== undefined && current.committed_at === replaces?.committed_at;
    if (missing.length + stale.length === 0) {
      const isRecorded = current && ledger.records.get(key)?.settings.removals === record.settings.removals;
      if (!row || isRecorded) return undefined;
    } else if (current && !isReplaced) throw new FinishedElsewhere();
    if (missing.some((shard) => shards.indexOf(shard) < first)) {
      throw new Error("another publisher is uploading this month with other settings; let it finish");
    }
    const otherRows = [...ledger.rows].filter(([other]) => other !== key);
    const elsewhere = otherRows.reduce((sum, [, other]) => sum + Number(other.shards), 0);
    if (shards.length >= MAX_FOLDER_FILES || shards.length + elsewhere >= MAX_REPO_FILES) {
      throw new Error("the Hub takes under 10,000 files a folder and 100,000 a repository; raise --chunk-lines");
    }

    const incomplete = withMonth(ledger, key, record);
    if (stale.length + missing.length + indexFiles.length > MAX_OPERATIONS) {
      return {
        title: `Clear old shards of ${key}`,
        added: [],
        deleted: stale.slice(-MAX_OPERATIONS),
        ledger: incomplete,
      };
    }
    const added = missing.map((shard) => ({
      path: this.#pathOf(shard),
      sha256: shard.sha256,
      content: LazyBlob.ofFile(join(this.#directory, shard.name), shard.bytes),
    }));
    return row
      ? {
        title: `Add ${key}`,
        added: [...added, ...indexFiles],
        deleted: stale,
        ledger: withMonth(ledger, key, record, row()),
      }
      : { title: `Add ${key} up to shard ${shards.at(-1)!.name}`, added, deleted: stale, ledger: incomplete };
  }

  async #upload(row?: () => LedgerRow): Promise<void> {
    const { dataset, key, consumes, meter } = this.options;
    const shards = this.#shards.slice();
    const first = this.#batched;
    this.#batched = shards.length;
    const start = performance.now();
    await dataset.reconcile(
      key,
      (ledger, held) => this.#plan(ledger, held, shards, first, row),
      (bytes) => meter.done += bytes,
    );
    this.seconds += (performance.now() - start) / 1000;
    if (consumes) await Promise.all(shards.slice(first).map(({ name }) => Deno.remove(join(this.#directory, name))));
  }

  #isFullBatch(shards: Shard[]): boolean {
    const { commitShards, diskBytes } = this.options;
    const askedShards = commitShards ?? BATCH_SHARDS;
    const maxShards = askedShards ? Math.min(askedShards, MAX_OPERATIONS) : MAX_OPERATIONS;
    const maxBytes = Math.min(commitShards === undefined ? BATCH_BYTES : Infinity, diskBytes / 4);
    return shards.length >= maxShards || shards.length > 0 && totalBytes({ shards }) >= maxBytes;
  }

  async add(shard: Shard, directory: string): Promise<void> {
    this.#directory = directory;
    // A full batch leaves only once there is a shard after it, so the last batch always goes with the ledger's row.
    if (this.#isFullBatch(this.#shards.slice(this.#batched))) {
      await this.#uploading;
      this.#uploading = this.#upload();
      // A failure is thrown where the upload is next awaited. This only keeps it from counting as unhandled.
      this.#uploading.catch(() => {});
      if (!this.options.overlaps) await this.#uploading;
    }
    this.#shards.push(shard);
    // Where the disk cannot hold a few shards at once, each goes up before the next is begun.
    if (this.options.consumes && shard.bytes > this.options.diskBytes / MIN_SHARDS_ON_DISK) {
      await this.#uploading;
      await this.#upload();
    }
  }

  drain(): Promise<void> {
    return this.#uploading;
  }

  /** Takes the shards that `add` has not seen, then enters the month in the ledger. */
  async finish({ format, shards, index }: Manifest, directory: string, row: () => LedgerRow): Promise<void> {
    for (const shard of shards.slice(this.#shards.length)) await this.add(shard, directory);
    await this.drain();
    this.#directory = directory;
    if (this.options.uploadsIndex && index) {
      this.#index = { format, shards, index };
      if (shards.length - this.#batched + this.#indexFiles().length > MAX_OPERATIONS) await this.#upload();
    }
    await this.#upload(row);
  }
}
