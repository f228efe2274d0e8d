// `sub` and `user`.

import { fetchEntities } from "../../jobs/fetch/fetch.ts";
import type { Fetched } from "../../jobs/fetch/fetch-entity.ts";
import { parsePeriod } from "../../records/dates.ts";
import type { EntityKind } from "../../records/names.ts";
import type { RecordType } from "../../records/schema.ts";
import type { Context } from "../context.ts";
import { nameList } from "../lists.ts";
import { Targets } from "../targets.ts";

export interface FetchArguments {
  kind: EntityKind;
  names: string[];
  types: RecordType[];
  after?: string;
  before?: string;
  extras: string[];
  imports: boolean;
  force: boolean;
  /** Missing when no torrent is to be used. */
  stallMs?: number;
}

const FIELDS = {
  name: "text",
  type: "text",
  source: "text",
  fetched: "int64",
  shards: "int64",
  records: "int64",
  bytes: "int64",
  path: "text",
} as const;

export async function run(context: Context, { kind, names, after, before, ...rest }: FetchArguments): Promise<number> {
  const period = parsePeriod(after, before);
  const entities = nameList(names, "NAME", kind).map((name) => ({ kind, name }));
  // Parallel requests have been seen to fail together, so there is one at a time unless the user asks.
  const concurrency = context.settings.limits.workers || 1;
  await using report = context.report(FIELDS);
  const print = async (fetched: Fetched): Promise<void> => {
    await report.print([fetched]);
  };
  const targets = new Targets<void>();
  await fetchEntities(context.workspace(), { ...rest, entities, period, concurrency }, print, targets.onOutcome);
  return targets.exitCode;
}
