import { type CatalogChange, refreshCatalog } from "../../jobs/catalog.ts";
import { log } from "../../runtime/log.ts";
import type { Context } from "../context.ts";

export const CHANGE_FIELDS = { month: "text", info_hash: "text", state: "text" } as const;

export function changeRow(
  { months, infoHash, state }: CatalogChange,
): Partial<Record<keyof typeof CHANGE_FIELDS, string>> {
  return { month: months, info_hash: infoHash, state };
}

export async function run(context: Context, { dryRun }: { dryRun: boolean }): Promise<void> {
  await using report = context.report(CHANGE_FIELDS);
  const changes = await refreshCatalog(context.workspace(), { saves: !dryRun });
  if (changes.length === 0) log.info`the catalog is up to date`;
  else if (dryRun) log.info`that was a dry run, and the catalog is unchanged`;
  await report.print(changes.map(changeRow));
}
