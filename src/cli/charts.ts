// Charts of counts. They are shown only on a terminal, and only when no output format was chosen.

import type { CountRow } from "../formats/chart/series.ts";
import { sparks } from "../formats/text/sparks.ts";
import { type Month, monthsBetween } from "../records/months.ts";

const EIGHTHS = " ▏▎▍▌▋▊▉";

/** A column without a name, since it only pictures another. */
export const BAR = " ";

function bar(count: number, max: number, cells: number): string {
  const eighths = Math.ceil(count / max * cells * 8) || 0;
  return ("█".repeat(eighths >> 3) + EIGHTHS[eighths & 7]).trimEnd();
}

export function withBars(rows: CountRow[], measure: string, cells: number): CountRow[] {
  const largest = rows.reduce((largest, row) => Math.max(largest, Number(row[measure])), 0);
  return rows.map((row) => ({ ...row, [BAR]: bar(Number(row[measure]), largest, cells) }));
}

/** Where the values do not fit, a block stands for the mean of several. One that is undefined is a gap. */
export function sparkline(values: (number | undefined)[], width: number): string {
  const blocks = Map.groupBy(values, (_, place) => Math.floor(place / Math.ceil(values.length / width)));
  const means = Array.from(blocks.values(), (block) => {
    const known = block.filter((value) => value !== undefined);
    return known.length ? known.reduce((sum, value) => sum + value) / known.length : undefined;
  });
  const max = Math.max(...means.map((mean) => mean ?? 0));
  return means.map((mean) => mean === 0 ? "_" : sparks([mean], max)).join("");
}

/** One line from the first month to the last. Where they do not fit, a block stands for several. */
export function timeline(label: string, counts: Record<Month, number>, width: number): string {
  const held = Object.keys(counts).sort();
  if (held.length === 0) return "";
  const months = monthsBetween(held[0], held.at(-1)!);
  const monthsPerBlock = Math.ceil(months.length / Math.max(10, width - label.length - 20));
  const blocks = Map.groupBy(months, (_, index) => Math.floor(index / monthsPerBlock));
  const sums = Array.from(blocks.values(), (block) => block.reduce((sum, month) => sum + (counts[month] ?? 0), 0));
  return `${label}  ${held[0]} ${sparks(sums, Math.max(...sums))} ${held.at(-1)}\n`;
}
