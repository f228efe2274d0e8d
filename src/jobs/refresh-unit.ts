// Brings a unit up to date from its own shards, without its source: under the removal list, and in today's revision.

import { join } from "node:path";
import { EVERYTHING } from "../engine/engine.ts";
import type { Plan } from "../engine/plan.ts";
import { FORGET } from "../engine/select/rules.ts";
import { skippedLineScrubber } from "../engine/select/skipped-lines.ts";
import { partOfFolder } from "../engine/sources/part.ts";
import { Tally } from "../engine/tally.ts";
import { writeDurably } from "../runtime/files.ts";
import { isCurrentlyWritten, isDone, isWhollyIndexed } from "../store/already-done.ts";
import { type Manifest, SKIPPED_FILE } from "../store/manifest.ts";
import type { HeldFolder, ShardFolder } from "../store/shard-folder.ts";
import { formatSkipped, readSkipped } from "../store/skipped-file.ts";
import type { Conversion } from "./conversion.ts";

export interface Refreshed {
  manifest?: Manifest;
  /** The records that the removal list took out. */
  removed: number;
}

export interface RefreshOptions {
  /** Rewrite a unit of an older revision even if it holds nothing that is forgotten. */
  upgrades?: boolean;
  /** Index it, unless it is already. One that has an index keeps it without this. */
  indexes?: boolean;
  /** Its index is not to be trusted. */
  reindexes?: boolean;
  label?: string;
}

async function holdsForgotten({ engine }: Conversion, plan: Plan, label?: string): Promise<boolean> {
  if (!plan.removals) return false;
  // A repeat makes no difference to the answer, so none is looked for.
  const parts = plan.source.kind === "shards" ? plan.source.parts.map((part) => ({ ...part, mayRepeat: false })) : [];
  const search: Plan = { ...plan, source: { kind: "shards", parts }, sink: { kind: "redactions" } };
  for await (const { dropped, isRedacted } of engine.run(search, { label })) {
    if (dropped[FORGET] || isRedacted) return true;
  }
  return false;
}

async function refreshOnce(
  conversion: Conversion,
  folder: ShardFolder,
  held: HeldFolder,
  { upgrades, label }: RefreshOptions,
  needsIndex: boolean,
): Promise<Required<Refreshed>> {
  const { engine } = conversion;
  const { manifest } = held;
  const plan = engine.plan({ kind: "shards", parts: [partOfFolder(folder.path, held)] }, EVERYTHING, { kind: "rows" });
  const skipped = readSkipped(folder.path).map(skippedLineScrubber(plan.selection));
  const updated = { ...manifest, settings: { ...manifest.settings, removals: plan.removals } };

  const needsUpgrade = upgrades && !isCurrentlyWritten(manifest);
  // An index that a fetch has left behind knows the words of records that the shards no longer have.
  const mayIndexHoldMore = manifest.index !== undefined && !isWhollyIndexed(folder.path, manifest);
  const mustRewrite = needsUpgrade || needsIndex || mayIndexHoldMore || await holdsForgotten(conversion, plan, label);
  if (!mustRewrite) {
    if (skipped.length) await writeDurably(join(folder.path, SKIPPED_FILE), formatSkipped(skipped));
    await folder.writeManifest(updated);
    return { manifest: updated, removed: 0 };
  }

  const { rewriteUnit } = await import("./rewrite-unit.ts");
  const tally = new Tally();
  const indexes = needsIndex || manifest.index !== undefined;
  const rewritten = await rewriteUnit(conversion, { folder, manifest: updated, plan, skipped, indexes, label, tally });
  return { manifest: rewritten, removed: tally.dropped[FORGET] ?? 0 };
}

/** The folder's lock must be held. It ends only once the list has stayed the same for a whole pass. */
export async function refreshUnit(
  conversion: Conversion,
  folder: ShardFolder,
  options: RefreshOptions = {},
): Promise<Refreshed> {
  let held = folder.read();
  let removed = 0;
  // An older revision did not redact, so its digest proves nothing until this one has looked.
  for (let isFirstPass = true; held; isFirstPass = false) {
    const { manifest } = held;
    const lacksIndex = options.reindexes || options.indexes && !isWhollyIndexed(folder.path, manifest);
    const needsIndex = Boolean(isFirstPass && lacksIndex && manifest.records > 0);
    if (!needsIndex && isDone(manifest, { removals: conversion.engine.removalDigest(), anyRevision: !isFirstPass })) {
      break;
    }
    const refreshed = await refreshOnce(conversion, folder, held, options, needsIndex);
    held = { directory: folder.path, manifest: refreshed.manifest };
    removed += refreshed.removed;
  }
  return { manifest: held?.manifest, removed };
}
