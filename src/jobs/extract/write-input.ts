// One input into an extraction's folder, unless it is already there.

import { dirname, join } from "node:path";
import type { PartialResult, Plan, Sink } from "../../engine/plan.ts";
import type { Selection } from "../../engine/select/selection.ts";
import { type Description, writeFolder } from "../../engine/sinks/write-folder.ts";
import { Tally } from "../../engine/tally.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { fieldNames } from "../../records/schema.ts";
import { failedWriting } from "../../runtime/errors.ts";
import { removeTree, statIfExists, syncDirectory, writeSynced } from "../../runtime/files.ts";
import { digestOf, sha256OfFile } from "../../runtime/hash.ts";
import { log } from "../../runtime/log.ts";
import { VERSION } from "../../runtime/version.ts";
import { CURRENT_REVISION, isDone, type Made } from "../../store/already-done.ts";
import { totalBytes } from "../../store/manifest.ts";
import { mayReplace, originOf, refuseSecondPipe, refuseShrinking } from "../../store/places.ts";
import { isPipe, isSameSource, withEarlierPaths } from "../../store/same-source.ts";
import { ShardFolder } from "../../store/shard-folder.ts";
import type { Conversion } from "../conversion.ts";
import { feed, type RecordConsumer, type Shape } from "../record-consumer.ts";
import { keyOf, originOfRecord, outputOf } from "./claim-outputs.ts";
import { assertUntouched, type Extraction, type InputRecord } from "./extraction.ts";
import type { InputChain } from "./input-chain.ts";
import type { Input } from "./inputs.ts";

/** How records are printed to a file. */
export interface TextFormat {
  extension: string;
  open(shape: Shape, file: Deno.FsFile): Promise<RecordConsumer>;
}

export interface Writing {
  conversion: Conversion;
  extraction: Extraction;
  selection: Selection;
  extras: string[];
  /** A digest of the threads that the selection has been widened to. */
  threads?: string;
  /** Without it, Parquet. */
  text?: TextFormat;
  force: boolean;
  /** Runs a conversion when the budget has room for it. */
  converting<Result>(work: () => Promise<Result>): Promise<Result>;
}

export interface WrittenInput extends InputRecord {
  place: string;
  path: string;
  /** Undefined when it was done already. */
  tally?: Tally;
}

const basisOf = ({ threads, rivals }: InputRecord["under"]): string => digestOf([threads, rivals]);

export class InputWriter {
  readonly #path: string;
  /** For a file of text too, it gives the lock and a place to write aside. */
  readonly #folder: ShardFolder;

  constructor(readonly writing: Writing, readonly input: Input, readonly chain: InputChain) {
    this.#path = join(writing.extraction.directory, outputOf(input, writing.text?.extension));
    this.#folder = new ShardFolder(this.#path);
  }

  #isDone(record: InputRecord): boolean {
    const { writing: { conversion, threads, text }, input, chain } = this;
    const made: Made = { ...record, settings: { removals: record.under.removals }, basis: basisOf(record.under) };
    const recipe = {
      // A month's dump is gone once it has been extracted.
      source: input.isOnDisk ? input.dump.identity : undefined,
      removals: conversion.engine.removalDigest(),
      basis: basisOf({ threads, rivals: chain.rivalsOf(record.extent) }),
    };
    if (!isDone(made, recipe)) return false;
    if (text) return statIfExists(this.#path)?.size === record.bytes;
    const manifest = this.#folder.soundManifest();
    return manifest !== undefined && this.#folder.isComplete(manifest);
  }

  /** Throws if this input may not overwrite the output. Returns a further check, for when its records are counted. */
  async #claim(dump: DumpFile, earlier: InputRecord | undefined): Promise<(tally: Tally) => void> {
    const { force, text } = this.writing;
    if (text) await assertUntouched(this.#path, earlier);
    if (!earlier) return () => {};
    const held = originOfRecord(earlier);
    const given = originOf(dump, true);
    if (!mayReplace(held, given)) {
      throw new Error(`another arctic has just written ${this.#path}; run the command again`);
    }
    if (!force) refuseSecondPipe(held, given, this.#path);
    if (isSameSource(earlier.source, dump.identity)) return () => {};
    return ({ read }) => {
      if (!force) refuseShrinking(read, { ...earlier, records: earlier.read }, this.#path);
      log.warn`${this.input.label}: replaces the ${earlier.kept} records that another ${earlier.source.name} gave`;
    };
  }

  #plan(dump: DumpFile, sink: Sink): Plan {
    const { conversion, selection, extras } = this.writing;
    return conversion.engine.plan({ kind: "dump", dump, extras }, selection, sink);
  }

  #read(plan: Plan, tally: Tally): AsyncIterable<PartialResult> {
    return tally.watch(this.chain.read(this.input, plan));
  }

