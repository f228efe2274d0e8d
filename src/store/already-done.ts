// "Is this already done?" A result stands if making it again would give nothing that it lacks.

import { join } from "node:path";
import type { DumpIdentity } from "../formats/dump/dump-file.ts";
import { statIfExists } from "../runtime/files.ts";
import { INDEX_FILE, type Manifest, REVISION, type WriteSettings } from "./manifest.ts";
import { hasSameContent } from "./same-source.ts";

/** How a result was made. */
export interface Made extends Pick<Manifest, "revision"> {
  source?: DumpIdentity;
  settings?: Partial<WriteSettings>;
  /** A digest of whatever else decided its rows. */
  basis?: string;
}

/** How it would be made now. What is left out here does not matter to the caller. */
export interface Recipe extends Partial<Omit<WriteSettings, "removals">> {
  /** Undefined where the source is not at hand. */
  source?: DumpIdentity;
  /** The digest of the removal list, if there is one. */
  removals: string | undefined;
  basis?: string;
  /** For a result that an upgrade must not cause to be made again, such as a published month. */
  anyRevision?: boolean;
}

export const CURRENT_REVISION = { read: REVISION, written: REVISION };

export function isCurrentlyWritten({ revision }: Made): boolean {
  return (revision?.written ?? 1) >= REVISION;
}

export function isWhollyIndexed(directory: string, { index, shards }: Manifest): boolean {
  return index?.shards === shards.length && statIfExists(join(directory, INDEX_FILE))?.size === index.bytes;
}

export function isDone(made: Made, recipe: Recipe): boolean {
  const { source, engine, shardRows, extras = [], removals, basis } = recipe;
  const { settings = {} } = made;
  // Only the source itself can give what an older revision misread.
  const isCurrentlyRead = !source || (made.revision?.read ?? 1) >= REVISION;
  if (!recipe.anyRevision && !(isCurrentlyRead && isCurrentlyWritten(made))) return false;
  if (source && !(made.source && hasSameContent(made.source, source))) return false;
  if (engine !== undefined && engine !== settings.engine) return false;
  if (shardRows !== undefined && shardRows !== settings.shardRows) return false;
  const hasExtras = extras.every((name) => settings.extras?.includes(name));
  return hasExtras && removals === settings.removals && basis === made.basis;
}
