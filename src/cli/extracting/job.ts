import type { Conversions } from "../../jobs/import/import-dump.ts";
import { wholeRecords } from "../../engine/sinks/write-folder.ts";
import { type Input } from "../../jobs/extract/inputs.ts";
import { type RecordType } from "../../records/schema.ts";
import type { Context } from "../context.ts";
import { runMonthJobs } from "../month-jobs.ts";
import { type Offer } from "../record-output.ts";
import { Targets } from "../targets.ts";

export interface Job {
  context: Context;
  conversions: Conversions;
  targets: Targets;
  inputs: Input[];
}

export const offerOf = ({ settings }: Conversions, type: RecordType): Offer => ({
  type,
  fields: wholeRecords(type, settings.extras).fields,
});

export function eachInput(
  { conversions, targets }: Job,
  inputs: Input[],
  work: (input: Input) => Promise<void>,
): Promise<void> {
  return runMonthJobs(
    inputs,
    conversions.pool.budget,
    (input, run) => targets.attempt(input.label, () => run(() => work(input))),
  );
}
