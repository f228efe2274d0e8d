// The parts of ECharts that the figures use. The bundler packs this file whole, so it imports nothing of ours.

import { BarChart, LineChart } from "echarts/charts";
import { GridComponent, LegendComponent } from "echarts/components";
import { use } from "echarts/core";
import { SVGRenderer } from "echarts/renderers";

use([BarChart, LineChart, GridComponent, LegendComponent, SVGRenderer]);

export { type EChartsCoreOption, init } from "echarts/core";
