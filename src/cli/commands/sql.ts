import { measureBudget } from "../../engine/budget.ts";
import { duckDbLoader } from "../../jobs/duckdb-registry.ts";
import { planLayout } from "../../formats/text/layout.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import type { Context } from "../context.ts";
import { Printer } from "../printer.ts";

export async function run({ settings, stdout }: Context, { query }: { query: string }): Promise<void> {
  const { directories, workers, output } = settings;
  const { queryStore } = await duckDbLoader("sql")();
  if (!query.trim()) throw new UsageError("sql: the query is empty");
  using result = await queryStore(directories, measureBudget(workers).duckdbMemoryMb, query);
  const valid = result.columns.map(({ name }) => name);
  const url = valid.includes("permalink") ? "permalink" : undefined;
  if (output.format === "url" && !url) throw new UsageError("--output url needs a column named permalink");
  await using printer = new Printer(planLayout(output, { valid, url }), output, stdout);
  for await (const batch of result.batches) {
    await printer.printBatch(batch);
    if (!printer.wantsMore) break;
  }
  if (printer.rows === 0) throw new NoDataError("the query gave no rows");
}
