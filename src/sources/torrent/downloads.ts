// Brings dumps into the raw directory, from the first of their torrents that works.

import { dirname, join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import { monthlyDumpName } from "../../records/dump-names.ts";
import type { Month } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { messageOf, NoDataError } from "../../runtime/errors.ts";
import { ifExists } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import type { StartMeter } from "../../runtime/progress.ts";
import { claimRoom, TooLittleDisk } from "../../store/disk.ts";
import { type Catalog, type DumpSource, subjectOf } from "../catalog/catalog.ts";
import { type ClientOptions, TorrentClient } from "./client.ts";
import { whileFlushing } from "./flush.ts";
import { allFailed, type LibraryOptions, TorrentLibrary } from "./library.ts";
import { DifferentFile, LocalCopy } from "./local-copy.ts";
import { baseName, findFile, type Metadata, type TorrentFile } from "./metadata.ts";
import { type Owner, RawFile, type Receipt, receiptFor } from "./raw-file.ts";

export type { Owner };

export interface Download {
  path: string;
  infoHash: string;
  bytes: number;
  seconds: number;
  /** `verified` was there and has now been checked; `present` had been checked before. */
  state: "downloaded" | "verified" | "present";
}

export interface DownloadOptions extends ClientOptions, LibraryOptions {
  maxDownloads: number;
  minFreeBytes: number;
  startMeter: StartMeter;
  /** Check a file again whatever its receipt says, and replace it if it differs. */
  force?: boolean;
}

/** A dump in one of its torrents. */
interface Located {
  source: DumpSource;
  metadata: Metadata;
  file: TorrentFile;
}

export class Downloads implements AsyncDisposable {
  readonly library: TorrentLibrary;
  readonly #client: TorrentClient;
  readonly #slot: LimitFunction;

  constructor(readonly catalog: Catalog, readonly options: DownloadOptions) {
    this.#client = new TorrentClient(options);
    this.library = new TorrentLibrary(this.#client, options);
    this.#slot = pLimit(options.maxDownloads);
  }

  localPath(type: RecordType, month: Month): string {
    return join(this.options.directories.raw, "reddit", type, monthlyDumpName(type, month));
  }

  /** The info hash of the torrent that the dump on disk has been checked against, if it has. */
  async verifiedBy(type: RecordType, month: Month): Promise<string | undefined> {
    return (await new RawFile(this.localPath(type, month)).receipt())?.infoHash;
  }

  /** Undefined for a name that is no dump's. */
  #pathOf(name: string): string | undefined {
    const subject = subjectOf(name);
    if (subject?.month) return this.localPath(subject.type, subject.month);
    return subject && join(this.options.directories.raw, "reddit", "subreddits", name);
  }

  month(type: RecordType, month: Month, owner: Owner): Promise<Download> {
    return this.#obtain(new RawFile(this.localPath(type, month)), this.catalog.monthSources(type, month), owner);
  }

  async subreddit(name: string, type: RecordType): Promise<Download> {
    const sources = this.catalog.subredditSources(name, type);
    if (sources.length === 0) throw new NoDataError(`no torrent in the catalog holds the ${type} of r/${name}`);
    return await this.#obtain(new RawFile(this.#pathOf(sources[0].name)!), sources, "pull");
  }

  /** Deletes the dump if `owner` downloaded it, and nobody has pulled or changed it since. */
  async discard(type: RecordType, month: Month, owner: Owner): Promise<void> {
    const raw = new RawFile(this.localPath(type, month));
    if (!await raw.exists()) return;
    using _writer = await raw.lock();
    if ((await raw.receipt())?.owner === owner) await raw.remove();
  }

  /** Puts a dump that another command downloaded beyond that command's `discard`. */
  async keep(type: RecordType, month: Month): Promise<void> {
    const raw = new RawFile(this.localPath(type, month));
    if (!await raw.exists()) return;
    using _writer = await raw.lock();
    await raw.markPulled();
  }

  async #obtain(raw: RawFile, sources: DumpSource[], owner: Owner): Promise<Download> {
    const unpublished = new NoDataError("not published; `arctic catalog refresh` looks for new months");
    if (sources.length === 0 && !await raw.receipt()) throw unpublished;
    using _writer = await raw.lock();
    if (owner === "pull") await raw.markPulled();
    const earlier = await raw.receipt();
    const { path } = raw;
    if (earlier && !(this.options.force && sources.length)) {
      return { path, infoHash: earlier.infoHash, bytes: earlier.bytes, seconds: 0, state: "present" };
    }
    return await this.#slot(async () => {
      const start = performance.now();
      const isThere = await raw.exists();
      const verified = isThere ? await this.#verify(raw, sources, earlier?.owner ?? "user") : undefined;
      const { infoHash, bytes } = verified ?? await this.#download(raw, sources, owner, isThere);
      await raw.removeParts();
      const seconds = (performance.now() - start) / 1000;
      return { path, infoHash, bytes, seconds, state: verified ? "verified" : "downloaded" };
    });
  }

  /** Tries each torrent in turn. Returns the errors if none worked. */
  async #firstOf(sources: DumpSource[], attempt: (located: Located) => Promise<Receipt>): Promise<Receipt | unknown[]> {
    const errors: unknown[] = [];
    for (const source of sources) {
      if (errors.length) log.info`${source.name}: ${messageOf(errors.at(-1))}; trying torrent ${source.infoHash}`;
      try {
        const metadata = await this.library.read(source);
        const file = findFile(metadata, source.name);
        if (file) return await attempt({ source, metadata, file });
      } catch (error) {
        if (error instanceof TooLittleDisk) throw error;
        errors.push(error);
      }
    }
    if (errors.length === 0) throw new NoDataError(`not published: its torrent holds no ${sources[0]?.name}`);
    return errors;
  }

  /** Undefined when the file differs and may be replaced. */
  async #verify(raw: RawFile, sources: DumpSource[], owner: Receipt["owner"]): Promise<Receipt | undefined> {
    const outcome = await this.#firstOf(sources, async ({ source, metadata, file }) => {
      using handle = await Deno.open(raw.path);
      const receipt = receiptFor(await Deno.stat(raw.path), source.infoHash, owner);
      const copy = new LocalCopy(metadata, file, handle, "compare");
      await this.#check(raw, copy);
      await this.#complete(`${raw.name} (checking its ends)`, source, copy);
      await raw.sign(receipt);
      return receipt;
    });
    if (!Array.isArray(outcome)) return outcome;
    const failure = allFailed(outcome);
    const differs = outcome.some((error) => error instanceof DifferentFile);
    if (differs && this.options.force) return undefined;
    if (differs) {
      throw new Error(
        `${raw.path} differs from the torrent's (${failure.message}); move it, or replace it with \`arctic pull --force\``,
      );
    }
    failure.message = `cannot verify ${raw.path} (${failure.message}); \`arctic process\` imports it unverified`;
    throw failure;
  }

  async #download(raw: RawFile, sources: DumpSource[], owner: Owner, replace: boolean): Promise<Receipt> {
    // The user's own torrents come first, and then those that an earlier try got furthest with.
    const partBytes = new Map<DumpSource, number>();
    for (const source of sources) {
      partBytes.set(source, (await ifExists(Deno.stat(raw.partPath(source.infoHash))))?.size ?? 0);
    }
    const ranked = sources.toSorted((a, b) =>
      Number(Boolean(b.contacts)) - Number(Boolean(a.contacts)) || partBytes.get(b)! - partBytes.get(a)!
    );
    const outcome = await this.#firstOf(ranked, async (located) => {
      await this.#fill(raw, located);
      if (!replace && await raw.exists()) throw new Error(`${raw.path} appeared during the download, and is kept`);
      return await raw.promote(located.source.infoHash, owner);
    });
    if (Array.isArray(outcome)) throw allFailed(outcome);
    return outcome;
  }

  async #fill(raw: RawFile, { source, metadata, file }: Located): Promise<void> {
    const part = raw.partPath(source.infoHash);
    try {
      using handle = await Deno.open(part, { read: true, write: true, create: true });
      const copy = new LocalCopy(metadata, file, handle, "fill");
      await this.#check(raw, copy);
      using _room = claimRoom(dirname(raw.path), () => file.length - copy.doneBytes, this.options.minFreeBytes);
      await whileFlushing(part, () => this.#complete(raw.name, source, copy));
      await handle.truncate(file.length);
      await handle.sync();
    } finally {
      if ((await ifExists(Deno.stat(part)))?.size === 0) await Deno.remove(part);
    }
  }

  async #check(raw: RawFile, copy: LocalCopy): Promise<void> {
    using meter = this.options.startMeter(`${raw.name} (checking)`, "bytes", copy.file.length);
    await copy.check(meter, (neighbour) => this.#pathOf(baseName(neighbour)));
  }

  async #complete(label: string, source: DumpSource, copy: LocalCopy): Promise<void> {
    if (copy.missing.size === 0) return;
    using meter = this.options.startMeter(label, "bytes", copy.file.length);
    await this.#client.complete(copy, this.library.contactsFor(source, copy.metadata), meter);
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#client[Symbol.asyncDispose]();
  }
}
