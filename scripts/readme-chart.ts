// usage: deno run -P=scripts scripts/readme-chart.ts. Draws the README's chart from the table in docs/performance.md.

import { join } from "node:path";
import { COLORS, draw } from "../src/formats/chart/figure.ts";
import { ROOT } from "./launch.ts";

const PROGRAMS = ["arctic", "ClickHouse", "DuckDB"];
const HEIGHT = 300;

const page = await Deno.readTextFile(join(ROOT, "docs", "performance.md"));
const lines = /^\| Look-up +\| Rows .*\n(\|.*\n)+/m.exec(page)![0].trim().split("\n");
const [header, _rule, ...rows] = lines.map((line) => line.split("|").slice(1).map((cell) => cell.trim()));
const series = PROGRAMS.map((name, place) => ({
  type: "bar",
  name,
  silent: true,
  color: COLORS[place],
  label: { show: true, position: "right", formatter: "{c} ms" },
  data: rows.map((row) => parseInt(row[header.indexOf(name)])),
}));
const svg = draw({
  grid: { left: 110, right: 80, top: 36, bottom: 8 },
  legend: { top: 6, selectedMode: false, textStyle: { fontSize: 14 } },
  xAxis: { type: "value", show: false, max: "dataMax" },
  yAxis: { type: "category", inverse: true, data: rows.map(([label]) => label), axisLabel: { fontSize: 14 } },
  series,
}, HEIGHT);
await Deno.writeTextFile(join(ROOT, "docs", "look-ups.svg"), svg);