  async #writeShards(dump: DumpFile, tally: Tally, check: () => void): Promise<{ bytes: number; removals?: string }> {
    const { conversion: { engine, workspace: { shardRows, minFreeBytes } }, extras } = this.writing;
    const plan = this.#plan(dump, { kind: "rows" });
    const description: Description = {
      revision: CURRENT_REVISION,
      type: dump.type,
      madeBy: "extract",
      verified: false,
      source: dump.identity,
      settings: { engine: "native", shardRows, extras, removals: plan.removals },
    };
    const finish = <Checked>(manifest: Checked): Checked => {
      check();
      return manifest;
    };
    const manifest = await writeFolder(
      engine.pool,
      { folder: this.#folder, description, minFreeBytes, finish },
      this.#read(plan, tally),
    );
    return { bytes: totalBytes(manifest), removals: plan.removals };
  }

  /** It leaves the file aside, to be put in place once it is recorded. */
  async #writeText(dump: DumpFile, tally: Tally, check: () => void): Promise<{ bytes: number; removals?: string }> {
    const { aside } = this.#folder;
    let removals: string | undefined;
    try {
      await writeSynced(aside, async (file) => {
        const shape = { type: dump.type, fields: fieldNames(dump.type, this.writing.extras) };
        await using consumer = await this.writing.text!.open(shape, file);
        const plan = this.#plan(dump, consumer.sink);
        removals = plan.removals;
        await feed(consumer, this.#read(plan, tally));
      });
      check();
    } catch (error) {
      await removeTree(aside);
      throw failedWriting(this.#path, error);
    }
    return { bytes: Deno.statSync(aside).size, removals };
  }

  async #write(earlier: InputRecord | undefined): Promise<{ record: InputRecord; tally: Tally }> {
    const { writing: { extraction, threads, text, converting }, input, chain } = this;
    const { dump, infoHash } = await input.open();
    const checkCount = await this.#claim(dump, earlier);
    const tally = new Tally();
    const check = (): void => checkCount(tally);
    using stopping = new DisposableStack();
    const hashing = stopping.adopt(new AbortController(), (controller) => controller.abort());
    const [{ bytes, removals }, sha256] = await converting(() =>
      Promise.all([
        text ? this.#writeText(dump, tally, check) : this.#writeShards(dump, tally, check),
        isPipe(dump.identity) ? undefined : sha256OfFile(dump.path, hashing.signal),
      ])
    );
    const { read, skipped, dropped, kept, extent, otherRecords } = tally;
    const record: InputRecord = {
      type: dump.type,
      arctic: VERSION,
      revision: CURRENT_REVISION,
      source: { ...withEarlierPaths(dump.identity, earlier?.source), sha256, infoHash },
      under: { removals, threads, rivals: chain.rivalsOf(extent) },
      read,
      skipped,
      dropped,
      kept,
      otherRecords: otherRecords || undefined,
      extent,
      output: outputOf(input, text?.extension),
      bytes,
      outputSha256: text && await sha256OfFile(this.#folder.aside),
    };
    // Only the record describes a text file, so the order is: remove the old file, record, put the new one in place.
    if (text) await removeTree(this.#path);
    await extraction.record(keyOf(input), record, { urgent: text !== undefined || dump.month !== undefined });
    if (text) {
      await Deno.rename(this.#folder.aside, this.#path);
      await syncDirectory(dirname(this.#path));
    }
    return { record, tally };
  }

  /** Removes the output that an earlier run wrote under the input's real name, before that name was forgotten. */
  async #removeUnconcealed(): Promise<void> {
    const { writing: { extraction, text }, input: { dump, original } } = this;
    const named = { dump, place: original.stem };
    const record = dump.stem === original.stem ? undefined : extraction.recordOf(keyOf(named));
    if (!record || !mayReplace(originOfRecord(record), originOf(original, true))) return;
    const path = join(extraction.directory, outputOf(named, text?.extension));
    if (text) {
      await assertUntouched(path, record);
      await removeTree(path);
    }
    await new ShardFolder(path).removeWithoutTrace();
    await removeTree(extraction.threadsPath(dump.type, named.place));
    await extraction.record(keyOf(named), undefined, { urgent: true });
  }

  async run(): Promise<WrittenInput> {
    const { writing: { extraction }, input } = this;
    using _writer = await this.#folder.lock();
    const earlier = extraction.recordOf(keyOf(input));
    const about = { place: input.place, path: this.#path };
    if (earlier && this.#isDone(earlier)) {
      const { paths } = withEarlierPaths(input.isOnDisk ? input.dump.identity : earlier.source, earlier.source);
      const isNewPath = paths?.length !== earlier.source.paths?.length;
      if (isNewPath) {
        await extraction.record(keyOf(input), { ...earlier, source: { ...earlier.source, paths } }, { urgent: true });
      }
      return { ...earlier, ...about };
    }
    const { record, tally } = await this.#write(earlier);
    await this.#removeUnconcealed();
    return { ...record, ...about, tally };
  }
}
