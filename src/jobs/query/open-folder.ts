import { folderParts } from "../../engine/sources/folder-parts.ts";
import { warnOfUnread } from "../../store/walk.ts";
import type { Scope } from "./shard-records.ts";

/** Undefined where the path holds no Parquet. What else it holds is then named only if it was meant to. */
export function openFolder(path: string, { mustHoldParquet }: { mustHoldParquet: boolean }): Scope | undefined {
  const { parts, unread } = folderParts(path);
  if (parts.length || mustHoldParquet) warnOfUnread(unread);
  return parts.length ? { kind: "folder", path, parts } : undefined;
}
