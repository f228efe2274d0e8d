// One output in an extraction's folder: a unit of shards, or a file of text.

import { dirname, join } from "node:path";
import { GroupCounts } from "../../engine/groups/group-counts.ts";
import type { PartialResult, Sink } from "../../engine/plan.ts";
import { feed } from "../../engine/reading.ts";
import { type Description, writeFolder } from "../../engine/sinks/write-folder.ts";
import type { DumpIdentity } from "../../formats/dump/dump-file.ts";
import { fieldNames, type RecordType } from "../../records/schema.ts";
import { failedWriting } from "../../runtime/errors.ts";
import { removeTree, rename, statIfExists, syncDirectory, writeSynced } from "../../runtime/files.ts";
import { sha256OfFile } from "../../runtime/hash.ts";
import { VERSION } from "../../runtime/version.ts";
import { CURRENT_REVISION } from "../../store/already-done.ts";
import { type Manifest, totalBytes } from "../../store/manifest.ts";
import { ShardFolder } from "../../store/shard-folder.ts";
import { forgottenOf } from "../conceal.ts";
import type { Conversion } from "../conversion.ts";
import { totalsPath, writeTotalsFile } from "../count/totals-file.ts";
import type { FolderOutput, TextFormat } from "../output.ts";
import { keyOf, outputOf } from "./claim-outputs.ts";
import { type Described, settledDescription } from "./describe-selection.ts";
import { Extraction, type InputRecord } from "./extraction.ts";

export type Writer = Pick<Conversion, "workspace" | "engine">;

export function openExtraction(
  { workspace, engine }: Writer,
  selection: Described,
  output: FolderOutput,
  extras: string[],
): Extraction {
  const list = engine.removalList();
  const removals = list && { forgotten: forgottenOf(list), salt: list.salt };
  return new Extraction(output.directory, {
    selection,
    output: { ...output.text?.settings ?? { format: "parquet", shardRows: workspace.shardRows }, extras },
    settle: (described: Described) => settledDescription(described, removals),
  });
}

export interface OutputContent {
  source: DumpIdentity;
  extras: string[];
  /** The digest of the removal list, taken before the reading begins. */
  removals?: string;
  read(sink: Sink): AsyncIterable<PartialResult>;
  /** Called after the last row. If it throws, nothing changes. */
  check?(): void;
}

export class Output {
  readonly key: string;
  /** From the extraction's folder. */
  readonly relativePath: string;
  readonly path: string;
  /** For a file of text too, it gives the lock and a place to write aside. */
  readonly folder: ShardFolder;

  constructor(
    readonly writer: Writer,
    readonly extraction: Extraction,
    readonly type: RecordType,
    readonly place: string,
    readonly text?: TextFormat,
  ) {
    this.key = keyOf({ dump: { type }, place });
    this.relativePath = outputOf({ dump: { type }, place }, text?.extension);
    this.path = join(extraction.directory, this.relativePath);
    this.folder = new ShardFolder(this.path);
  }

  /** Whether it is all there, as the record says. */
  isWhole(record: InputRecord): boolean {
    if (this.text) return statIfExists(this.path)?.size === record.bytes;
    const manifest = this.folder.soundManifest();
    return manifest !== undefined && this.folder.isComplete(manifest);
  }

  async #writeShards({ source, extras, removals, read, check }: OutputContent): Promise<number> {
    const { folder, type, writer: { engine, workspace: { shardRows, minFreeBytes } } } = this;
    const description: Description = {
      revision: CURRENT_REVISION,
      type,
      madeBy: "extract",
      verified: false,
      source,
      settings: { engine: "native", shardRows, extras, removals },
    };
    const finish = (manifest: Manifest): Manifest => {
      check?.();
      return manifest;
    };
    return totalBytes(
      await writeFolder(engine.pool, { folder, description, minFreeBytes, finish }, read({ kind: "rows" })),
    );
  }

  async #writeText({ extras, read, check }: OutputContent): Promise<number> {
    const { type, folder: { aside } } = this;
    try {
      await writeSynced(aside, async (file) => {
        await using consumer = await this.text!.open({ type, fields: fieldNames(type, extras) }, file);
        await feed(consumer, read(consumer.sink));
      });
      check?.();
    } catch (error) {
      await removeTree(aside);
      throw failedWriting(this.path, error);
    }
    return Deno.statSync(aside).size;
  }

  /** The folder's lock must be held. A file of text is left aside, until `record` puts it in place. */
  async write(
    content: OutputContent,
  ): Promise<Pick<InputRecord, "type" | "arctic" | "revision" | "output" | "bytes" | "outputSha256">> {
    const { type, text, relativePath: output } = this;
    const bytes = await (text ? this.#writeText(content) : this.#writeShards(content));
    const outputSha256 = text && await sha256OfFile(this.folder.aside);
    return { type, arctic: VERSION, revision: CURRENT_REVISION, output, bytes, outputSha256 };
  }

  /** Resolves to the number of their rows. */
  writeTotals(counts: GroupCounts): Promise<number> {
    return writeTotalsFile(totalsPath(this.extraction.directory, this.key), counts);
  }

  async record(record: InputRecord, { urgent }: { urgent: boolean }): Promise<void> {
    // Only the record describes a text file, so the order is: remove the old file, record, put the new one in place.
    if (this.text) await removeTree(this.path);
    await this.extraction.record(this.key, record, { urgent: urgent || this.text !== undefined });
    if (!this.text) return;
    await rename(this.folder.aside, this.path);
    await syncDirectory(dirname(this.path));
  }
}
