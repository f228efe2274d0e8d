// Segments as results, in order: the pool reads their slices side by side.

import { pMapIterable } from "p-map";
import type { PartialResult, Plan } from "../plan.ts";
import type { Pool } from "../pool.ts";
import { mayMatch } from "../prune.ts";
import { projectedOn } from "../sinks/projection.ts";
import type { Mask, ReadTask } from "./read-task.ts";
import { openPart, type Segment, slicesOfShard, summaryOfSlice } from "./segments.ts";

/** Sending a task costs as much as reading this many rows, so workers take smaller segments several at once. */
const SMALL_SEGMENT_ROWS = 4000;
const SEGMENTS_AT_ONCE = 32;

export interface SegmentRead {
  segment: Segment;
  mask?: Mask;
}

export interface SegmentResult {
  segment: Segment;
  result: PartialResult;
}

export interface SegmentPlan extends Omit<Plan, "source"> {
  /** Read all of each part, whatever times the scope narrows it to. */
  ignoresScope?: boolean;
}

type Job = { segment: Segment; task: ReadTask }[];

function taskOf({ sink, removals, ignoresScope }: SegmentPlan, { segment, mask }: SegmentRead): ReadTask {
  const { part, path, firstRow, rows, slice } = segment;
  const types = part.file?.footer.types ?? [];
  return {
    path,
    type: part.type,
    presumedType: types.length > 1 ? types[0] : undefined,
    partition: part.file?.partition,
    segment: { firstRow, rows },
    slice,
    // A buffer moves to the worker, and the segment's other slices need it too.
    mask: mask && { ...mask, rows: mask.rows.slice() },
    times: ignoresScope ? undefined : part.times,
    isCleared: removals !== undefined && removals === openPart(part).clearedUnder,
    limit: sink.kind === "rows" ? sink.limit : undefined,
    sink: projectedOn(sink, part.type, part.fields),
  };
}

function* jobsOfLarge(plan: SegmentPlan, read: SegmentRead): Generator<Job> {
  const { segment } = read;
  let slices;
  try {
    slices = segment.slice ? [segment.slice] : slicesOfShard(segment.path, segment.rows);
  } finally {
    openPart(segment.part).assertUnchanged();
  }
  for (const slice of slices) {
    const task = { ...taskOf(plan, read), slice };
    if (mayMatch(plan.selection, summaryOfSlice(segment.part, slice), task.times)) yield [{ segment, task }];
  }
}

async function* jobsOf(
  plan: SegmentPlan,
  reads: Iterable<SegmentRead> | AsyncIterable<SegmentRead>,
): AsyncGenerator<Job> {
  const small: Job = [];
  // It starts low, so that the first rows come soon.
  let atOnce = 1;
  for await (const read of reads) {
    const isSmall = read.segment.rows <= SMALL_SEGMENT_ROWS;
    if (isSmall) small.push({ segment: read.segment, task: taskOf(plan, read) });
    if (small.length === atOnce || small.length && !isSmall) {
      yield small.splice(0);
      atOnce = Math.min(2 * atOnce, SEGMENTS_AT_ONCE);
    }
    if (!isSmall) yield* jobsOfLarge(plan, read);
  }
  if (small.length) yield small;
}

export async function* readSegments(
  pool: Pool,
  plan: SegmentPlan,
  reads: Iterable<SegmentRead> | AsyncIterable<SegmentRead>,
): AsyncGenerator<SegmentResult> {
  const run = async (job: Job): Promise<SegmentResult[]> => {
    try {
      const results = await pool.read(plan.selection, job.map(({ task }) => task));
      return job.flatMap(({ segment }, place) => results[place].map((result) => ({ segment, result })));
    } finally {
      for (const part of new Set(job.map(({ segment }) => segment.part))) openPart(part).assertUnchanged();
    }
  };
  const jobs = jobsOf(plan, reads);
  if (plan.sink.kind === "rows" && plan.sink.limit) {
    // The first job may well be enough, and any beside it would only slow it down.
    const first = await jobs.next();
    if (!first.done) yield* await run(first.value);
  }
  for await (const results of pMapIterable(jobs, run, { concurrency: pool.size + 1 })) yield* results;
}
