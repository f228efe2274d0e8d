// One input into an extraction's folder, unless it is already there.

import { createHash } from "node:crypto";
import { join } from "node:path";
import { GroupCounts } from "../../engine/groups/group-counts.ts";
import { hasTextRule, type Selection } from "../../engine/select/selection.ts";
import { Tally } from "../../engine/tally.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import { fieldNames } from "../../records/schema.ts";
import { removeTree } from "../../runtime/files.ts";
import { digestOf, sha256OfFile } from "../../runtime/hash.ts";
import { log } from "../../runtime/log.ts";
import { isDone, type Made } from "../../store/already-done.ts";
import { mayReplace, originOf, refuseSecondPipe, refuseShrinking } from "../../store/places.ts";
import { isPipe, isSameSource, withEarlierPaths } from "../../store/same-source.ts";
import { ShardFolder } from "../../store/shard-folder.ts";
import type { Conversion } from "../conversion.ts";
import { TOTALS_KEYS, totalsPath } from "../count/totals-file.ts";
import type { Room } from "../month-jobs.ts";
import type { TextFormat } from "../output.ts";
import { keyOf, originOfRecord, outputOf } from "./claim-outputs.ts";
import { readWithTotals } from "./dump-records.ts";
import { assertUntouched, type Extraction, type InputRecord } from "./extraction.ts";
import type { InputChain } from "./input-chain.ts";
import { type Input, sourceOf } from "./inputs.ts";
import { Output, type OutputContent } from "./output.ts";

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

/** A file is hashed beside its reading, and a stream as it passes. A pipe or a dataset has no hash. */
function withSha256(dump: DumpFile, signal: AbortSignal): { dump: DumpFile; sha256(): Promise<string | undefined> } {
  const { stream, path, identity } = dump;
  if (isPipe(identity) || identity.dataset) return { dump, sha256: () => Promise.resolve(undefined) };
  if (!stream) return { dump, sha256: () => sha256OfFile(path, signal) };
  const { promise, resolve } = Promise.withResolvers<string>();
  const hashed = async function* (): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    const hash = createHash("sha256");
    for await (const bytes of stream) {
      hash.update(bytes);
      yield bytes;
    }
    resolve(hash.digest("hex"));
  };
  return { dump: { ...dump, stream: hashed() }, sha256: () => promise };
}

export class InputWriter {
  readonly #output: Output;

  constructor(readonly writing: Writing, readonly input: Input, readonly chain: InputChain) {
    this.#output = new Output(writing.conversion, writing.extraction, input.dump.type, input.place, writing.text);
  }

  #isDone(record: InputRecord): boolean {
    const { writing: { conversion, threads }, input, chain } = this;
    const made: Made = { ...record, settings: { removals: record.under.removals }, basis: basisOf(record.under) };
    const recipe = {
      // A month's dump is gone once it has been extracted.
      source: input.isOnDisk ? input.dump.identity : undefined,
      removals: conversion.engine.removalDigest(),
      basis: basisOf({ threads, rivals: chain.rivalsOf(record.extent) }),
    };
    return isDone(made, recipe) && this.#output.isWhole(record);
  }

  /** Throws if this input may not overwrite the output. Returns a further check, for when its records are counted. */
  async #claim(dump: DumpFile, earlier: InputRecord | undefined): Promise<(tally: Tally) => void> {
    const { force, text } = this.writing;
    if (text) await assertUntouched(this.#output.path, earlier);
    if (!earlier) return () => {};
    const held = originOfRecord(earlier);
    const given = originOf(dump, true);
    if (!mayReplace(held, given)) {
      throw new Error(`another arctic has just written ${this.#output.path}; run the command again`);
    }
    if (!force) refuseSecondPipe(held, given, this.#output.path);
    if (isSameSource(earlier.source, dump.identity)) return () => {};
    return ({ read }) => {
      if (!force) refuseShrinking(read, { ...earlier, records: earlier.read }, this.#output.path);
      log.warn`${this.input.label}: replaces the ${earlier.kept} records that another ${earlier.source.name} gave`;
    };
  }

  async #write(earlier: InputRecord | undefined, room: Room): Promise<{ record: InputRecord; tally: Tally }> {
    const { writing: { conversion: { engine }, selection, threads, text, converting }, input, chain } = this;
    const extras = [
      ...new Set([...input.remote?.fields ?? [], ...this.writing.extras]).difference(
        new Set(fieldNames(input.dump.type)),
      ),
    ];
    await using opened = await input.open(room);
    const { infoHash } = opened;
    const checkCount = await this.#claim(opened.dump, earlier);
    const tally = new Tally();
    using totals = hasTextRule(selection) && !text ? new GroupCounts(engine, TOTALS_KEYS) : undefined;
    using stopping = new DisposableStack();
    const hashing = stopping.adopt(new AbortController(), (controller) => controller.abort());
    const { dump, sha256: hashed } = withSha256(opened.dump, hashing.signal);
    const content: OutputContent = {
      source: dump.identity,
      extras,
      removals: engine.removalDigest(),
      read: (sink) =>
        tally.watch(readWithTotals({ engine, input, chain, totals }, sourceOf(input, dump, extras), selection, sink)),
      check: () => checkCount(tally),
    };
    const [written, sha256] = await converting(() => Promise.all([this.#output.write(content), hashed()]));
    if (input.remote) tally.addUnread(input.remote);
    const { read, skipped, dropped, kept, extent, otherRecords } = tally;
    const record: InputRecord = {
      ...written,
      source: { ...withEarlierPaths(dump.identity, earlier?.source), sha256, infoHash },
      under: { removals: content.removals, threads, rivals: chain.rivalsOf(extent) },
      read,
      skipped,
      dropped,
      kept,
      comparedWith: chain.countRivals(extent) || undefined,
      otherRecords: otherRecords || undefined,
      extent,
      totals: totals && await this.#output.writeTotals(totals),
    };
    await this.#output.record(record, { urgent: dump.month !== undefined });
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
    await removeTree(totalsPath(extraction.directory, keyOf(named)));
    await extraction.record(keyOf(named), undefined, { urgent: true });
  }

  async run(room: Room): Promise<WrittenInput> {
    const { writing: { extraction }, input } = this;
    using _writer = await this.#output.folder.lock();
    const earlier = extraction.recordOf(keyOf(input));
    const about = { place: input.place, path: this.#output.path };
    if (earlier && this.#isDone(earlier)) {
      const { paths } = withEarlierPaths(input.isOnDisk ? input.dump.identity : earlier.source, earlier.source);
      const isNewPath = paths?.length !== earlier.source.paths?.length;
      if (isNewPath) {
        await extraction.record(keyOf(input), { ...earlier, source: { ...earlier.source, paths } }, { urgent: true });
      }
      return { ...earlier, ...about };
    }
    const { record, tally } = await this.#write(earlier, room);
    await this.#removeUnconcealed();
    return { ...record, ...about, tally };
  }
}
