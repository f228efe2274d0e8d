// What each kind of sink makes of one task's rows, in the worker.

import { render } from "../../formats/text/render.ts";
import { type Table, toBatch } from "../../records/batch.ts";
import { takeCensus } from "../../records/census.ts";
import { rowRange } from "../../records/column-source.ts";
import { keysOfColumn } from "../../records/id-set.ts";
import { THREAD_FIELD } from "../../records/schema.ts";
import { heapBytes } from "../../runtime/kernel.ts";
import { dealRows } from "../index/partitions.ts";
import type { Collected, Sink } from "../plan.ts";
import type { KeptRecords } from "../select/selector.ts";

function project(kept: KeptRecords, fields: string[] = []): Table {
  return { rows: kept.rows, columns: fields.map((name) => kept.column(name)) };
}

function filledFieldsOf({ rows, columns }: Table): string[] {
  return columns.filter(({ valid }) => heapBytes(valid, rows).includes(1)).map(({ name }) => name);
}

function collectThreads(kept: KeptRecords): Collected {
  const keys = keysOfColumn(kept.original(THREAD_FIELD[kept.type]), kept.rows);
  const threads = new BigUint64Array(keys.buffer);
  if (!threads.includes(0n)) return { keys };
  const ids = new BigUint64Array(keysOfColumn(kept.original("id"), kept.rows).buffer);
  const orphans = ids.filter((_, row) => threads[row] === 0n);
  return { keys, orphanKeys: new Uint32Array(orphans.buffer) };
}

export function collect(sink: Sink, kept: KeptRecords): Collected {
  const { rows } = kept;
  if (rows === 0) return {};
  switch (sink.kind) {
    case "rows": {
      const table = project(kept, sink.fields);
      return { batch: toBatch(table), filledFields: filledFieldsOf(table) };
    }
    case "text": {
      const table = project(kept, sink.fields);
      return { filledFields: filledFieldsOf(table), text: render(sink.layout, table) };
    }
    case "partitions":
      return { dealt: dealRows(project(kept, sink.fields), sink) };
    case "count":
      return {};
    case "ids":
      return { keys: keysOfColumn(kept.original("id"), rows), positions: kept.chosen?.slice() ?? rowRange(0, rows) };
    case "threads":
      return collectThreads(kept);
    case "census":
      return { census: takeCensus(kept.column("subreddit"), kept.column("created_utc"), rows) };
    case "redactions":
      project(kept, sink.fields);
      return { isRedacted: kept.isRewritten };
  }
}
