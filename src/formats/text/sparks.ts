const LEVELS = "▁▂▃▄▅▆▇█";

/** A block for each count, as tall as its share of `most`. No count at all is a space. */
export function sparks(counts: (number | undefined)[], most: number): string {
  return counts.map((count) => count ? LEVELS[Math.ceil(count / most * LEVELS.length) - 1] : " ").join("");
}
