// Which columns a sink reads.

import { asHelper } from "../../records/batch-records.ts";
import type { Table } from "../../records/batch.ts";
import { DERIVED_FIELDS, TERM_PLACES, THREAD } from "../../records/derived-fields.ts";
import { COMPUTED_FIELDS, fieldNames, outerFieldOf, type RecordType } from "../../records/schema.ts";
import type { Projection, Sink } from "../plan.ts";
import { KeptRecords } from "../select/kept-records.ts";

const PROJECTING = ["rows", "text", "partitions", "keyed", "replies", "redactions"] as const;

export function isProjecting(sink: Sink): sink is Extract<Sink, { kind: typeof PROJECTING[number] }> {
  return (PROJECTING as readonly string[]).includes(sink.kind);
}

/** The sink as it applies to a source that has the `held` fields. What the source cannot give is left out. */
export function projectedOn(sink: Sink, type: RecordType, held: string[]): Sink {
  if (!isProjecting(sink)) return sink;
  const available = new Set([...held, ...fieldNames(type), ...DERIVED_FIELDS, ...COMPUTED_FIELDS]);
  const isAvailable = (name: string): boolean => available.has(name) || available.has(outerFieldOf(name) ?? name);
  return { ...sink, fields: sink.fields?.filter(isAvailable) ?? held };
}

/** What the sink reads and does not put out. */
function fieldsUsedBy(sink: Sink): string[] {
  switch (sink.kind) {
    case "keyed":
      return [...sink.groups, ...sink.sort.map(({ field }) => field), "type", "id"];
    case "leaders":
      return [sink.key.field];
    case "groups":
      return [...sink.keys, ...sink.distinct === undefined ? [] : [sink.distinct], ...sink.byTerm ? [TERM_PLACES] : []];
    case "replies":
      return ["link_id", "parent_id"];
    case "threads":
      return [THREAD, "id"];
    default:
      return [];
  }
}

/** What batches must have, for the sink to be applied to them later, and for the `further` fields to be read. */
export function projectionFor(sink: Sink, further: string[] = []): Projection & { helpers: string[] } {
  const { fields, helpers = [] } = isProjecting(sink) ? sink : { fields: [] };
  return { fields, helpers: [...new Set([...helpers, ...fieldsUsedBy(sink), ...further])] };
}

/** All that the sink reads of a source that has the `held` fields. */
export function fieldsReadBy(sink: Sink, held: string[]): string[] {
  const { fields = held, helpers } = projectionFor(sink, sink.totalsBy);
  return [...fields, ...helpers];
}

export function columnNamesOf({ fields = [], helpers = [] }: Projection): string[] {
  return [...fields, ...helpers.map(asHelper)];
}

export function project(kept: KeptRecords, projection: Projection): Table {
  return { rows: kept.rows, columns: columnNamesOf(projection).map((name) => kept.column(name)) };
}
