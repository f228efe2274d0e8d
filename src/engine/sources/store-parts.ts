// The units of the store as parts. No manifest is read here: the inventory knows enough.

import { union } from "../../records/intervals.ts";
import { type Month, monthInterval } from "../../records/months.ts";
import type { Inventory, ListedUnit } from "../../store/inventory.ts";
import { unitFolder } from "../../store/layout.ts";
import { compareReadingOrder, type Part, partOfOutline } from "./part.ts";

export interface StoreScope {
  /** A monthly dump counts whole, and any other unit by its records' times. */
  months?: Month[];
  /** The subreddits that will be asked for, so that a unit without any of them can be pruned. */
  subreddits?: string[];
}

export type StorePart = Part & { unit: ListedUnit };

export function storeParts(inventory: Inventory, { months, subreddits }: StoreScope = {}): StorePart[] {
  const times = months && union(months.map(monthInterval));
  const holders = subreddits && inventory.unitsWithSubreddits(subreddits);
  const isInScope = ({ kind, name }: ListedUnit): boolean => kind !== "month" || !months || months.includes(name);
  const parts = inventory.units().filter(isInScope).map((unit): StorePart => {
    const { id, kind, name, type, outline } = unit;
    const { path } = unitFolder(inventory.directories, unit);
    return {
      ...partOfOutline({ kind, name, type, path }, outline),
      unit,
      months: kind === "month" ? outline.months : undefined,
      times: kind === "month" ? undefined : times,
      subreddits: holders?.has(id) === false ? [] : undefined,
      authors: kind === "user" ? [name] : undefined,
    };
  });
  return parts.sort((a, b) => compareReadingOrder(a, b) || (a.type < b.type ? -1 : 1));
}
