// `count --chart`.

import { type CountRow, measureOf, trendOf } from "../formats/chart/series.ts";
import { UsageError } from "../runtime/errors.ts";
import { readTextIfExists } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import { spellCount } from "../runtime/wording.ts";
import { expandHome } from "./settings.ts";

/** It tells a file that a later run may replace. */
const SIGNATURE = "<!-- drawn by arctic -->\n";

export function refuseChart(path: string, keys: string[]): void {
  if (!/\.svg$/i.test(path)) {
    throw new UsageError(`--chart: ${path} must end in .svg, which is the format that it writes`);
  }
  if (keys.length === 0) throw new UsageError("--chart needs --by, such as --by month");
  const held = readTextIfExists(expandHome(path));
  if (held && !held.endsWith(SIGNATURE)) {
    throw new UsageError(
      `--chart: ${path} is there already, and is not as arctic drew it; move it, or write elsewhere`,
    );
  }
}

/** `rows` are the first of `allRows`. */
export async function writeChart(path: string, rows: CountRow[], allRows: number, keys: string[]): Promise<void> {
  const { drawBars, drawLines, MAX_BARS, MAX_LINES } = await import("../formats/chart/figure.ts");
  const measure = measureOf(rows);
  const trend = trendOf(rows, keys);
  if (trend && allRows > rows.length) {
    throw new Error(`no chart is drawn of ${spellCount(allRows)} points; count by a longer period, or fewer series`);
  }
  const series = trend?.series.slice(0, MAX_LINES);
  if (trend && trend.series.length > MAX_LINES) {
    log.warn`the chart has the ${MAX_LINES} largest of ${spellCount(trend.series.length)} series`;
  }
  if (!trend && allRows > MAX_BARS) log.warn`the chart has the first ${MAX_BARS} of ${spellCount(allRows)} rows`;
  const svg = trend
    ? drawLines({ ...trend, series: series! }, measure)
    : drawBars(rows.slice(0, MAX_BARS), keys, measure);
  await Deno.writeTextFile(expandHome(path), `${svg}\n${SIGNATURE}`);
}
