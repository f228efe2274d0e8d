import { NoDataError } from "../../runtime/errors.ts";
import { StoreIndex } from "../../store/index-db.ts";
import { type Grouping, type Totals, totalsBy } from "../../store/stats.ts";
import { bar } from "../charts.ts";
import type { Context } from "../context.ts";

/** A column without a name, since it only pictures the records. */
const BAR = " ";

function withBars(rows: Totals[], cells: number): Totals[] {
  const most = rows.reduce((most, { records }) => Math.max(most, records), 0);
  return rows.map((row) => ({ ...row, [BAR]: bar(row.records, most, cells) }));
}

export async function run(context: Context, { by }: { by: Grouping }): Promise<void> {
  const { isGlance, settings: { directories, output } } = context;
  await using report = context.report<string>({
    [by]: "text",
    type: "text",
    shards: "int64",
    records: "int64",
    bytes: "int64",
    ...isGlance ? { [BAR]: "json" } : {},
  });
  using index = await StoreIndex.open(directories);
  const totals = totalsBy(index, by, output.limit);
  if (await report.print(isGlance ? withBars([...totals], Math.floor(context.stdout.width! / 8)) : totals) === 0) {
    throw new NoDataError("the store is empty; fill it with arctic process, pull --process, sub or user");
  }
}
