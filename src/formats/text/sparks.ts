const LEVELS = "▁▂▃▄▅▆▇█";

/** A block for each count, as tall as its share of `max`. A count that is 0 or missing is a space. */
export function sparks(counts: (number | undefined)[], max: number): string {
  return counts.map((count) => count ? LEVELS[Math.ceil(count / max * LEVELS.length) - 1] : " ").join("");
}
