// Writes a unit again from its own shards: without what is forgotten, in today's revision, and with an index or not.

import { join } from "node:path";
import { indexingWriter } from "../engine/index/index-writer.ts";
import { orderRows } from "../engine/index/order-rows.ts";
import type { Plan } from "../engine/plan.ts";
import { type RowsToWrite, type ShardWriter, writeFolder } from "../engine/sinks/write-folder.ts";
import { Tally } from "../engine/tally.ts";
import type { SkippedLine } from "../formats/dump/line-audit.ts";
import { readFooter } from "../formats/parquet/footer.ts";
import { schemaOf } from "../records/schema.ts";
import type { Meter } from "../runtime/progress.ts";
import { assertRoom, freeBytes } from "../store/disk.ts";
import { type Manifest, REVISION, totalBytes } from "../store/manifest.ts";
import { ShardFolder } from "../store/shard-folder.ts";
import { readSubredditCounts } from "../store/subreddit-counts.ts";
import { outlineOf } from "../store/unit-outline.ts";
import type { Conversion } from "./conversion.ts";

/** What the new shards and their index take, and the keys that wait to be merged, for a byte of the old shards. */
const ROOM_PER_SHARD_BYTE = 1.2;
const KEY_ROOM_PER_RAW_BYTE = 0.2;
/** Each round of ordering reads the whole unit again. */
const MAX_ROUNDS = 8;
/** A value that a dictionary stands for takes about this much once it is spelled out. */
const CODED_VALUE_BYTES = 8;
const SAMPLED_SHARDS = 16;

export interface Rewriting {
  folder: ShardFolder;
  manifest: Manifest;
  /** It reads all of the unit. */
  plan: Plan;
  skipped: SkippedLine[];
  indexes: boolean;
  label?: string;
  /** Gets the counts of the rows as they are read. */
  tally: Tally;
}

/** About what the rows take when they are not compressed, by the footers of some shards. */
function estimateRawBytes(directory: string, { shards, records }: Manifest): number {
  const step = Math.ceil(shards.length / SAMPLED_SHARDS);
  const footers = shards.filter((_, place) => place % step === 0).map(({ name }) => readFooter(join(directory, name)));
  const chunks = footers.flatMap(({ groups }) => groups).flatMap(({ columns }) =>
    Object.values(columns).flatMap(({ chunks }) => chunks)
  );
  const bytes = chunks.reduce(
    (sum, { uncompressedBytes, values }) => sum + Math.max(uncompressedBytes!, values * CODED_VALUE_BYTES),
    0,
  );
  return bytes * records / footers.reduce((sum, { rows }) => sum + rows, 0);
}

/** How many rounds it takes for the rows that are being ordered to fit on the disk. It throws if too many. */
function roundsThatFit(
  { folder, manifest }: Rewriting,
  rawBytes: number,
  orderedBytes: number,
  minFreeBytes: number,
): number {
  const fixedBytes = totalBytes(manifest) * ROOM_PER_SHARD_BYTE + rawBytes * KEY_ROOM_PER_RAW_BYTE;
  assertRoom(folder.path, fixedBytes + orderedBytes / MAX_ROUNDS, minFreeBytes);
  return Math.ceil(orderedBytes / (freeBytes(folder.path) - minFreeBytes - fixedBytes));
}

async function* metered(rows: RowsToWrite, start: () => Meter): RowsToWrite {
  using stack = new DisposableStack();
  let meter: Meter | undefined;
  for await (const result of rows) {
    // It starts with the first row, since the ordering shows its own progress until then.
    meter ??= stack.use(start());
    meter.done += result.batch?.rows ?? 0;
    yield result;
  }
}

function indexedRows(
  { engine, workspace }: Conversion,
  rewriting: Rewriting,
): { rows: RowsToWrite; writer: ShardWriter } {
  const { folder, manifest, plan, tally, label = folder.path } = rewriting;
  const { type, records, madeBy, settings } = manifest;
  const counts = readSubredditCounts(folder.path);
  // A later fetch merges by time, so what was fetched stays in that order.
  const isInOrder = madeBy === "fetch" || outlineOf(manifest, counts).extent.subreddit !== undefined;
  const rawBytes = estimateRawBytes(folder.path, manifest);
  const rounds = roundsThatFit(rewriting, rawBytes, isInOrder ? 0 : rawBytes, workspace.minFreeBytes);
  const fields = schemaOf(type, settings.extras);
  const scratch = folder.aside;
  const rows = isInOrder
    ? tally.watch(engine.run(plan))
    : orderRows(engine, { plan, fields, counts, records, rawBytes, rounds, scratch, label, tally });
  return {
    rows: metered(rows, () => workspace.startMeter(`${label} (indexing)`, "rows", records)),
    writer: indexingWriter(engine, rawBytes, label),
  };
}

/** The folder's lock must be held. All the shards are written again, so that they equal those of a fresh conversion. */
export function rewriteUnit(conversion: Conversion, rewriting: Rewriting): Promise<Manifest> {
  const { engine, workspace: { minFreeBytes } } = conversion;
  const { folder, manifest, plan, skipped, indexes, label, tally } = rewriting;
  const { rows, writer } = indexes
    ? indexedRows(conversion, rewriting)
    : { rows: tally.watch(engine.run(plan, { label })), writer: undefined };
  const withSkipped = async function* (): RowsToWrite {
    yield { skipped };
    yield* rows;
  };
  const description = { ...manifest, revision: { read: manifest.revision?.read ?? 1, written: REVISION } };
  const finish = (written: Manifest): Manifest => {
    if (written.records !== tally.kept) {
      throw new Error(`${folder.path}: ${tally.kept} records were read, and ${written.records} written`);
    }
    return { ...written, lineage: written.coverage && written.shards[0]?.sha256 };
  };
  return writeFolder(engine.pool, { folder, description, minFreeBytes, writer, finish }, withSkipped());
}
