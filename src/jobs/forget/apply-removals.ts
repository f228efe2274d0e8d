import { join } from "node:path";
import { writeDurably } from "../../runtime/files.ts";
import type { Selected, Wanted } from "../../engine/select/selector.ts";
import { scrubber } from "../../engine/select/skipped-lines.ts";
import { SKIPPED_FILE, writeManifest } from "../../store/manifest.ts";
import type { ShardFolder } from "../../store/shard-folder.ts";
import { formatSkipped, readSkipped } from "../../store/skipped-file.ts";
import type { Conversions } from "../import/import-dump.ts";
import { readShards } from "../../engine/sources/read-shards.ts";
import { wholeRecords, writeFolder } from "../../engine/sinks/write-folder.ts";

/** Brings a folder up to the pool's removal list, and returns how many rows that took out. */
export async function applyRemovals(
  { pool, settings: { removals }, startMeter, minFreeBytes }: Conversions,
  folder: ShardFolder,
  label: string,
): Promise<number> {
  using _writer = await folder.lock();
  const manifest = (await folder.read())?.manifest;
  if (!manifest || manifest.settings.removals === removals) return 0;
  const { type, shards, records } = manifest;
  const read = async function* (wanted: Wanted): AsyncGenerator<Selected> {
    using meter = startMeter(label, "rows", records);
    for await (
      const selected of readShards(
        pool,
        shards.map(({ name, rows }) => ({ path: join(folder.path, name), rows, type, wanted })),
      )
    ) {
      meter.done += selected.rows;
      yield selected;
    }
  };
  let kept = 0;
  for await (const { rows } of read({ fields: [] })) kept += rows;

  const skipped = (await readSkipped(folder.path)).map(scrubber(pool.selection));
  const updated = { ...manifest, settings: { ...manifest.settings, removals } };
  if (kept === records) {
    if (skipped.length) await writeDurably(join(folder.path, SKIPPED_FILE), formatSkipped(skipped));
    await writeManifest(folder.path, updated);
  } else {
    // All the shards are written again, so that they equal those of a fresh conversion.
    await writeFolder({ pool, minFreeBytes }, folder, updated, async function* (onSkipped) {
      await onSkipped(skipped);
      yield* read(wholeRecords(type, updated.settings.extras));
    });
  }
  return records - kept;
}
