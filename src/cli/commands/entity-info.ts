// `sub info` and `user info`.

import { type EntityKind, parseEntity } from "../../records/names.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { entityTotals } from "../../store/entity-totals.ts";
import { timeline } from "../charts.ts";
import type { Context } from "../context.ts";

export async function run(context: Context, { kind, name }: { kind: EntityKind; name: string }): Promise<void> {
  const entity = parseEntity(name, kind);
  if (entity?.kind !== kind) throw new UsageError(`NAME: "${name}" is not a ${kind}'s name`);
  const report = context.report({
    name: "text",
    type: "text",
    shards: "int64",
    records: "int64",
    bytes: "int64",
    first: "timestamp",
    last: "timestamp",
  });
  const totals = await entityTotals(context.settings.directories, entity);
  if (totals.length === 0) {
    throw new NoDataError(`nothing of that is held; try: arctic ${kind === "user" ? "user" : "sub"} ${entity.name}`);
  }
  const milliseconds = (seconds: number | null): number | null => seconds === null ? null : seconds * 1000;
  await report.print(
    totals.map(({ months: _, first, last, ...counts }) => ({
      name: entity.name,
      ...counts,
      first: milliseconds(first),
      last: milliseconds(last),
    })),
  );
  await report[Symbol.asyncDispose]();
  const { isGlance, stdout } = context;
  const lines = totals.map(({ type, months }) =>
    timeline(type.padEnd("submissions".length), months, stdout.width ?? 0)
  );
  if (isGlance) await stdout.write(new TextEncoder().encode(`\n${lines.join("")}`));
}
