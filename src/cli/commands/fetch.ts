// `sub` and `user`.

import pMap from "p-map";
import { fetchEntity } from "../../jobs/fetch/fetch-entity.ts";
import { parsePeriod } from "../../records/dates.ts";
import type { EntityKind } from "../../records/names.ts";
import type { RecordType } from "../../records/schema.ts";
import { ArcticShift, POLITE_GAP_MS } from "../../sources/arctic-shift/client.ts";
import { StoreIndex } from "../../store/index-db.ts";
import { unitLabel } from "../../store/layout.ts";
import type { Context } from "../context.ts";
import { startConversions } from "../conversions.ts";
import { startDownloads } from "../downloads.ts";
import { nameList } from "../lists.ts";
import { Targets } from "../targets.ts";

export interface FetchArguments {
  kind: EntityKind;
  names: string[];
  types: RecordType[];
  after?: string;
  before?: string;
  imports: boolean;
  /** Missing when no torrent is to be used. */
  stallMs?: number;
}

export async function run(
  context: Context,
  { kind, names, types, after, before, imports, stallMs }: FetchArguments,
): Promise<number> {
  const { directories, services, userAgent, timeoutMs, workers } = context.settings;
  const period = parsePeriod(after, before);
  const entities = (await nameList(names, "NAME", kind)).map((name) => ({ kind, name }));
  await using report = context.report({
    name: "text",
    type: "text",
    source: "text",
    fetched: "int64",
    shards: "int64",
    records: "int64",
    bytes: "int64",
    path: "text",
  });
  using conversions = startConversions(context);
  await using downloads = stallMs === undefined ? undefined : await startDownloads(context, { stallMs });
  // Parallel requests have been seen to fail together, so there is one at a time unless the user asks.
  const concurrency = workers || 1;
  const api = new ArcticShift({ url: services.apiUrl, userAgent, timeoutMs, gapMs: POLITE_GAP_MS / concurrency });
  const fetching = { directories, conversions, api, downloads, period, imports };

  const targets = new Targets();
  await pMap(
    entities.flatMap((entity) => types.map((type) => ({ entity, type }))),
    ({ entity, type }) =>
      targets.attempt(
        unitLabel({ ...entity, type }),
        () => fetchEntity(fetching, entity, type, (result) => report.print([{ name: entity.name, type, ...result }])),
      ),
    { concurrency },
  );
  if (imports) await StoreIndex.refresh(directories);
  return targets.exitCode;
}
