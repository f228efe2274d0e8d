// The statistics that arctic writes for one column of a row group.

import { Buffer } from "node:buffer";
import type { Statistics } from "hyparquet";
import { unconvertMinMax } from "hyparquet-writer/src/unconvert.js";
import { type Column, readValues, takeRows, type Value } from "../../records/batch.ts";
import { kernel } from "../../runtime/kernel.ts";
import { schemaElement } from "./schema-elements.ts";

/** Text bounds are cut to this, which is longer than any id or name. */
export const STATISTIC_BYTES = 48;

type Bound = NonNullable<Value>;

function findMinMax(column: Column, rows: number): [min: Bound, max: Bound] {
  if (column.type === "double") {
    const values = readValues(column, rows).filter((value) => typeof value === "number");
    return [values.reduce((a, b) => Math.min(a, b)), values.reduce((a, b) => Math.max(a, b))];
  }
  const foundRows = kernel.allocate(2 * 4);
  kernel.findMinMax(column.valid, column.offsets, column.data, rows, foundRows);
  return readValues(takeRows(column, foundRows, 2), 2) as [Bound, Bound];
}

function isWrittenWhole(bound: Bound, column: Column, isMax: boolean): boolean {
  if (typeof bound !== "string") return true;
  const written = unconvertMinMax(bound, schemaElement(column), isMax, STATISTIC_BYTES);
  return written?.length === Buffer.byteLength(bound);
}

/** For a column with at least one value. parquet-go cannot open a footer that has one exactness flag of the two. */
export function boundsOf(column: Column, rows: number): Statistics {
  const [min, max] = findMinMax(column, rows);
  return {
    min_value: min,
    max_value: max,
    is_min_value_exact: isWrittenWhole(min, column, false),
    is_max_value_exact: isWrittenWhole(max, column, true),
  };
}
