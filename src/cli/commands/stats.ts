import { NoDataError } from "../../runtime/errors.ts";
import { StoreIndex } from "../../store/index-db.ts";
import { type Grouping, totalsBy } from "../../store/stats.ts";
import type { Context } from "../context.ts";

export async function run(context: Context, { by }: { by: Grouping }): Promise<void> {
  await using report = context.report({
    [by]: "text",
    type: "text",
    shards: "int64",
    records: "int64",
    bytes: "int64",
  });
  using index = await StoreIndex.open(context.settings.directories);
  if (await report.print(totalsBy(index, by)) === 0) {
    throw new NoDataError("the store is empty; fill it with arctic process, pull --process, sub or user");
  }
}
