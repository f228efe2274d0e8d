// Brings dumps into the raw directory, from the first of their torrents that works.

import { dirname, join } from "node:path";
import pLimit, { type LimitFunction } from "p-limit";
import prettyBytes from "pretty-bytes";
import { describeDump } from "../../formats/dump/dump-file.ts";
import { monthlyDumpName } from "../../records/dump-names.ts";
import type { Month } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { messageOf, NoDataError } from "../../runtime/errors.ts";
import { ifExists } from "../../runtime/files.ts";
import { log } from "../../runtime/log.ts";
import type { StartMeter } from "../../runtime/progress.ts";
import { assertRoom, claimRoom, TooLittleDisk } from "../../store/disk.ts";
import { type Catalog, type DumpSource, subjectOf } from "../catalog/catalog.ts";
import { type ClientOptions, TorrentClient } from "./client.ts";
import { Copy } from "./copy.ts";
import { whileFlushing } from "./flush.ts";
import { BrokenStream, type Followed, Following } from "./following.ts";
import { JobProgress } from "./job-progress.ts";
import { allFailed, type LibraryOptions, TorrentLibrary } from "./library.ts";
import { DifferentFile, LocalCopy } from "./local-copy.ts";
import { baseName, findFile, type Metadata, type TorrentFile } from "./metadata.ts";
import { type Owner, RawFile, type Receipt, receiptFor } from "./raw-file.ts";
import { WindowCopy } from "./window-copy.ts";

export type { Owner };

export interface Download {
  path: string;
  infoHash: string;
  bytes: number;
  seconds: number;
  /** `verified` was there and has now been checked; `present` had been checked before; `streamed` was not kept. */
  state: "downloaded" | "verified" | "present" | "streamed";
}

/** A dump that can be read now, though it may still be coming. Disposing of it stops a download that has not ended. */
export interface OpenDownload extends Followed, AsyncDisposable {
  finished: Promise<Download>;
}

/** After this many dumps in a row for which nobody could be found, the rest are not tried. */
const MAX_DESERTED_DUMPS = 4;
/** A dump that need not be kept is, if there is this share of its size to spare for what is made of it. */
const SPARE_SHARE = 0.25;
const MAX_SPARE_BYTES = 4e9;

export interface DownloadOptions extends ClientOptions, LibraryOptions {
  maxDownloads: number;
  minFreeBytes: number;
  startMeter: StartMeter;
  /** Check a file again whatever its receipt says, and replace it if it differs. */
  force?: boolean;
}

const READER_GONE = new Error("nothing reads the download any more");

/** A dump in one of its torrents. */
interface Located {
  source: DumpSource;
  metadata: Metadata;
  file: TorrentFile;
}

interface Fetching {
  raw: RawFile;
  owner: Owner;
  /** A file that differs is there, and is to go. */
  replaces: boolean;
  following?: Following;
  giveUpSlot(): void;
}

export class Downloads implements AsyncDisposable {
  readonly library: TorrentLibrary;
  readonly #client: TorrentClient;
  readonly #slot: LimitFunction;
  /** The torrents, each with a dump's name, that have failed a reader half way. */
  readonly #broken = new Set<string>();
  #desertedDumps = 0;
  progress?: JobProgress;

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

  /** With `mayDrop`, a dump that does not fit is read without being kept. */
  async open(type: RecordType, month: Month, owner: Owner, { mayDrop = false } = {}): Promise<OpenDownload> {
    const raw = new RawFile(this.localPath(type, month));
    const following: Following = new Following(raw.path, type, mayDrop, () => finished);
    const wasBegun = raw.parts().length > 0;
    const finished = this.#obtain(raw, this.catalog.monthSources(type, month), owner, following);
    finished.catch((error) => following.stopping.abort(error));
    const close = async (): Promise<void> => {
      using _resources = following.resources;
      following.stopping.abort(READER_GONE);
      const failure = await finished.then(() => undefined, (error) => error);
      if (failure === READER_GONE && !wasBegun && !this.options.signal.aborted) await raw.removeParts();
    };
    const whole = finished.then(({ path, infoHash }) =>
      following.hasStarted ? following.start.promise : { dump: describeDump(path, type), infoHash }
    );
    try {
      return { ...await Promise.race([following.start.promise, whole]), finished, [Symbol.asyncDispose]: close };
    } catch (error) {
      await close();
      throw error;
    }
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

  async #obtain(raw: RawFile, sources: DumpSource[], owner: Owner, following?: Following): Promise<Download> {
    const unpublished = new NoDataError("not published; `arctic catalog refresh` looks for new months");
    if (sources.length === 0 && !await raw.receipt()) throw unpublished;
    using _writer = await raw.lock();
    if (owner === "pull") await raw.markPulled();
    const earlier = await raw.receipt();
    const { path } = raw;
    if (earlier && !(this.options.force && sources.length)) {
      return { path, infoHash: earlier.infoHash, bytes: earlier.bytes, seconds: 0, state: "present" };
    }
    using turn = new DisposableStack();
    turn.defer(await this.#takeSlot());
    const start = performance.now();
    const isThere = await raw.exists();
    const verified = isThere ? await this.#verify(raw, sources, earlier?.owner ?? "user") : undefined;
    const fetched = { raw, owner, following, replaces: isThere, giveUpSlot: () => turn.dispose() };
    const { infoHash, bytes } = verified ?? await this.#download(sources, fetched);
    await raw.removeParts();
    const seconds = (performance.now() - start) / 1000;
    return {
      path,
      infoHash,
      bytes,
      seconds,
      state: verified ? "verified" : await raw.exists() ? "downloaded" : "streamed",
    };
  }

  /** Resolves to what gives it up. */
  #takeSlot(): Promise<() => void> {
    return new Promise((granted) => this.#slot(() => new Promise<void>(granted)));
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
        if (error instanceof TooLittleDisk || error instanceof BrokenStream || error === READER_GONE) throw error;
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
      const copy = new LocalCopy(metadata, file, handle);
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

  async #download(all: DumpSource[], fetching: Fetching): Promise<Receipt> {
    const { raw, following } = fetching;
    if (this.#desertedDumps >= MAX_DESERTED_DUMPS) {
      throw new Error(
        `not tried, since no peer was found for the last ${MAX_DESERTED_DUMPS} dumps; is BitTorrent blocked here?`,
      );
    }
    const isSound = ({ infoHash, name }: DumpSource): boolean => !this.#broken.has(`${infoHash} ${name}`);
    const sources = all.some(isSound) ? all.filter(isSound) : all;
    // The user's own torrents come first, and then those that an earlier try got furthest with.
    const partBytes = new Map<DumpSource, number>();
    for (const source of sources) {
      partBytes.set(source, (await ifExists(Deno.stat(raw.partPath(source.infoHash))))?.size ?? 0);
    }
    const ranked = sources.toSorted((a, b) =>
      Number(Boolean(b.contacts)) - Number(Boolean(a.contacts)) || partBytes.get(b)! - partBytes.get(a)!
    );
    const outcome = await this.#firstOf(ranked, async (located) => {
      try {
        return await this.#fetch(located, fetching);
      } catch (error) {
        if (!following?.hasStarted || error === READER_GONE) throw error;
        // The bytes of two torrents may differ, so the reader has to begin again.
        this.#broken.add(`${located.source.infoHash} ${located.source.name}`);
        throw new BrokenStream(error, sources.some(isSound));
      }
    });
    const isDeserted = Array.isArray(outcome) && sources.every(({ infoHash }) => this.#client.isDeserted(infoHash));
    this.#desertedDumps = isDeserted ? this.#desertedDumps + 1 : 0;
    this.progress?.end(raw.name);
    if (Array.isArray(outcome)) throw allFailed(outcome);
    return outcome;
  }

