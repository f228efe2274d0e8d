// One input into an extraction's folder, unless it is already there.

import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import type { Conversions } from "../import/import-dump.ts";
import { readDump } from "../../engine/sources/read-dump.ts";
import { wholeRecords, writeFolder } from "../../engine/sinks/write-folder.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import type { SkippedLine } from "../../formats/dump/line-audit.ts";
import type { RecordType } from "../../records/schema.ts";
import { ifExists, writeDurably } from "../../runtime/files.ts";
import { sha256OfFile } from "../../runtime/hash.ts";
import { VERSION } from "../../runtime/version.ts";
import type { Selected, Wanted } from "../../engine/select/selector.ts";
import { totalBytes } from "../../store/manifest.ts";
import { ShardFolder } from "../../store/shard-folder.ts";
import type { Extraction, InputRecord } from "./extraction.ts";
import type { Input } from "./inputs.ts";

export type Tally = Pick<InputRecord, "read" | "skipped" | "dropped" | "kept">;
export type Read = (wanted: Wanted, onSkipped?: (lines: SkippedLine[]) => Promise<void>) => AsyncGenerator<Selected>;

/** Reads a dump, and counts as it goes. */
export function tallied({ pool, startMeter }: Conversions, dump: DumpFile): { tally: Tally; read: Read } {
  const tally: Tally = { read: 0, skipped: 0, dropped: {}, kept: 0 };
  const read: Read = async function* (wanted, keepSkipped) {
    using meter = startMeter(dump.identity.name, "bytes", dump.identity.bytes);
    const onSkipped = async (lines: SkippedLine[]): Promise<void> => {
      tally.skipped += lines.length;
      await keepSkipped?.(lines);
    };
    for await (const selected of readDump(pool, { dump, wanted, meter, onSkipped })) {
      tally.kept += selected.rows;
      tally.read += selected.rows;
      for (const [rule, rows] of Object.entries(selected.dropped)) {
        tally.dropped[rule] = (tally.dropped[rule] ?? 0) + rows;
        tally.read += rows;
      }
      meter.detail = `${tally.kept.toLocaleString("en")} kept`;
      yield selected;
    }
  };
  return { tally, read };
}

/** Prints the rows of one input to a file. */
export interface TextFormat {
  extension: string;
  print(type: RecordType, read: Read, file: Deno.FsFile): Promise<void>;
}

export interface Extracting {
  extraction: Extraction;
  conversions: Conversions;
  under: InputRecord["under"];
  /** Without it, Parquet. */
  text?: TextFormat;
  converting<Result>(work: () => Promise<Result>): Promise<Result>;
}

async function isDone(record: InputRecord, input: Input, path: string, under: InputRecord["under"]): Promise<boolean> {
  const now = await input.identity();
  // A month's dump is gone once it has been extracted.
  const isSame = now
    ? now.fingerprint !== undefined && now.fingerprint === record.source.fingerprint &&
      (now.modified === record.source.modified || input.month !== undefined)
    : true;
  if (!isSame || !isDeepStrictEqual(record.under, JSON.parse(JSON.stringify(under)))) return false;
  const info = await ifExists(Deno.stat(path));
  if (!info?.isDirectory) return info?.size === record.bytes;
  const folder = new ShardFolder(path);
  const held = await folder.read();
  return held !== undefined && await folder.isComplete(held.manifest);
}

export async function extractInput(
  { extraction, conversions, under, text, converting }: Extracting,
  input: Input,
): Promise<InputRecord> {
  const type = input.type ?? (await input.open()).dump.type;
  const key = `${type}/${input.stem}`;
  const output = text ? `${key}.${text.extension}` : key;
  const path = join(extraction.directory, output);
  const folder = new ShardFolder(path);
  using _writer = await folder.lock();
  const earlier = extraction.recordOf(key);
  if (earlier && await isDone(earlier, input, path, under)) return earlier;

  const { dump, infoHash } = await input.open();
  const { tally, read } = tallied(conversions, dump);
  using stopping = new DisposableStack();
  const hashing = stopping.adopt(new AbortController(), (controller) => controller.abort());
  const write = async (): Promise<number> => {
    if (text) {
      await writeDurably(path, (file) => text.print(type, read, file), folder.aside);
      return (await Deno.stat(path)).size;
    }
    const { settings } = conversions;
    const description = { type, madeBy: "extract", verified: false, source: dump.identity, settings } as const;
    return totalBytes(
      await writeFolder(
        conversions,
        folder,
        description,
        (onSkipped) => read(wholeRecords(type, settings.extras), onSkipped),
      ),
    );
  };
  const [bytes, sha256] = await converting(() =>
    Promise.all([write(), dump.identity.fingerprint && sha256OfFile(dump.path, hashing.signal)])
  );
  const record = {
    type,
    arctic: VERSION,
    source: { ...dump.identity, sha256, infoHash },
    under,
    ...tally,
    output,
    bytes,
  };
  await extraction.record(key, record);
  return record;
}
