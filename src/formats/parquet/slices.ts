// Cuts a file's row groups into the slices that workers read. Other writers make groups of millions of rows.

import { type RandomAccess, stampOf } from "../../runtime/files.ts";
import { type Chunk, SLICE_ROWS } from "./chunks.ts";
import type { Footer, Group } from "./footer.ts";
import { isGiant, walkPages } from "./pages.ts";
import { unreadable } from "./read-errors.ts";

export interface GroupSlice {
  group: Group;
  /** Counts from the start of the file. */
  firstRow: number;
  rows: number;
  /** The slices of this file should run in order on one worker, which keeps the rest of a giant page for the next. */
  isSticky: boolean;
  rowInGroup: number;
  /** Tells this row group from every other, and from one that the same path held before. */
  groupKey: string;
}

function startsWithGiantPage(file: RandomAccess, chunk: Chunk): boolean {
  const firstPage = walkPages(file, chunk, chunk.values).find((page) => !page.isDictionary);
  return firstPage !== undefined && isGiant(firstPage);
}

/** A writer cuts all its pages alike, so the first of each column in the largest group speaks for the file. */
function hasGiantPages(file: RandomAccess, groups: Group[]): boolean {
  const largest = groups.reduce((a, b) => b.rows > a.rows ? b : a);
  const chunks = Object.values(largest.columns).flatMap((column) => column.chunks);
  return chunks.some((chunk) => startsWithGiantPage(file, chunk));
}

/** Only a group of several slices has anything kept for it, so any other file is not even opened. */
function inspect(path: string, groups: Group[]): { isSticky: boolean; fileVersion: string } {
  if (groups.every((group) => group.rows <= SLICE_ROWS)) return { isSticky: false, fileVersion: "" };
  try {
    using file = Deno.openSync(path);
    return { isSticky: hasGiantPages(file, groups), fileVersion: stampOf(path) ?? "" };
  } catch (error) {
    throw unreadable(path, error);
  }
}

/** In the file's order. None is empty. For a file that is not on disk, `known` says what `inspect` would. */
export function slicesOf(path: string, { groups }: Footer, known?: ReturnType<typeof inspect>): GroupSlice[] {
  const { isSticky, fileVersion } = known ?? inspect(path, groups);
  const slices: GroupSlice[] = [];
  let groupStart = 0;
  for (const group of groups) {
    const groupKey = `${groupStart} ${fileVersion} ${path}`;
    for (let rowInGroup = 0; rowInGroup < group.rows; rowInGroup += SLICE_ROWS) {
      const rows = Math.min(SLICE_ROWS, group.rows - rowInGroup);
      slices.push({ group, firstRow: groupStart + rowInGroup, rows, isSticky, rowInGroup, groupKey });
    }
    groupStart += group.rows;
  }
  return slices;
}
