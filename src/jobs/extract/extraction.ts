// The manifest of an `extract --out` folder: what was asked, and what each input gave. It is also how a run resumes.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { DumpIdentity } from "../../formats/dump/dump-file.ts";
import type { Interval } from "../../records/intervals.ts";
import { RECORD_TYPES, type RecordType } from "../../records/schema.ts";
import { UsageError } from "../../runtime/errors.ts";
import {
  listDirectory,
  readTextIfExists,
  removeTree,
  stampOf,
  statIfExists,
  writeDurably,
} from "../../runtime/files.ts";
import { sha256OfFile } from "../../runtime/hash.ts";
import { isLocked, lock } from "../../runtime/lock.ts";
import { VERSION } from "../../runtime/version.ts";
import { EXTRACTION_FILE, type Manifest, TOTALS_FOLDER } from "../../store/manifest.ts";
import { HIDDEN, ShardFolder } from "../../store/shard-folder.ts";
import type { Described } from "./describe-selection.ts";
import type { InputFacts } from "./input-chain.ts";

export interface InputRecord extends InputFacts, Pick<Manifest, "revision"> {
  type: RecordType;
  arctic: string;
  source: DumpIdentity & { sha256?: string; infoHash?: string };
  /** Digests of what else decided its rows: the removal list, the threads, and the inputs with newer copies. */
  under: { removals?: string; threads?: string; rivals?: string };
  read: number;
  skipped: number;
  dropped: Record<string, number>;
  kept: number;
  /** How many newer inputs that may share its records were read with it. */
  comparedWith?: number;
  /** Relative to the folder, with forward slashes. */
  output: string;
  bytes: number;
  /** Set for a text file, to detect that the user has changed it. */
  outputSha256?: string;
  /** The rows of its totals, where those were counted. */
  totals?: number;
  /** For an output that stands for many inputs: the times that they held. */
  times?: Interval[];
  /** And those inputs, if they were dumps. */
  dumps?: DumpIdentity[];
}

export interface Contents {
  format: 1;
  arctic: string;
  selection: Described;
  output: unknown;
  /** By `TYPE/PLACE`. */
  inputs: Record<string, InputRecord>;
}

export interface Purpose extends Pick<Contents, "selection" | "output"> {
  /** Brings a description to the form in which it is kept. */
  settle(described: Described): Described;
}

/** The manifest grows with each input, so it is not written for each of thousands. */
const SAVE_EVERY_MS = 1000;
/** A manifest is data, and may name nothing outside its folder. */
const OUTPUT_PATH = /^(comments|submissions)\/[^/\\]*[^./\\]$/;

/** Throws unless the file of text is missing, or is just as the record says that arctic wrote it. */
export async function assertUntouched(path: string, record: InputRecord | undefined): Promise<void> {
  const info = statIfExists(path);
  if (!info) return;
  if (!record) {
    throw new UsageError(`${path} is there already, and this extraction did not write it; move it, or write elsewhere`);
  }
  const isSame = info.size === record.bytes &&
    (!record.outputSha256 || record.outputSha256 === await sha256OfFile(path));
  if (!isSame) throw new UsageError(`${path} has been changed since it was extracted; move it, or write elsewhere`);
}

export class Extraction implements AsyncDisposable {
  readonly path: string;
  readonly #fresh: Contents;
  readonly #running = new DisposableStack();
  #held?: Contents;
  #heldStamp?: string;
  /** An undefined record is to be taken out. */
  readonly #unsaved = new Map<string, InputRecord | undefined>();
  #savedAt = 0;

  /** It only looks. Nothing is written before `begin`. */
  constructor(readonly directory: string, readonly purpose: Purpose) {
    this.path = join(directory, EXTRACTION_FILE);
    const output = JSON.parse(JSON.stringify(purpose.output));
    this.#fresh = { format: 1, arctic: VERSION, selection: purpose.settle(purpose.selection), output, inputs: {} };
  }

