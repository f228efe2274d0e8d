// Segments as results, in order: the pool reads their slices side by side.

import { pMapIterable } from "p-map";
import { GROUP_BLOCKS } from "../../formats/index/blocks.ts";
import type { GroupHit } from "../index/look-up-task.ts";
import { distrustIndex, groupsOfSegment, lookUpPart } from "../index/look-ups.ts";
import { limitOf, type PartialResult, type Plan } from "../plan.ts";
import type { Pool } from "../pool.ts";
import { mayMatch } from "../prune.ts";
import { projectedOn } from "../sinks/projection.ts";
import type { Mask, ReadTask } from "./read-task.ts";
import { openPart, type Segment, slicesOfShard, summaryOfSlice } from "./segments.ts";

/** A worker reads a smaller shard's footer itself. */
const SMALL_SEGMENT_ROWS = 4000;
/** Sending a job costs as much as reading a few thousand rows, so small tasks go together until they have this many. */
const JOB_ROWS = 50_000;
const MAX_JOB_TASKS = 64;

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

interface SegmentTask {
  segment: Segment;
  task: ReadTask;
  /** About how many it reads. */
  rows: number;
}

type Job = SegmentTask[];

const hasLimit = ({ sink }: SegmentPlan): boolean => limitOf(sink) > 0;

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
    limit: limitOf(sink),
    sink: projectedOn(sink, part.type, part.fields),
  };
}

function* tasksOfSlices(plan: SegmentPlan, read: SegmentRead): Generator<SegmentTask> {
  const { segment } = read;
  if (segment.rows <= SMALL_SEGMENT_ROWS) return yield { segment, task: taskOf(plan, read), rows: segment.rows };
  let slices;
  try {
    slices = segment.slice ? [segment.slice] : slicesOfShard(segment.path, segment.rows);
  } finally {
    openPart(segment.part).assertUnchanged();
  }
  for (const slice of slices) {
    const task = { ...taskOf(plan, read), slice };
    if (mayMatch(plan.selection, summaryOfSlice(segment.part, slice), task.times)) {
      yield { segment, task, rows: slice.rows };
    }
  }
}

function* tasksOfGroups(plan: SegmentPlan, read: SegmentRead, groups: GroupHit[]): Generator<SegmentTask> {
  const { segment } = read;
  const index = openPart(segment.part).index!;
  for (const group of groups) {
    const rows = group.rows * (group.blocks?.length ?? GROUP_BLOCKS) / GROUP_BLOCKS;
    yield { segment, task: { ...taskOf(plan, read), slice: undefined, indexed: { index, group } }, rows };
  }
}

async function* jobsOf(
  pool: Pool,
  plan: SegmentPlan,
  reads: Iterable<SegmentRead> | AsyncIterable<SegmentRead>,
): AsyncGenerator<Job> {
  const job: Job = [];
  let rows = 0;
  // Under a limit it starts low, since the first task may be enough.
  let maxTasks = hasLimit(plan) ? 1 : MAX_JOB_TASKS;
  for await (const read of reads) {
    const groups = groupsOfSegment(await lookUpPart(pool, plan.selection, read.segment.part), read.segment);
    for (const task of groups ? tasksOfGroups(plan, read, groups) : tasksOfSlices(plan, read)) {
      job.push(task);
      rows += task.rows;
      if (rows < JOB_ROWS && job.length < maxTasks) continue;
      yield job.splice(0);
      rows = 0;
      maxTasks = Math.min(2 * maxTasks, MAX_JOB_TASKS);
    }
  }
  if (job.length) yield job;
}

export async function* readSegments(
  pool: Pool,
  plan: SegmentPlan,
  reads: Iterable<SegmentRead> | AsyncIterable<SegmentRead>,
): AsyncGenerator<SegmentResult> {
  const run = async (job: Job): Promise<SegmentResult[]> => {
    const assertUnchanged = (): void => {
      for (const part of new Set(job.map(({ segment }) => segment.part))) openPart(part).assertUnchanged();
    };
    const tasks = job.map(({ task }) => task);
    const isSticky = tasks.some(({ slice }) => slice?.isSticky);
    const results = await pool.select("read", plan.selection, tasks, isSticky).finally(assertUnchanged);
    return job.flatMap(({ segment }, place) => {
      const { indexFault } = results[place][0] ?? {};
      if (indexFault) distrustIndex(segment.part, indexFault);
      return results[place].map((result) => ({ segment, result }));
    });
  };
  const jobs = jobsOf(pool, plan, reads);
  if (hasLimit(plan)) {
    // The first job may well be enough, and any beside it would only slow it down.
    const first = await jobs.next();
    if (!first.done) yield* await run(first.value);
  }
  for await (const results of pMapIterable(jobs, run, { concurrency: pool.size + 1 })) yield* results;
}
