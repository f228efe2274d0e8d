import { totalsBy } from "../../jobs/totals.ts";
import { NoDataError } from "../../runtime/errors.ts";
import type { Grouping, GroupTotals } from "../../store/totals.ts";
import { bar } from "../charts.ts";
import type { Context } from "../context.ts";

/** A column without a name, since it only pictures the records. */
const BAR = " ";
const BAR_SHARE_OF_WIDTH = 1 / 8;

type Row = Partial<Record<string, string | number | null>>;

function withBars(rows: GroupTotals[], width: number): Row[] {
  const largest = rows.reduce((largest, { records }) => Math.max(largest, records), 0);
  return rows.map((row) => ({ ...row, [BAR]: bar(row.records, largest, Math.floor(width * BAR_SHARE_OF_WIDTH)) }));
}

export async function run(context: Context, { by }: { by: Grouping }): Promise<void> {
  const { isGlance, stdout, settings: { output: { limit, fields, template } } } = context;
  const print = async (totals: Iterable<GroupTotals>, hasIndex: boolean): Promise<number> => {
    await using report = context.report<string>({
      [by]: "text",
      type: "text",
      shards: "int64",
      records: "int64",
      bytes: "int64",
      ...hasIndex || fields.length || template ? { indexed: "int64" } : {},
      ...isGlance ? { [BAR]: "json" } : {},
    });
    return await report.print(isGlance ? withBars([...totals], stdout.width!) : totals as Iterable<Row>);
  };
  const rows = await totalsBy(context.workspace(), { grouping: by, limit }, print);
  if (rows === 0) throw new NoDataError("the store is empty; fill it with arctic process, pull --process, sub or user");
}
