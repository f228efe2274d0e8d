// Charts of counts. They are shown only on a terminal, and only when no output format was chosen.

import { type Month, monthsBetween } from "../records/months.ts";
import { sparks } from "../formats/text/sparks.ts";

const EIGHTHS = " ▏▎▍▌▋▊▉";

export function bar(count: number, max: number, cells: number): string {
  const eighths = Math.ceil(count / max * cells * 8) || 0;
  return ("█".repeat(eighths >> 3) + EIGHTHS[eighths & 7]).trimEnd();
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