  #hidden(name: string): string {
    return join(this.directory, HIDDEN, name);
  }

  #read(): Contents | undefined {
    const stamp = stampOf(this.path);
    if (stamp === this.#heldStamp) return this.#held;
    const text = readTextIfExists(this.path);
    try {
      this.#held = text === undefined ? undefined : JSON.parse(text);
      if (this.#held) this.#held.selection = this.purpose.settle(this.#held.selection);
    } catch {
      throw new UsageError(`${this.path} is not an extraction's manifest; move it, or write elsewhere`);
    }
    this.#heldStamp = stamp;
    return this.#held;
  }

  /** Whether the folder holds an extraction with another selection or format. */
  get holdsAnother(): boolean {
    const held = this.#read();
    const { selection, output } = this.#fresh;
    return held !== undefined && !isDeepStrictEqual([held.selection, held.output], [selection, output]);
  }

  /** They may be another extraction's: see `holdsAnother`. */
  get records(): InputRecord[] {
    return Object.values(this.#read()?.inputs ?? {}).filter(({ output }) => OUTPUT_PATH.test(output));
  }

  /** It may be another extraction's: see `holdsAnother`. */
  recordOf(key: string): InputRecord | undefined {
    return this.#unsaved.has(key) ? this.#unsaved.get(key) : this.#read()?.inputs[key];
  }

  refuseAnother(): void {
    if (!this.holdsAnother) return;
    throw new UsageError(
      `${this.directory} holds an extraction with another selection or format; choose another folder, or replace it with --force`,
    );
  }

  async #removeAnother(): Promise<void> {
    if (await isLocked(this.#hidden("running.lock"))) {
      throw new UsageError(
        `another arctic is extracting to ${this.directory}; let it finish, or choose another folder`,
      );
    }
    const texts = this.records.map((record) => ({ record, path: join(this.directory, record.output) }))
      .filter(({ path }) => statIfExists(path)?.isFile);
    for (const { path, record } of texts) await assertUntouched(path, record);
    for (const { path } of texts) await removeTree(path);
    await removeTree(join(this.directory, TOTALS_FOLDER));
    for (const type of RECORD_TYPES) {
      const parent = join(this.directory, type);
      // A kill may have left a unit that has no record.
      for (const folder of ShardFolder.listIn(parent)) await folder.remove(({ madeBy }) => madeBy === "extract");
      // Locks and lists of threads are named after the old inputs, which the new selection may have to keep unnamed.
      for (const folder of ShardFolder.withLockFileIn(parent)) await folder.removeWithoutTrace(() => false);
    }
    for (const { name } of listDirectory(this.#hidden(""))) {
      if (!name.endsWith(".lock")) await removeTree(this.#hidden(name));
    }
  }

  /** The manifest is changed under a lock, since the slices of one job may share the folder. */
  #lock(): Promise<Disposable> {
    return lock(this.#hidden("extraction.lock"), this.path);
  }

  async #write(contents: Contents): Promise<void> {
    await writeDurably(this.path, JSON.stringify(contents, null, 2) + "\n");
    this.#held = contents;
    this.#heldStamp = stampOf(this.path);
    this.#savedAt = performance.now();
  }

  /** A folder holds one extraction. With `force`, the output of another is removed. */
  async begin(force: boolean): Promise<void> {
    using _writer = await this.#lock();
    if (!force) this.refuseAnother();
    const replaces = this.holdsAnother;
    if (replaces) await this.#removeAnother();
    const resumed = replaces ? undefined : this.#read();
    await this.#write(resumed ?? this.#fresh);
    this.#running.use(await lock(this.#hidden("running.lock"), this.directory, { shared: true }));
  }

  /** A record that is not `urgent` may be lost to a kill, and its input is then read again. */
  async record(key: string, record: InputRecord | undefined, { urgent }: { urgent: boolean }): Promise<void> {
    this.#unsaved.set(key, record);
    if (urgent || performance.now() - this.#savedAt >= SAVE_EVERY_MS) await this.#save();
  }

  async #save(): Promise<void> {
    using _writer = await this.#lock();
    const changes = [...this.#unsaved];
    if (changes.length === 0) return;
    const held = this.#read() ?? this.#fresh;
    const all = new Map([...Object.entries(held.inputs), ...changes]);
    const inputs = [...all].filter(([, record]) => record).sort(([a], [b]) => a < b ? -1 : 1);
    await this.#write({ ...held, inputs: Object.fromEntries(inputs) as Contents["inputs"] });
    for (const [key, record] of changes) if (this.#unsaved.get(key) === record) this.#unsaved.delete(key);
  }

  /** The file that keeps, between runs, the ids of the threads in which an input had matches. */
  threadsPath(type: RecordType, place: string): string {
    return this.#hidden(`${type}-${place}.threads`);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    using _running = this.#running;
    if (this.#unsaved.size) await this.#save();
  }
}
