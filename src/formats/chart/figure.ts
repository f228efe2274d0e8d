// A count as an SVG figure: lines over time, or else bars.

import truncate from "cli-truncate";
import { type EChartsCoreOption, init } from "./echarts.ts";
import stringWidth from "string-width";
import { type CountRow, labelOf, type Trend } from "./series.ts";

/** Okabe and Ito's, which colour-blind readers can tell apart, without the yellow that white paper hides. */
export const COLORS = ["#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000"];
/** Each round of the colours has its own dashes. With the marks, lines differ in print too. */
const DASHES = ["solid", [8, 4], [2, 3]];
const MARKS = ["circle", "rect", "triangle", "diamond"];
/** With more points than this, marks would hide the line. */
const MAX_MARKED_PERIODS = 40;
const WIDTH = 900;
const HEIGHT = 500;
const BAR_HEIGHT = 22;
const MAX_LABEL_WIDTH = 30;
const INK = "#222222";
const TEXT = { fontFamily: "Helvetica, Arial, sans-serif", fontSize: 14, color: INK };

export const MAX_LINES = COLORS.length * DASHES.length;
export const MAX_BARS = 50;

/** XML has no place for the two non-characters. */
const fitted = (label: string): string => truncate(label.replace(/[\ufffe\uffff]/g, "\ufffd"), MAX_LABEL_WIDTH);

function axis(name: string, more: object): object {
  const line = { show: true, lineStyle: { color: INK } };
  return {
    name,
    nameLocation: "middle",
    nameGap: 34,
    nameTextStyle: TEXT,
    axisLabel: TEXT,
    axisLine: line,
    axisTick: { ...line, alignWithLabel: true },
    ...more,
  };
}

function measureAxis(measure: string): object {
  const isRate = measure === "per_million";
  return axis(isRate ? "Records per million" : "Records", {
    type: "value",
    minInterval: isRate ? 0 : 1,
    splitLine: { lineStyle: { color: "#e4e4e4" } },
  });
}

export function draw(option: EChartsCoreOption, height: number): string {
  const chart = init(null, null, { renderer: "svg", ssr: true, width: WIDTH, height });
  chart.setOption({ animation: false, backgroundColor: "#ffffff", textStyle: TEXT, ...option });
  const svg = chart.renderToSVGString();
  chart.dispose();
  // Word processors and some converters ignore that attribute. A label cannot hold it, since its quotes are escaped.
  return svg.replaceAll('dominant-baseline="central"', 'dy="0.35em"');
}

export function drawLines({ key, periods, series }: Trend, measure: string): string {
  const lines = series.map(({ rows }, place) => {
    const values = periods.map((period) => rows.get(period)?.[measure] ?? null);
    const isMarked = (at: number): boolean =>
      periods.length <= MAX_MARKED_PERIODS || (values[at - 1] ?? values[at + 1] ?? null) === null;
    return {
      type: "line",
      // Two labels may be alike once they are cut.
      name: String(place),
      silent: true,
      color: COLORS[place % COLORS.length],
      lineStyle: { width: 2, type: DASHES[Math.floor(place / COLORS.length)] },
      symbol: MARKS[place % MARKS.length],
      symbolSize: 7,
      showAllSymbol: true,
      data: values.map((value, at) => isMarked(at) ? value : { value, symbol: "none" }),
    };
  });
  const labels = series.map(({ label }) => fitted(label));
  const legendWidth = labels[0] ? 70 + 8 * Math.max(...labels.map((label) => stringWidth(label))) : 0;
  const legend = {
    show: legendWidth > 0,
    orient: "vertical",
    left: WIDTH - legendWidth,
    top: 16,
    itemGap: 8,
    itemWidth: 40,
    itemHeight: 10,
    selectedMode: false,
    textStyle: TEXT,
    formatter: (name: string): string => labels[Number(name)],
  };
  return draw({
    grid: { left: 70, right: legendWidth + 36, top: 24, bottom: 64 },
    xAxis: axis(`${key[0].toUpperCase()}${key.slice(1)} (UTC)`, {
      type: "category",
      data: periods,
      boundaryGap: periods.length <= MAX_MARKED_PERIODS,
    }),
    yAxis: measureAxis(measure),
    legend,
    series: lines,
  }, HEIGHT);
}

export function drawBars(rows: CountRow[], keys: string[], measure: string): string {
  const data = rows.map((row) => fitted(labelOf(row, keys)));
  return draw({
    grid: { left: 70, right: 36, top: 16, bottom: 64 },
    xAxis: measureAxis(measure),
    yAxis: axis(keys.join(" · "), { type: "category", inverse: true, data, axisLabel: { ...TEXT, interval: 0 } }),
    series: [{ type: "bar", silent: true, color: COLORS[0], data: rows.map((row) => row[measure]) }],
  }, 100 + BAR_HEIGHT * rows.length);
}
