// `sub info` and `user info`.

import { entityTotals } from "../../jobs/totals.ts";
import { type EntityKind, parseEntity } from "../../records/names.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { timeline } from "../charts.ts";
import type { Context } from "../context.ts";

const FIELDS = {
  name: "text",
  type: "text",
  shards: "int64",
  records: "int64",
  bytes: "int64",
  first: "timestamp",
  last: "timestamp",
} as const;

const milliseconds = (seconds: number | null): number | null => seconds === null ? null : seconds * 1000;

export async function run(context: Context, { kind, name }: { kind: EntityKind; name: string }): Promise<void> {
  const entity = parseEntity(name, kind);
  if (entity?.kind !== kind) throw new UsageError(`NAME: "${name}" is not a ${kind}'s name`);
  const report = context.report(FIELDS);
  const totals = await entityTotals(context.workspace(), entity);
  if (totals.length === 0) {
    throw new NoDataError(`nothing of that is held; try: arctic ${kind === "user" ? "user" : "sub"} ${entity.name}`);
  }
  await report.print(totals.map(({ type, shards, records, bytes, first, last }) => ({
    name: entity.name,
    type,
    shards,
    records,
    bytes,
    first: milliseconds(first),
    last: milliseconds(last),
  })));
  // The table ends before the timelines begin.
  await report[Symbol.asyncDispose]();
  if (!context.isGlance) return;
  const lines = totals.map(({ type, months }) =>
    timeline(type.padEnd("submissions".length), months, context.stdout.width!)
  );
  await context.print(`\n${lines.join("")}`);
}
