// What each kind of sink makes of one task's rows, in the worker.

import { render } from "../../formats/text/render.ts";
import { hasValues, type Table, toBatch } from "../../records/batch.ts";
import { takeCensus } from "../../records/census.ts";
import { rowRange } from "../../records/column-source.ts";
import { THREAD } from "../../records/derived-fields.ts";
import { keysOfColumn } from "../../records/id-set.ts";
import { kernel } from "../../runtime/kernel.ts";
import { TOTAL_TAG } from "../groups/group-table.ts";
import { dealBySubreddit } from "../index/partitions.ts";
import type { Collected, Sink } from "../plan.ts";
import { KeptRecords } from "../select/kept-records.ts";
import { collectContext, collectReplies } from "./context.ts";
import { collectGroups } from "./groups.ts";
import { collectKeyed, leadersOf } from "./keyed.ts";
import { project } from "./projection.ts";

function filledFieldsOf({ rows, columns }: Table): string[] {
  return columns.filter((column) => hasValues(column, rows)).map(({ name }) => name);
}

function collectThreads(kept: KeptRecords): Collected {
  const keys = keysOfColumn(kept.original(THREAD), kept.rows);
  const threads = new BigUint64Array(keys.buffer);
  if (!threads.includes(0n)) return { keys };
  const ids = new BigUint64Array(keysOfColumn(kept.original("id"), kept.rows).buffer);
  const orphans = ids.filter((_, row) => threads[row] === 0n);
  return { keys, orphanKeys: new Uint32Array(orphans.buffer) };
}

function collectKind(sink: Sink, kept: KeptRecords): Collected {
  const { rows } = kept;
  if (rows === 0) return {};
  switch (sink.kind) {
    case "rows": {
      const table = project(kept, sink);
      return { batch: toBatch(table), filledFields: filledFieldsOf(table) };
    }
    case "text": {
      const table = project(kept, sink);
      const text = render(sink.layout, table);
      return { text, filledFields: filledFieldsOf(table), guardedCells: kernel.takeGuardedCells() };
    }
    case "partitions":
      return { dealt: dealBySubreddit(project(kept, sink), sink) };
    case "keyed":
      return collectKeyed(kept, sink);
    case "leaders":
      return { leaders: leadersOf(kept, sink).values };
    case "groups":
      return collectGroups(kept, sink);
    case "replies":
      return { replies: collectReplies(kept, sink) };
    case "context":
      return { dealt: collectContext(kept, sink.join, sink.projected) };
    case "count":
      return {};
    case "ids":
      return { keys: keysOfColumn(kept.original("id"), rows), positions: kept.chosen?.slice() ?? rowRange(0, rows) };
    case "threads":
      return collectThreads(kept);
    case "census":
      return { census: takeCensus(kept.column("subreddit"), kept.column("created_utc"), rows) };
    case "redactions":
      project(kept, sink);
      return { isRedacted: kept.isRewritten };
  }
}

export function collect(sink: Sink, kept: KeptRecords): Collected {
  const collected = collectKind(sink, kept);
  if (!sink.totalsBy || kept.beforeText.rows === 0) return collected;
  return { ...collected, totals: collectGroups(kept.beforeText, { keys: sink.totalsBy, tag: TOTAL_TAG }).groups };
}
