import type { MonthChoice } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { divideMonths } from "../../sources/catalog/slices.ts";
import type { Context } from "../context.ts";
import { type Destination, Report } from "../printer.ts";
import { closedRange } from "../slicing.ts";

export interface PlanArguments extends MonthChoice {
  types: RecordType[];
  slices: number;
}

const FIELDS = { slice: "text", month_count: "int64", estimated_records: "int64", months: "text" } as const;
const NEWLINE = 10;

/** A step's output in GitHub Actions is one line. */
function onOneLine(destination: Destination): Destination {
  return {
    ...destination,
    write: (bytes) => destination.write(bytes.filter((byte, at) => byte !== NEWLINE || at === bytes.length - 1)),
  };
}

export async function run({ settings: { output }, stdout }: Context, args: PlanArguments): Promise<void> {
  const shares = divideMonths(closedRange(args, "--slices"), args.types, args.slices);
  await using report = new Report(FIELDS, output, output.format === "json" ? onOneLine(stdout) : stdout);
  await report.print(shares.map(({ months, records }, index) => ({
    slice: `${index + 1}/${shares.length}`,
    month_count: months.length,
    estimated_records: records,
    months: months.join(","),
  })));
}
