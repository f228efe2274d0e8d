import { listMonths } from "../../jobs/catalog.ts";
import type { Context } from "../context.ts";
import { Targets } from "../targets.ts";

const FIELDS = { month: "text", in_bundle: "boolean", comments_bytes: "int64", submissions_bytes: "int64" } as const;

export async function run(context: Context, { sizes }: { sizes: boolean }): Promise<number> {
  await using report = context.report(FIELDS);
  const { limit } = context.settings.output;
  const { months, failures } = await listMonths(context.workspace(), { withSizes: sizes, limit });
  await report.print(months.map(({ month, isInBundle, bytes: [comments, submissions] }) => ({
    month,
    in_bundle: isInBundle,
    comments_bytes: comments,
    submissions_bytes: submissions,
  })));

  const targets = new Targets<void>();
  const hasAnySize = months.some(({ bytes }) => bytes.some(Boolean));
  if (failures.size === 0 || hasAnySize) await targets.onOutcome({ label: "catalog", result: undefined });
  for (const [infoHash, error] of failures) await targets.onOutcome({ label: `torrent ${infoHash}`, error });
  return targets.exitCode;
}
