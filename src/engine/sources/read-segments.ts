// Segments as results, in order: the pool reads their slices side by side.

import { pMapIterable } from "p-map";
import { GROUP_BLOCKS } from "../../formats/index/blocks.ts";
import type { GroupHit } from "../index/look-up-task.ts";
import { distrustIndex, groupsOfSegment, lookUpPart } from "../index/look-ups.ts";
import { limitOf, type PartialResult, type Plan } from "../plan.ts";
import type { Pool } from "../pool.ts";
import { mayMatch } from "../prune.ts";
import { hasTextRule, rulesOf, type Selection } from "../select/selection.ts";
import { projectedOn } from "../sinks/projection.ts";
import type { Mask, ReadTask } from "./read-task.ts";
import { openPart, type Segment, slicesOfShard, summaryOfSlice } from "./segments.ts";

/** A worker reads a smaller shard's footer itself. */
const SMALL_SEGMENT_ROWS = 4000;
/** Sending a job costs as much as reading a few thousand rows, so small tasks go together until they have this many. */
const JOB_ROWS = 50_000;
const MAX_JOB_TASKS = 64;
/** A job's tasks count in one table. The more of them there are, the fewer counts are left to add up. */
const COUNTING_JOB_ROWS = 8_000_000;
/** These keep most rows of the groups that are read at all. */
const WIDE_RULES: (keyof Selection)[] = ["removals", "period", "dropDeleted", "dropBots"];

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

function taskOf(plan: SegmentPlan, { segment, mask }: SegmentRead): ReadTask {
  const { sink, removals, ignoresScope } = plan;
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
    countsTogether: countsTogether(plan),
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

/** A search of text is too uneven to be divided beforehand, and distinct values are counted apart. */
function countsTogether({ sink, selection }: SegmentPlan): boolean {
  return sink.kind === "groups" && sink.keys.length > 0 && sink.distinct === undefined && !hasTextRule(selection);
}

/** A spare job keeps the workers busy, unless printing sets the pace. Then its text only adds 100 MB to the peak. */
function jobsAtOnce(pool: Pool, { sink, selection }: SegmentPlan): number {
  const printsMostRows = sink.kind === "text" && rulesOf(selection).every((rule) => WIDE_RULES.includes(rule));
  return printsMostRows ? pool.size : pool.size + 1;
}

/** Joins the jobs into one for each worker, again and again. */
async function* inEqualShares(jobs: AsyncIterable<Job>, workers: number): AsyncGenerator<Job[]> {
  let tasks: Job = [];
  let rows = 0;
  const divide = (): Job[] => {
    let before = 0;
    const shares = Map.groupBy(tasks, (task) => Math.floor(((before += task.rows) - task.rows / 2) / rows * workers));
    tasks = [];
    rows = 0;
    return [...shares.values()];
  };
  for await (const job of jobs) {
    tasks.push(...job);
    rows += job.reduce((sum, task) => sum + task.rows, 0);
    if (rows >= workers * COUNTING_JOB_ROWS || tasks.length >= workers * 4 * MAX_JOB_TASKS) yield divide();
  }
  yield divide();
}

export async function* readSegments(
  pool: Pool,
  plan: SegmentPlan,
  reads: Iterable<SegmentRead> | AsyncIterable<SegmentRead>,
): AsyncGenerator<SegmentResult> {
  /** It leaves in the job what was not read. */
  const run = async (job: Job): Promise<SegmentResult[]> => {
    const assertUnchanged = (): void => {
      for (const part of new Set(job.map(({ segment }) => segment.part))) openPart(part).assertUnchanged();
    };
    const tasks = job.map(({ task }) => task);
    const isSticky = tasks.some(({ slice }) => slice?.isSticky);
    const { results, unread } = await pool.select("read", plan.selection, tasks, isSticky).finally(assertUnchanged);
    const read = job.splice(0, results.length);
    unread.forEach((task, place) => job[place].task = task);
    return read.flatMap(({ segment }, place) => {
      const { indexFault } = results[place][0] ?? {};
      if (indexFault) distrustIndex(segment.part, indexFault);
      return results[place].map((result) => ({ segment, result }));
    });
  };
  const jobs = jobsOf(pool, plan, reads);
  if (countsTogether(plan)) {
    for await (let shares of inEqualShares(jobs, pool.size)) {
      for (; shares.length; shares = shares.filter(({ length }) => length)) {
        yield* (await Promise.all(shares.map(run))).flat();
      }
    }
    return;
  }
  if (hasLimit(plan)) {
    // The first job may well be enough, and any beside it would only slow it down.
    const first = await jobs.next();
    if (!first.done) yield* await run(first.value);
  }
  for await (const results of pMapIterable(jobs, run, { concurrency: jobsAtOnce(pool, plan) })) yield* results;
}
