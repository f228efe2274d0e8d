// What has come from the API and is not yet imported. It outlives a block or a kill.
//
// Records are appended to NAME.jsonl. NAME.json then says how many bytes of that are whole, and what times they cover.

import { dirname, join } from "node:path";
import type { Entity } from "../../records/names.ts";
import type { RecordType } from "../../records/schema.ts";
import { failedWriting } from "../../runtime/errors.ts";
import {
  readTextIfExists,
  removeAsides,
  removeTree,
  statIfExists,
  writeAll,
  writeDurably,
} from "../../runtime/files.ts";
import { apiFilesDirectory, type Directories, journalsDirectory } from "../../store/layout.ts";
import type { Coverage } from "../../store/manifest.ts";
import { joinCoverage, NO_COVERAGE, trusted } from "./coverage.ts";
import { type RecordFile, rewriteRecordFile } from "./record-files.ts";

export interface Progress {
  bytes: number;
  coverage: Coverage;
  /** For records that are not imported: the size of the user's file, which holds the rest of what is covered. */
  fileBytes?: number;
  /** Whether every record has all its fields. */
  isWhole?: boolean;
}

const NO_PROGRESS: Progress = { bytes: 0, coverage: NO_COVERAGE };

const stemOf = ({ name }: Entity, type: RecordType): string => `${encodeURIComponent(name)}_${type}`;

/** Where an entity's records go when they are not to be imported. */
export function apiFilePath(directories: Directories, entity: Entity, type: RecordType): string {
  return join(apiFilesDirectory(directories, entity.kind), `${stemOf(entity, type)}.jsonl`);
}

/** The entity and the type that a journal's or an API file's name gives. */
export function parseApiFileName(name: string): { name: string; type: RecordType } | undefined {
  const [, escaped, type] =
    /^([\w.%-]+)_(comments|submissions)(\.whole)?(\.sorted)?\.jsonl?(\.\d+\.tmp)?$/.exec(name) ?? [];
  return escaped ? { name: decodeURIComponent(escaped), type: type as RecordType } : undefined;
}

export class Journal {
  progress = NO_PROGRESS;
  readonly #path: string;

  /** The unit's lock must be held. Records with all their fields, which are for a file, have a journal of their own. */
  constructor(directories: Directories, entity: Entity, type: RecordType, isForFile: boolean) {
    this.#path = join(journalsDirectory(directories, entity.kind), stemOf(entity, type) + (isForFile ? ".whole" : ""));
    const saved: Progress = JSON.parse(readTextIfExists(this.#progressPath) ?? JSON.stringify(NO_PROGRESS));
    const size = statIfExists(this.records.path)?.size ?? 0;
    // Records that have gone missing are fetched again.
    if (saved.bytes > size) return;
    this.progress = saved.coverage.covered.length ? { ...saved, coverage: trusted(saved.coverage) } : saved;
  }

  get #progressPath(): string {
    return `${this.#path}.json`;
  }

  get records(): RecordFile {
    return { path: `${this.#path}.jsonl`, bytes: this.progress.bytes };
  }

  get sortedPath(): string {
    return `${this.#path}.sorted.jsonl`;
  }

  async save(progress: Progress): Promise<void> {
    await writeDurably(this.#progressPath, JSON.stringify(progress));
    this.progress = progress;
  }

  async append(lines: string[], coverage: Coverage, areWhole: boolean): Promise<void> {
    const { path, bytes: before } = this.records;
    const bytes = new TextEncoder().encode(lines.map((line) => `${line}\n`).join(""));
    await Deno.mkdir(dirname(path), { recursive: true });
    using file = await Deno.open(path, { create: true, write: true });
    await file.truncate(before);
    await file.seek(0, Deno.SeekMode.End);
    try {
      await writeAll(file, bytes);
      await file.sync();
    } catch (error) {
      throw failedWriting(path, error);
    }
    const joined = joinCoverage(this.progress.coverage, coverage);
    await this.save({ ...this.progress, bytes: before + bytes.length, coverage: joined, isWhole: areWhole });
  }

  /** Passes each record through `clear`. A kill meanwhile costs only fetching them again. */
  async rewrite(clear: (line: string) => string | undefined): Promise<void> {
    const { progress, records } = this;
    if (progress.coverage.covered.length === 0) return await this.clear();
    await this.#removeFiles(this.#progressPath, this.sortedPath);
    let bytes = 0;
    if (records.bytes) bytes = await rewriteRecordFile(records, records.path, clear);
    else await this.#removeFiles(records.path);
    await this.save({ ...progress, bytes });
  }

  /** For records that are safe in the user's file now. What they cover is remembered. */
  async handOver(coverage: Coverage, fileBytes: number): Promise<void> {
    await this.save({ bytes: 0, coverage, fileBytes });
    await this.#removeFiles(this.records.path);
  }

  async clear(): Promise<void> {
    await this.#removeFiles(this.#progressPath, this.records.path, this.sortedPath);
    this.progress = NO_PROGRESS;
  }

  async #removeFiles(...paths: string[]): Promise<void> {
    for (const path of paths) {
      await removeTree(path);
      await removeAsides(path);
    }
  }
}
