// The job behind `sub` and `user`.

import pMap from "p-map";
import type { Interval } from "../../records/intervals.ts";
import type { Entity } from "../../records/names.ts";
import type { RecordType } from "../../records/schema.ts";
import { attempt, type OnOutcome } from "../../runtime/outcomes.ts";
import { ArcticShift, POLITE_GAP_MS } from "../../sources/arctic-shift/client.ts";
import { unitLabel } from "../../store/layout.ts";
import { startConversion } from "../conversion.ts";
import { startDownloads } from "../downloads.ts";
import { finishWriting } from "../finish-writing.ts";
import type { Workspace } from "../workspace.ts";
import { EntityFetcher, type Fetched, type Fetching } from "./fetch-entity.ts";

export interface FetchRequest {
  entities: Entity[];
  types: RecordType[];
  period?: Interval;
  extras: string[];
  imports: boolean;
  force: boolean;
  /** Requests at once. */
  concurrency: number;
  /** Missing when no torrent is to be used. */
  stallMs?: number;
}

/** `onFetched` gets what is held of each target, also of one that then fails. */
export async function fetchEntities(
  workspace: Workspace,
  { entities, types, period, extras, imports, force, concurrency, stallMs }: FetchRequest,
  onFetched: (fetched: Fetched) => Promise<void>,
  onOutcome: OnOutcome<void>,
): Promise<void> {
  const { services, userAgent, timeoutMs, signal } = workspace;
  using conversion = await startConversion(workspace, { convertsDumps: false });
  await using downloads = stallMs === undefined ? undefined : await startDownloads(workspace, stallMs);
  const api = new ArcticShift({
    url: services.apiUrl,
    userAgent,
    timeoutMs,
    signal,
    gapMs: POLITE_GAP_MS / concurrency,
  });
  const fetching: Fetching = { conversion, api, downloads, period, extras, imports, force, written: new Map() };

  const fetchOne = ({ entity, type }: { entity: Entity; type: RecordType }): Promise<void> => {
    const fetcher = new EntityFetcher(fetching, entity, type);
    return attempt({ signal, onOutcome }, unitLabel({ ...entity, type }), () => fetcher.run(onFetched));
  };
  await pMap(entities.flatMap((entity) => types.map((type) => ({ entity, type }))), fetchOne, { concurrency });
  await finishWriting(conversion, fetching.written);
}
