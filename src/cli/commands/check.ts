import { safeText } from "../../formats/text/safe-text.ts";
import { check, type CheckRequest } from "../../jobs/check.ts";
import { log } from "../../runtime/log.ts";
import type { Context } from "../context.ts";
import { EXIT } from "../exit-codes.ts";

export async function run(context: Context, request: CheckRequest): Promise<number> {
  await using report = context.report({ subject: "text", problem: "text", remedy: "text" });
  let problems = 0;
  for await (const { subject, problem, remedy } of check(context.workspace(), request)) {
    problems++;
    // A table would cut the remedy, which is there to be copied.
    if (context.isGlance) await context.print(safeText(`${subject}: ${problem}\n  remedy: ${remedy}\n`));
    else await report.print([{ subject, problem, remedy }]);
  }
  if (problems === 0) log.info`no problems`;
  return problems ? EXIT.failed : EXIT.done;
}
