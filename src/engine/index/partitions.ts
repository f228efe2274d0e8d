// A worker's two parts in ordering a unit by subreddit: dealing rows into partitions, and sorting one partition.

import { type Batch, type Column, columnNamed, dictionaryOf, readValues, type Table } from "../../records/batch.ts";
import { UNKNOWN } from "../../records/census.ts";
import type { Rows } from "../../records/column-source.ts";
import { dealRows, type Packed, type Partitioned, UnpackedRows } from "../../records/packed-rows.ts";
import type { Field } from "../../records/schema.ts";
import { heapBytes, heapWords, withScratch } from "../../runtime/kernel.ts";
import { lastNotAbove } from "../../runtime/sorted.ts";

/** The partitions are ranges of subreddits, in lower case. */
export interface Dealing {
  /** The first name of each. */
  firstNames: string[];
  /** Rows go only to the partitions from this one up to, but not including, that one. */
  range: [from: number, to: number];
}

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

export function dealBySubreddit(table: Table, { firstNames, range: [from, to] }: Dealing): Partitioned {
  const targetOf = (name: string): number => {
    const partition = lastNotAbove(firstNames, name);
    return partition >= from && partition < to ? partition - from : to - from;
  };
  const targets = numberRows(columnNamed(table, "subreddit")!, table.rows, (names) => names.map(targetOf));
  return dealRows(table, to - from, targets);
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

export function sortBySubreddit({ packed, fields }: { packed: Packed; fields: Field[] }): Batch[] {
  return withScratch(() => {
    const unpacked = new UnpackedRows(packed, fields);
    return unpacked.batches(orderBySubreddit(unpacked.column("subreddit"), unpacked.rows));
  });
}
