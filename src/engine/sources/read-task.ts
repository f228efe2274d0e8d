// A worker's part in reading Parquet: one slice of a file, or all of a small one.

import { DamagedIndex, openIndexFile, SectionReader } from "../../formats/index/sections.ts";
import { readFooter, unreadable } from "../../formats/parquet/footer.ts";
import { openSlice } from "../../formats/parquet/group-reader.ts";
import { type GroupSlice, slicesOf } from "../../formats/parquet/slices.ts";
import { rowRange, type Rows } from "../../records/column-source.ts";
import { type Partition, RecordColumns } from "../../records/record-columns.ts";
import { filterRows, type RowMask } from "../../records/row-mask.ts";
import { type RecordType, schemaOf } from "../../records/schema.ts";
import { UsageError } from "../../runtime/errors.ts";
import { heapWords, kernel, withScratch } from "../../runtime/kernel.ts";
import { GroupTable } from "../groups/group-table.ts";
import { type GroupHit, portionOf } from "../index/look-up-task.ts";
import { type PartialResult, REPEAT, type Sink } from "../plan.ts";
import { mayMatch } from "../prune.ts";
import type { Narrowing, Selector } from "../select/selector.ts";
import { collect } from "../sinks/collect.ts";
import { type IndexPlace, slicesOfShard } from "./segments.ts";

/** The room of the table in which a job's tasks count together. */
const SHARED_GROUPS = 700_000;
const SHARED_GROUP_BYTES = 24 * 2 ** 20;

/** Some rows of a segment. */
export interface Mask {
  rows: RowMask;
  /** Whether they are the only ones to read, and not the ones to leave out. */
  keeps: boolean;
}

export interface ReadTask extends Narrowing {
  path: string;
  type: RecordType;
  /** For a file that may hold both types: that of a row which does not tell. */
  presumedType?: RecordType;
  partition?: Partition;
  /** Where the segment stands in the file. Masks and positions count from there. */
  segment: { firstRow: number; rows: number };
  /** Without either of these, the whole file. */
  slice?: GroupSlice;
  indexed?: { index: IndexPlace; group: GroupHit };
  mask?: Mask;
  sink: Sink;
  /** For a sink of groups: the tasks of its job count in one table. */
  countsTogether?: boolean;
}

function rowsOfType(records: RecordColumns, presumedType: RecordType, chosen = rowRange(0, records.rows)): Rows {
  const texts = ["body", "title"].map((name) => records.column(name));
  const [bodies, titles] = texts.map(({ offsets }) => heapWords(offsets, records.rows + 1));
  return chosen.filter((row) => {
    const hasBody = bodies[row + 1] > bodies[row];
    const hasTitle = titles[row + 1] > titles[row];
    if (hasBody === hasTitle) return records.type === presumedType;
    return hasBody === (records.type === "comments");
  });
}

/** `within` has the only rows that can be read. */
export function selectIn(
  selector: Selector,
  records: RecordColumns,
  task: Pick<ReadTask, "mask" | "presumedType" | "sink" | keyof Narrowing>,
  offset: number,
  within?: Rows,
): PartialResult {
  const { mask, presumedType, sink } = task;
  const dropped: Record<string, number> = {};
  let chosen = within;
  if (mask) {
    chosen = filterRows(within ?? rowRange(0, records.rows), mask.rows, offset, mask.keeps);
    dropped[REPEAT] = (within?.length ?? records.rows) - chosen.length;
  }
  if (presumedType) chosen = rowsOfType(records, presumedType, chosen);
  if (chosen?.length === records.rows) chosen = undefined;
  const kept = selector.select(records, chosen, task, dropped);
  const collected = collect(sink, kept);
  const { positions } = collected;
  if (positions) { for (let row = 0; row < positions.length; row++) positions[row] += offset; }
  return { type: records.type, rows: kept.rows, dropped, ...collected };
}

/** A slice, and the rows of it that are to be read if those are not all. */
export interface Portion {
  slice: GroupSlice;
  rows?: Rows;
}

function indexedPortions({ selection }: Selector, task: ReadTask): Portion[] {
  const { type, times, indexed } = task;
  const { index, group } = indexed!;
  using file = openIndexFile(index.path);
  const section = new SectionReader(file, index.bytes).read(group.number);
  const portion = portionOf(
    section,
    group,
    schemaOf(type, index.extras),
    (bounds) => mayMatch(selection, { type, ...bounds }, times),
  );
  return portion ? [portion] : [];
}

async function readPortions(selector: Selector, task: ReadTask, portions: Portion[]): Promise<PartialResult[]> {
  const { path, type, partition, segment } = task;
  const results = [];
  try {
    using file = Deno.openSync(path);
    for (const { slice, rows } of portions) {
      const readColumns = await openSlice(file, type, slice);
      const offset = slice.firstRow - segment.firstRow;
      const select = (): PartialResult =>
        selectIn(selector, new RecordColumns(readColumns(), partition), task, offset, rows);
      results.push(withScratch(select));
    }
  } catch (error) {
    throw error instanceof UsageError ? error : unreadable(path, error);
  }
  return results;
}

async function readShard(selector: Selector, task: ReadTask): Promise<PartialResult[]> {
  const { path, segment, slice, indexed } = task;
  const read = (slices: GroupSlice[]): Promise<PartialResult[]> =>
    readPortions(selector, task, slices.map((slice) => ({ slice })));
  if (!indexed) return await read(slice ? [slice] : slicesOfShard(path, segment.rows));
  try {
    return await readPortions(selector, task, indexedPortions(selector, task));
  } catch (error) {
    if (!(error instanceof DamagedIndex)) throw error;
    const slices = slicesOf(path, readFooter(path)).filter(({ firstRow }) => firstRow === indexed.group.firstRow);
    if (slices[0]?.rows !== indexed.group.rows) throw unreadable(path, error);
    return (await read(slices)).map((result) => ({ ...result, indexFault: error.message }));
  }
}

export interface JobResults {
  /** Of each task that was read. */
  results: PartialResult[][];
  /** A job that counts ends early once its table has overflowed, so that its counts never pile up here. */
  unread: ReadTask[];
}

/** The tasks all have one kind of sink. */
export async function readJob(selector: Selector, tasks: ReadTask[]): Promise<JobResults> {
  const top = kernel.heapTop();
  try {
    const { sink, countsTogether } = tasks[0];
    const shared = countsTogether && tasks.length > 1 ? new GroupTable(SHARED_GROUPS, SHARED_GROUP_BYTES) : undefined;
    const results: PartialResult[][] = [];
    for (const task of tasks) {
      results.push(await readShard(selector, shared ? { ...task, sink: { ...sink, shared } as Sink } : task));
      if (shared && results.at(-1)!.some(({ groups }) => groups)) break;
    }
    if (shared) results.at(-1)!.push({ rows: 0, dropped: {}, groups: shared.drain() });
    return { results, unread: tasks.slice(results.length) };
  } finally {
    kernel.rewind(top);
  }
}
