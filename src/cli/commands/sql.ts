import { planLayout } from "../../formats/text/layout.ts";
import type { SqlResult } from "../../jobs/duckdb-registry.ts";
import { runSql } from "../../jobs/sql.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import type { Context } from "../context.ts";
import { Printer } from "../printer.ts";
import { resolveScope } from "../scope.ts";

/** Returns how many rows it printed. */
async function print({ settings: { output }, stdout }: Context, { columns, batches }: SqlResult): Promise<number> {
  const valid = columns.map(({ name }) => name);
  const url = valid.includes("permalink") ? "permalink" : undefined;
  if (output.format === "url" && !url) throw new UsageError("--output url needs a column named permalink");
  await using printer = new Printer(planLayout(output, { valid, url }), output, stdout);
  for await (const batch of batches) {
    await printer.printBatch(batch);
    if (!printer.wantsMore) break;
  }
  return printer.rows;
}

export async function run(context: Context, { query, scope: text }: { query: string; scope?: string }): Promise<void> {
  if (!query.trim()) throw new UsageError("sql: the query is empty");
  const { scope, selection } = await resolveScope(text, false, {});
  const rows = await runSql(context.workspace(), { sql: query, scope, selection }, (result) => print(context, result));
  if (rows === 0) throw new NoDataError("the query gave no rows");
}
