// The manifest of an `extract --out` folder: what was asked, and what each input gave. It is also how a run resumes.

import { createHash } from "node:crypto";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { DumpIdentity } from "../../formats/dump/dump-file.ts";
import type { RecordType } from "../../records/schema.ts";
import { UsageError } from "../../runtime/errors.ts";
import { asideOf, ifExists, removeTree, writeDurably } from "../../runtime/files.ts";
import { VERSION } from "../../runtime/version.ts";
import type { Selection } from "../../engine/select/selection.ts";
import { lock } from "../../runtime/lock.ts";
import { ShardFolder } from "../../store/shard-folder.ts";

export const EXTRACTION_FILE = "_extraction.json";

export interface InputRecord {
  type: RecordType;
  arctic: string;
  source: DumpIdentity & { sha256?: string; infoHash?: string };
  /** Digests of what else decided its rows: the removal list, and the discussions of `--threads`. */
  under: { removals?: string; threads?: string };
  read: number;
  skipped: number;
  dropped: Record<string, number>;
  kept: number;
  /** From the folder, with forward slashes. */
  output: string;
  bytes: number;
}

interface Contents {
  format: 1;
  arctic: string;
  selection: unknown;
  output: unknown;
  inputs: Record<string, InputRecord>;
}

export const digestOf = (value: unknown): string => createHash("sha256").update(JSON.stringify(value)).digest("hex");

/** The selection as a paper would state it. Under pseudonyms it names no user, and it never holds the key or the removal list. */
export function describeSelection(
  { removals: _, pseudonymKey: key, period, ...rest }: Selection,
  more: object,
): object {
  const date = (seconds?: number): string | undefined =>
    seconds === undefined ? undefined : new Date(seconds * 1000).toJSON() ?? undefined;
  const hidden = (names?: string[]): unknown =>
    key && names ? { count: names.length, digest: digestOf([key, names]) } : names;
  const subreddits = rest.subreddits?.some((name) => name.startsWith("u_")) ? hidden(rest.subreddits) : rest.subreddits;
  const people = { subreddits, authors: hidden(rest.authors), excludedAuthors: hidden(rest.excludedAuthors) };
  return {
    after: date(period?.[0]),
    before: date(period?.[1]),
    ...rest,
    ...people,
    pseudonymKeyDigest: key && digestOf(key),
    ...more,
  };
}

export class Extraction {
  private constructor(readonly directory: string, private contents: Contents) {}

  /** A folder holds one extraction. With `force`, the output of another is removed. */
  static async open(directory: string, selection: object, output: object, force: boolean): Promise<Extraction> {
    const fresh: Contents = JSON.parse(JSON.stringify({ format: 1, arctic: VERSION, selection, output, inputs: {} }));
    const extraction = new Extraction(directory, fresh);
    await extraction.#change(async (held) => {
      if (!held || isDeepStrictEqual([held.selection, held.output], [fresh.selection, fresh.output])) {
        return held ?? fresh;
      }
      if (!force) {
        throw new UsageError(
          `--out: ${directory} holds an extraction with another selection or format; choose another folder, or replace it with --force`,
        );
      }
      for (
        const { output } of Object.values(held.inputs).filter(({ output }) =>
          /^(comments|submissions)\/[^/\\]*[^./\\]$/.test(output)
        )
      ) {
        const path = join(directory, output);
        await ((await ifExists(Deno.stat(path)))?.isDirectory
          ? new ShardFolder(path).amend(() => undefined)
          : removeTree(path));
      }
      return fresh;
    });
    return extraction;
  }

  /** Under a lock, since the slices of one job may share the folder. */
  async #change(change: (held?: Contents) => Contents | Promise<Contents>): Promise<void> {
    const path = join(this.directory, EXTRACTION_FILE);
    using _writer = await lock(join(this.directory, ".arctic", "extraction.lock"), path);
    const text = await ifExists(Deno.readTextFile(path));
    this.contents = await change(text === undefined ? undefined : JSON.parse(text));
    await writeDurably(path, JSON.stringify(this.contents, null, 2) + "\n");
  }

  recordOf(key: string): InputRecord | undefined {
    return this.contents.inputs[key];
  }

  record(key: string, record: InputRecord): Promise<void> {
    return this.#change((held = this.contents) => {
      const inputs = Object.entries({ ...held.inputs, [key]: record }).sort(([a], [b]) => a < b ? -1 : 1);
      return { ...held, inputs: Object.fromEntries(inputs) };
    });
  }

  /** Remembers a costly result in the folder for as long as `basis` stays the same. */
  async remember<Result>(key: string, basis: unknown, compute: () => Promise<Result>): Promise<Result> {
    const path = join(this.directory, ".arctic", `${key}.json`);
    const digest = digestOf([this.contents.selection, basis]);
    const saved = JSON.parse(await ifExists(Deno.readTextFile(path)) ?? "{}");
    if (saved.digest === digest) return saved.result;
    const result = await compute();
    await writeDurably(path, JSON.stringify({ digest, result }), asideOf(path));
    return result;
  }
}
