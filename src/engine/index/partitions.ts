// A worker's two parts in ordering a unit by subreddit: dealing rows into partitions, and sorting one partition.

import { allocateCells, gatherCells } from "../../formats/parquet/cells.ts";
import {
  type Batch,
  type Column,
  dictionaryOf,
  holdsText,
  readValues,
  type Table,
  toBatch,
} from "../../records/batch.ts";
import { UNKNOWN } from "../../records/census.ts";
import type { Rows } from "../../records/column-source.ts";
import type { Field } from "../../records/schema.ts";
import {
  allocateZeroed,
  copyIn,
  copyOut,
  heapBytes,
  heapWords,
  kernel,
  loadFile,
  withScratch,
} from "../../runtime/kernel.ts";

/** The partitions are ranges of subreddits, in lower case. */
export interface Dealing {
  /** The first name of each. */
  firstNames: string[];
  /** Rows go only to the partitions from this one up to, but not including, that one. */
  range: [from: number, to: number];
}

/** The arrays run in step with the partitions of the range. */
export interface Dealt {
  bytes: Uint8Array<ArrayBuffer>;
  starts: Uint32Array<ArrayBuffer>;
  ends: Uint32Array<ArrayBuffer>;
  rows: Uint32Array<ArrayBuffer>;
}

/** Batches of about this size pass into row groups with little copying. */
const BATCH_BYTES = 2 * 2 ** 20;

/** For each row, what `number` makes of its subreddit's name. It gets every name in lower case, and "" for none. */
function numberRows(subreddits: Column, rows: number, number: (names: string[]) => number[]): Uint32Array<ArrayBuffer> {
  const { values, size, codes: codesAt } = dictionaryOf(subreddits, rows)!;
  const numbers = number([...readValues(values, size), UNKNOWN].map((name) => String(name).toLowerCase()));
  const codes = heapWords(codesAt, rows);
  const isNamed = heapBytes(subreddits.valid, rows);
  const ofRows = new Uint32Array(rows);
  for (let row = 0, named = 0; row < rows; row++) ofRows[row] = numbers[isNamed[row] ? codes[named++] : size];
  return ofRows;
}

function lastNotAbove(sorted: string[], name: string): number {
  let low = 0;
  for (let high = sorted.length - 1; low < high;) {
    const middle = (low + high + 1) >> 1;
    if (sorted[middle] <= name) low = middle;
    else high = middle - 1;
  }
  return low;
}

export function dealRows({ rows, columns }: Table, { firstNames, range: [from, to] }: Dealing): Dealt {
  const partitions = to - from;
  const targetOf = (name: string): number => {
    const partition = lastNotAbove(firstNames, name);
    return partition >= from && partition < to ? partition - from : partitions;
  };
  const subreddits = columns.find(({ name }) => name === "subreddit")!;
  const targets = numberRows(subreddits, rows, (names) => names.map(targetOf));
  const counts = new Uint32Array(partitions + 1);
  for (const target of targets) counts[target]++;

  const described = copyIn(Uint32Array.from(columns.flatMap(({ valid, offsets, data }) => [valid, offsets, data])));
  const startsAt = kernel.allocate(partitions * 4);
  const endsAt = allocateZeroed(partitions * 4);
  const packed = kernel.packRows(described, columns.length, rows, copyIn(targets), partitions, startsAt, endsAt);
  const [starts, ends] = [startsAt, endsAt].map((address) => heapWords(address, partitions).slice());
  return { bytes: copyOut(packed, ends.at(-1)!), starts, ends, rows: counts };
}

/** The rows by their subreddit, and within it as they came. */
function orderBySubreddit(subreddits: Column, rows: number): Rows {
  const ranks = numberRows(subreddits, rows, (names) => {
    const sorted = [...new Set(names)].sort();
    return names.map((name) => lastNotAbove(sorted, name));
  });
  const places = new Uint32Array(rows + 2);
  for (const rank of ranks) places[rank + 1]++;
  for (let rank = 1; rank < places.length; rank++) places[rank] += places[rank - 1];
  const order = new Uint32Array(rows);
  for (let row = 0; row < rows; row++) order[places[ranks[row]]++] = row;
  return order;
}

export interface SortTask {
  path?: string;
  rows: number;
  fields: Field[];
}

export function sortPartition({ path, rows, fields }: SortTask): Batch[] {
  return withScratch(() => {
    const { at, end } = loadFile(path);
    const stored = fields.map((field) => ({ field, isText: holdsText(field.type), ...allocateCells(rows) }));
    const described = Uint32Array.from(stored.flatMap(({ valid, isText, cells }) => [valid, Number(isText), cells]));
    if (kernel.unpackRows(at, copyIn(described), fields.length, rows) !== end) throw new Error(`${path} is damaged`);
    const gather = (column: typeof stored[number], chosen?: Rows): Column => {
      const { name, type } = column.field;
      return { ...gatherCells(column, column.isText, rows, chosen), name, type };
    };
    const order = orderBySubreddit(gather(stored.find(({ field }) => field.name === "subreddit")!), rows);

    const batchRows = Math.ceil(rows * BATCH_BYTES / (end - at));
    const batches: Batch[] = [];
    for (let from = 0; from < rows; from += batchRows) {
      const chosen = order.subarray(from, from + batchRows);
      batches.push(
        withScratch(() => toBatch({ rows: chosen.length, columns: stored.map((each) => gather(each, chosen)) })),
      );
    }
    return batches;
  });
}
