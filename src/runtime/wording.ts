const SHOWN_ITEMS = 10;

/** A count with thousands separators. */
export function spellCount(count: number): string {
  return String(count).replace(/\B(?=(\d{3})+$)/g, ",");
}

/** The first few of `total` items, and how many more there are. */
export function spellList(items: readonly string[], total = items.length): string {
  const shown = items.slice(0, SHOWN_ITEMS);
  const more = total - shown.length;
  return more > 0 ? `${shown.join(", ")} and ${spellCount(more)} more` : shown.join(", ");
}
