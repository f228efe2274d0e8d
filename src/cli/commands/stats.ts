import type { CountRow } from "../../formats/chart/series.ts";
import { totalsBy } from "../../jobs/totals.ts";
import { NoDataError } from "../../runtime/errors.ts";
import type { Grouping, GroupTotals } from "../../store/totals.ts";
import { BAR, withBars } from "../charts.ts";
import type { Context } from "../context.ts";

const BAR_SHARE_OF_WIDTH = 1 / 8;

export async function run(context: Context, { by }: { by: Grouping }): Promise<void> {
  const { isGlance, stdout, settings: { output: { limit, fields, template } } } = context;
  const print = async (totals: Iterable<GroupTotals>, hasIndex: boolean): Promise<number> => {
    const rows = totals as Iterable<CountRow>;
    await using report = context.report<string>({
      [by]: "text",
      type: "text",
      shards: "int64",
      records: "int64",
      bytes: "int64",
      ...hasIndex || fields.length || template ? { indexed: "int64" } : {},
      ...isGlance ? { [BAR]: "json" } : {},
    });
    return await report.print(
      isGlance ? withBars([...rows], "records", Math.floor(stdout.width! * BAR_SHARE_OF_WIDTH)) : rows,
    );
  };
  const rows = await totalsBy(context.workspace(), { grouping: by, limit }, print);
  if (rows === 0) throw new NoDataError("the store is empty; fill it with arctic process, pull --process, sub or user");
}
