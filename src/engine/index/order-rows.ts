// A unit's rows by subreddit, and within it as they were, in bounded memory.
//
// The unit's counts divide the subreddits into ranges of about equal size. One pass deals the rows into those on disk,
// and each is then sorted in memory. Where the disk cannot take them all at once, there are several
// rounds, each with a pass of its own. The order is the same either way.

import { pMapIterable } from "p-map";
import type { Batch } from "../../records/batch.ts";
import { type SubredditCount, UNKNOWN } from "../../records/census.ts";
import type { Field } from "../../records/schema.ts";
import { log } from "../../runtime/log.ts";
import { MIB } from "../budget.ts";
import { Engine } from "../engine.ts";
import type { Plan, Sink } from "../plan.ts";
import { Spill } from "../spill.ts";
import { Tally } from "../tally.ts";

const MIN_PARTITION_BYTES = 8 * MIB;
const MAX_PARTITION_BYTES = 64 * MIB;
/** More than this many make the pieces that are appended to them small. */
const USUAL_PARTITIONS = 256;
/** Each holds a partition two or three times over. */
const MAX_SORTS_AHEAD = 4;

export interface Ordering {
  /** Its sink is left out. */
  plan: Omit<Plan, "sink">;
  fields: Field[];
  counts: Iterable<SubredditCount>;
  records: number;
  /** About what the rows take when they are not compressed. */
  rawBytes: number;
  rounds: number;
  /** Where the rows are set aside. */
  scratch: string;
  label: string;
  /** Gets the counts of the first pass. */
  tally: Tally;
}

interface Partition {
  firstName: string;
  /** It holds one large subreddit, which is in order as it comes and so can be cut anywhere. */
  isSole: boolean;
  /** As the unit's counts have them. */
  expectedRows: number;
  /** The parts of the spill that hold it, in order. */
  parts: number[];
}

function planPartitions(counts: Iterable<SubredditCount>, maxRows: number): Partition[] {
  const rowsByName = new Map<string, number>();
  for (const [name, rows] of counts) {
    rowsByName.set(name.toLowerCase(), rows + (rowsByName.get(name.toLowerCase()) ?? 0));
  }
  const partitions: Partition[] = [];
  const begin = (firstName: string, expectedRows: number, isSole = false): void => {
    partitions.push({ firstName, isSole, expectedRows, parts: [] });
  };
  begin(UNKNOWN, 0);
  for (const name of [...rowsByName.keys()].sort()) {
    const rows = rowsByName.get(name)!;
    const last = partitions.at(-1)!;
    if (rows > maxRows / 2) {
      begin(name, rows, true);
      begin(`${name}\0`, 0);
    } else if (last.expectedRows + rows > maxRows) begin(name, rows);
    else last.expectedRows += rows;
  }
  return partitions;
}

/** Ranges of partitions that together are all of them. */
function* divideIntoRounds(partitions: Partition[], maxRows: number): Generator<[from: number, to: number]> {
  let from = 0;
  let rows = 0;
  for (const [place, { expectedRows }] of partitions.entries()) {
    if (rows > 0 && rows + expectedRows > maxRows) {
      yield [from, place];
      from = place;
      rows = 0;
    }
    rows += expectedRows;
  }
  yield [from, partitions.length];
}

export async function* orderRows(engine: Engine, ordering: Ordering): AsyncGenerator<{ batch: Batch }> {
  const { plan, fields, counts, records, rawBytes, rounds, scratch, label, tally } = ordering;
  const partitionBytes = Math.min(MAX_PARTITION_BYTES, Math.max(MIN_PARTITION_BYTES, rawBytes / USUAL_PARTITIONS));
  const partitions = planPartitions(counts, records * partitionBytes / rawBytes);
  const firstNames = partitions.map(({ firstName }) => firstName);
  let parts = 0;
  const deal = async (spill: Spill, from: number, to: number): Promise<void> => {
    const partFor = (place: number): number => {
      const partition = partitions[from + place];
      const last = partition.parts.at(-1);
      if (last === undefined || partition.isSole && spill.bytesOf(last) >= partitionBytes / 2) {
        partition.parts.push(parts++);
      }
      return partition.parts.at(-1)!;
    };
    const sink: Sink = { kind: "partitions", firstNames, range: [from, to] };
    const results = engine.run({ ...plan, sink }, { label: `${label} (ordering)` });
    for await (const { dealt } of from === 0 ? tally.watch(results) : results) if (dealt) spill.addAll(dealt, partFor);
  };

  const ranges = [...divideIntoRounds(partitions, records / rounds)];
  log.debug`${label}: ordering ${partitions.length} partitions in ${ranges.length} rounds`;
  for (const [from, to] of ranges) {
    // The more it gathers before it writes, the fewer reads a partition takes.
    using spill = new Spill(scratch, 2 * partitionBytes);
    await deal(spill, from, to);
    const sort = (part: number): Promise<Batch[]> =>
      engine.pool.call("sortBySubreddit", { packed: spill.take([part]), fields });
    const inOrder = partitions.slice(from, to).flatMap(({ parts }) => parts);
    const concurrency = Math.min(engine.pool.size, MAX_SORTS_AHEAD);
    for await (const batches of pMapIterable(inOrder, sort, { concurrency })) {
      for (const batch of batches) yield { batch };
    }
  }
}
