// The statistics that arctic writes for one column of a row group.

import { Buffer } from "node:buffer";
import type { Statistics } from "hyparquet";
import { unconvertMinMax } from "hyparquet-writer/src/unconvert.js";
import { type Bound, type Column, minMaxOf } from "../../records/batch.ts";
import { schemaElement } from "./schema-elements.ts";

/** Text bounds are cut to this, which is longer than any id or name. */
export const STATISTIC_BYTES = 48;

function isWrittenWhole(bound: Bound, column: Column, isMax: boolean): boolean {
  if (typeof bound !== "string") return true;
  const written = unconvertMinMax(bound, schemaElement(column), isMax, STATISTIC_BYTES);
  return written?.length === Buffer.byteLength(bound);
}

/** For a column with at least one value. parquet-go cannot open a footer that has one exactness flag of the two. */
export function boundsOf(column: Column, rows: number): Statistics {
  const [min, max] = minMaxOf(column, rows);
  return {
    min_value: min,
    max_value: max,
    is_min_value_exact: isWrittenWhole(min, column, false),
    is_max_value_exact: isWrittenWhole(max, column, true),
  };
}
