// What a row group's statistics say of its values once they are converted. A bound is left out wherever conversion
// could change its unit or the order of the values, since a wrong one would drop rows without a word.

import type { Statistics } from "hyparquet";
import { convertValue } from "../../records/convert-value.ts";
import { ORDINARY_SECONDS } from "../../records/exported-times.ts";
import { fieldNamed } from "../../records/schema.ts";
import type { Chunk } from "./chunks.ts";

export interface GroupStatistics {
  /** In epoch seconds. */
  time?: [min: number, max: number];
  /** True unless known otherwise. */
  timeHasNulls: boolean;
  score?: [min: number, max: number];
  /** Text is ordered by its bytes, so capitals come first. */
  id?: [min: string, max: string];
  subreddit?: [min: string, max: string];
}

/** A column that is not nested. */
export interface ColumnStatistics {
  chunk: Chunk;
  statistics?: Statistics;
}

const NUMBER_KINDS = ["integer", "unsigned", "float"];
/** Text or a float can mean "no time" without being null. */
const KINDS_WITH_ONE_NULL = ["integer", "unsigned", "timestamp", "date"];
/** Only in ASCII do JavaScript and Parquet agree on the order. */
const PRINTABLE_ASCII = /^[ -~]*$/;
/** The starts of the values that are respelled: `t1_abc` loses its prefix, and so do `r/pics` and `/r/pics`. */
const ID_PREFIXES = Array.from({ length: 10 }, (_, digit) => `t${digit}_`);
const NAME_PREFIXES = ["/", "r/", "u/"];

function numberBounds(column?: ColumnStatistics): [min: number, max: number] | undefined {
  if (!column || !NUMBER_KINDS.includes(column.chunk.type.kind)) return undefined;
  const bounds = [column.statistics?.min_value, column.statistics?.max_value];
  if (!bounds.every((bound) => typeof bound === "number" || typeof bound === "bigint")) return undefined;
  const [min, max] = bounds.map(Number);
  return Number.isFinite(min) && Number.isFinite(max) && min <= max ? [min, max] : undefined;
}

function scoreBounds(column?: ColumnStatistics): GroupStatistics["score"] {
  const bounds = numberBounds(column);
  return bounds && [Math.trunc(bounds[0]), Math.trunc(bounds[1])];
}

/** The size of an epoch number tells its unit. Between two of one unit, every number has that unit. */
function epochBounds(column: ColumnStatistics): GroupStatistics["time"] {
  const [storedMin, storedMax] = numberBounds(column) ?? [];
  if (storedMin === undefined || storedMax === undefined || storedMin < ORDINARY_SECONDS[0]) return undefined;
  const { min_value, max_value } = column.statistics!;
  const [min, max] = [min_value!, max_value!].map((bound) => convertValue(bound, fieldNamed("created_utc")));
  if (typeof min !== "number" || typeof max !== "number") return undefined;
  const isOneUnit = Math.round(Math.log10(storedMin / min)) === Math.round(Math.log10(storedMax / max));
  return isOneUnit ? [min, max] : undefined;
}

function timeBounds(column?: ColumnStatistics): GroupStatistics["time"] {
  if (!column) return undefined;
  const { min_value: min, max_value: max } = column.statistics ?? {};
  if (!(min instanceof Date && max instanceof Date)) return epochBounds(column);
  // No record is from before 1970, so such a bound is not trusted.
  const isSound = min.getTime() > 0 && min <= max;
  return isSound ? [Math.floor(min.getTime() / 1000), Math.floor(max.getTime() / 1000)] : undefined;
}

function mayHaveNulls(column?: ColumnStatistics): boolean {
  if (!column || !KINDS_WITH_ONE_NULL.includes(column.chunk.type.kind)) return true;
  return column.chunk.maxDefinitionLevel > 0 && column.statistics?.null_count !== 0n;
}

function textBounds(column: ColumnStatistics | undefined, respelled: string[]): [min: string, max: string] | undefined {
  if (column?.chunk.type.kind !== "text") return undefined;
  const { min_value: min, max_value: max } = column.statistics ?? {};
  if (typeof min !== "string" || typeof max !== "string") return undefined;
  if (!PRINTABLE_ASCII.test(min + max) || min > max) return undefined;
  const mayHold = (prefix: string): boolean => max >= prefix && (min < prefix || min.startsWith(prefix));
  return respelled.some(mayHold) ? undefined : [min, max];
}

/** `columns` has arctic's names. */
export function groupStatistics(columns: Map<string, ColumnStatistics | undefined>): GroupStatistics {
  const time = columns.get(columns.has("created_utc") ? "created_utc" : "created_at");
  return {
    time: timeBounds(time),
    timeHasNulls: mayHaveNulls(time),
    score: scoreBounds(columns.get("score")),
    id: textBounds(columns.get("id"), ID_PREFIXES),
    subreddit: textBounds(columns.get("subreddit"), NAME_PREFIXES),
  };
}
