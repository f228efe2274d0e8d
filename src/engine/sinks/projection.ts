import { fieldNames, type RecordType } from "../../records/schema.ts";
import type { Sink } from "../plan.ts";

/** Fields that are made on the way, whatever the source holds. */
export const DERIVED_FIELDS = ["type", "text", "permalink"];

/** The sink as it applies to a source that has the `held` fields. What the source cannot give is left out. */
export function projectedOn(sink: Sink, type: RecordType, held: string[]): Sink {
  if (sink.kind !== "rows" && sink.kind !== "text" && sink.kind !== "partitions" && sink.kind !== "redactions") {
    return sink;
  }
  const available = new Set([...held, ...fieldNames(type), ...DERIVED_FIELDS]);
  return { ...sink, fields: sink.fields?.filter((name) => available.has(name)) ?? held };
}
