// Where the rows of a count go. A person at a terminal gets bars, or a sparkline for each series.

import type { PartialResult, Sink } from "../engine/plan.ts";
import { type CountRow, measureOf, type Trend, trendOf } from "../formats/chart/series.ts";
import { planLayout } from "../formats/text/layout.ts";
import type { RecordConsumer } from "../jobs/output.ts";
import { type ColumnType, rowsOf } from "../records/batch.ts";
import type { ColumnShape } from "../records/packed-rows.ts";
import { isTimeKey } from "../records/time-keys.ts";
import { log } from "../runtime/log.ts";
import { writeChart } from "./chart-file.ts";
import { BAR, sparkline, withBars } from "./charts.ts";
import { Context } from "./context.ts";
import { PrintedRecords } from "./record-output.ts";

/** A picture needs its rows all at once. */
const MAX_PICTURED_ROWS = 200_000;
const MAX_SPARKLINES = 100;
const BAR_SHARE_OF_WIDTH = 1 / 4;
/** What the columns beside a sparkline take, at most. */
const ROOM_BESIDE_SPARKS = 50;

export class CountOutput implements RecordConsumer {
  readonly sink: Sink;
  /** Undefined while the rows are held back for a terminal's picture. */
  #printer?: PrintedRecords;
  readonly #rows: CountRow[] = [];
  #allRows = 0;

  constructor(
    readonly context: Context,
    readonly columns: ColumnShape[],
    readonly keys: string[],
    readonly chart?: string,
  ) {
    const { isGlance, settings: { output: { limit } } } = context;
    if (!isGlance) this.#printer = this.#openPrinter();
    this.sink = this.#printer && chart === undefined ? this.#printer.sink : { kind: "rows", limit };
  }

  #openPrinter(): PrintedRecords {
    const { stdout, settings: { output } } = this.context;
    return new PrintedRecords(planLayout(output, { valid: this.columns.map(({ name }) => name) }), output, stdout);
  }

  get #types(): Record<string, ColumnType> {
    return Object.fromEntries(this.columns.map(({ name, type }) => [name, type]));
  }

  get wantsMore(): boolean {
    const isWanted = this.chart !== undefined || (this.#printer?.wantsMore ?? true);
    return isWanted && this.#allRows < (this.context.settings.output.limit || Infinity);
  }

  async take(result: PartialResult): Promise<void> {
    const rows = Math.min(result.rows, (this.context.settings.output.limit || Infinity) - this.#allRows);
    this.#allRows += rows;
    const isPictured = this.chart !== undefined || !this.#printer;
    if (!this.#printer && this.#allRows > MAX_PICTURED_ROWS) {
      this.#printer = this.#openPrinter();
      await this.#printer.printValues(this.#types, this.#rows);
    }
    if (isPictured && result.batch && this.#rows.length < MAX_PICTURED_ROWS) {
      for (const row of rowsOf(result.batch).slice(0, rows)) this.#rows.push(row);
    }
    await this.#printer?.take(result);
  }

  async #printBars(width: number): Promise<void> {
    const rows = this.#rows;
    await using report = this.context.report<string>({ ...this.#types, ...this.keys.length ? { [BAR]: "json" } : {} });
    await report.print(withBars(rows, measureOf(rows), Math.floor(width * BAR_SHARE_OF_WIDTH)));
  }

  async #printSparklines({ periods, series }: Trend, width: number): Promise<void> {
    const measure = measureOf(this.#rows);
    const name = this.keys.filter((key) => !isTimeKey(key)).join(" · ");
    const span = `${periods[0]} to ${periods.at(-1)}`;
    const peakName = measure === "records" ? "peak" : "peak_per_million";
    await using report = this.context.report<string>({
      [name]: "text",
      records: "int64",
      [peakName]: "double",
      [span]: "json",
    });
    await report.print(series.map(({ label, records, rows }) => {
      const values = periods.map((period) => (rows.get(period)?.[measure] ?? undefined) as number | undefined);
      const peak = values.reduce<number>((peak, value = 0) => Math.max(peak, value), 0);
      return {
        [name]: label,
        records,
        [peakName]: peak,
        [span]: sparkline(values, Math.max(10, width - ROOM_BESIDE_SPARKS)),
      };
    }));
    log.info`each line has its own scale, with _ for 0 and a gap for what is not held; -o table prints the numbers`;
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const { keys, chart, context: { stdout: { width } } } = this;
    await this.#printer?.[Symbol.asyncDispose]();
    if (this.#allRows === 0) return;
    if (!this.#printer) {
      const trend = keys.every(isTimeKey) ? undefined : trendOf(this.#rows, keys);
      await (trend && trend.series.length <= MAX_SPARKLINES
        ? this.#printSparklines(trend, width!)
        : this.#printBars(width!));
    }
    if (chart !== undefined) await writeChart(chart, this.#rows, this.#allRows, keys);
  }
}
