// Why a file was not read: it is damaged, or it is sound and holds something that arctic cannot take.

import { messageOf } from "../../runtime/errors.ts";

/** The file is sound, so no check or repair would help. The message names the column. */
export class UnsupportedColumn extends Error {}

export function ensureIntact(condition: unknown): asserts condition {
  if (!condition) throw new Error("a page is damaged");
}

/** A damaged header may hold any type of value in any field. */
export function isCount(value: number, max: number): boolean {
  return Number.isInteger(value) && value >= 0 && value <= max;
}

export function unreadable(path: string, cause: unknown): Error {
  if (cause instanceof UnsupportedColumn) return new Error(`${path}: ${cause.message}`, { cause });
  return new Error(
    `${path} cannot be read as Parquet (${messageOf(cause)}); for a store, arctic check names the remedy`,
    { cause },
  );
}
