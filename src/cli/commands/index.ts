import { type IndexedUnit, type IndexScope, indexUnits } from "../../jobs/index-units.ts";
import { parseDumpName } from "../../records/dump-names.ts";
import { looksLikeMonths } from "../../records/months.ts";
import { parseEntity } from "../../records/names.ts";
import type { RecordType } from "../../records/schema.ts";
import { NoDataError } from "../../runtime/errors.ts";
import { statIfExists } from "../../runtime/files.ts";
import { totalBytes } from "../../store/manifest.ts";
import { Context } from "../context.ts";
import { isMarkedAsName, monthsOfScope } from "../scope.ts";
import { absolutePath } from "../settings.ts";
import { Targets } from "../targets.ts";

export interface IndexArguments {
  scopes: string[];
  types: RecordType[];
}

const FIELDS = { name: "text", type: "text", records: "int64", bytes: "int64", index_bytes: "int64" } as const;

function parseScope(text: string): IndexScope {
  if (looksLikeMonths(text)) return { kind: "store", months: monthsOfScope(text) };
  const entity = parseEntity(text, "subreddit");
  if (isMarkedAsName(text)) return { kind: "store", name: { text, entity } };
  if (statIfExists(absolutePath(text))?.isDirectory) return { kind: "folder", path: absolutePath(text) };
  return { kind: "store", name: { text: parseDumpName(text).stem, entity } };
}

export async function run(context: Context, { scopes: texts, types }: IndexArguments): Promise<number> {
  const scopes: IndexScope[] = texts.length ? texts.map(parseScope) : [{ kind: "store" }];
  const report = context.report(FIELDS);
  const targets = new Targets<IndexedUnit>(({ name, manifest }) => {
    const { type, records, index } = manifest;
    return report.print([{ name, type, records, bytes: totalBytes(manifest), index_bytes: index?.bytes ?? 0 }]);
  });
  const empty = await report.closeAfter(indexUnits(context.workspace(), { scopes, types }, targets.onOutcome));
  for (const scope of empty) {
    const label = texts[scopes.indexOf(scope)] ?? "the store";
    const remedy = texts.length ? "arctic index alone takes every unit" : "fill it with arctic process";
    await targets.onOutcome({ label, error: new NoDataError(`no unit of that is held; ${remedy}`) });
  }
  return targets.exitCode;
}