  async #fetch(located: Located, fetching: Fetching): Promise<Receipt> {
    const { source: { infoHash }, file } = located;
    const { raw, owner, following, replaces } = fetching;
    const spareBytes = owner === "pull" ? 0 : Math.min(MAX_SPARE_BYTES, file.length * SPARE_SHARE);
    try {
      await this.#fill(located, fetching, following ? spareBytes : 0);
    } catch (error) {
      if (!(error instanceof TooLittleDisk && following?.mayDrop)) throw error;
      await this.#pass(located, fetching);
      return { infoHash, bytes: file.length, owner };
    }
    if (!replaces && await raw.exists()) throw new Error(`${raw.path} appeared during the download, and is kept`);
    return await raw.promote(infoHash, owner);
  }

  async #fill({ source, metadata, file }: Located, { raw, following }: Fetching, spareBytes: number): Promise<void> {
    const part = raw.partPath(source.infoHash);
    using own = new DisposableStack();
    try {
      // A reader goes on with the file after the download has ended.
      const handle = (following?.resources ?? own).use(
        await Deno.open(part, { read: true, write: true, create: true }),
      );
      const writer = own.use(await Deno.open(part, { write: true }));
      const copy = new LocalCopy(metadata, file, handle, writer);
      await this.#check(raw, copy);
      const folder = dirname(raw.path);
      assertRoom(folder, copy.missing.size && file.length - copy.doneBytes + spareBytes, this.options.minFreeBytes);
      using _room = claimRoom(folder, () => file.length - copy.doneBytes, this.options.minFreeBytes);
      await whileFlushing(part, () => this.#complete(raw.name, source, copy, following));
      await handle.truncate(file.length);
      await handle.sync();
    } finally {
      if ((await ifExists(Deno.stat(part)))?.size === 0) await Deno.remove(part);
    }
  }

  /** Hands the dump to its reader, and keeps none of it. */
  async #pass({ source, metadata, file }: Located, { raw, following, giveUpSlot }: Fetching): Promise<void> {
    const cost = "if this run is interrupted, that dump starts over, and finished ones stay done";
    log.warn`${raw.name} (${
      prettyBytes(file.length)
    }) does not fit on the disk, so it is read as it comes and not kept; ${cost}`;
    // It moves only when its reader does, which may be waiting for a dump that needs the slot.
    giveUpSlot();
    await this.#complete(raw.name, source, new WindowCopy(metadata, file), following);
  }

  async #check(raw: RawFile, copy: LocalCopy): Promise<void> {
    using meter = this.options.startMeter(`${raw.name} (checking)`, "bytes", copy.file.length);
    await copy.check(meter, (neighbour) => this.#pathOf(baseName(neighbour)));
  }

  async #complete(label: string, source: DumpSource, copy: Copy, following?: Following): Promise<void> {
    if (copy.missing.size === 0) return;
    using meter = this.options.startMeter(label, "bytes", copy.file.length);
    const onProgress = (bytes: number, peers: number): void => {
      meter.done = bytes;
      meter.detail = `${peers} ${peers === 1 ? "peer" : "peers"}`;
      this.progress?.note(label, bytes);
    };
    following?.begin(copy, source.infoHash).catch((error) => following.stopping.abort(error));
    await this.#client.complete(
      copy,
      this.library.contactsFor(source, copy.metadata),
      onProgress,
      following?.stopping.signal,
    );
    this.progress?.note(label, copy.file.length);
  }

  [Symbol.asyncDispose](): Promise<void> {
    this.progress?.[Symbol.dispose]();
    return this.#client[Symbol.asyncDispose]();
  }
}
