// The tasks that any worker of the pool can take. Each loads its own libraries, so a worker starts fast.

import type {
  IndexedGroup,
  IndexingTask,
  Partitioned,
  PostingsTask,
  VocabularySection,
} from "../formats/index/build.ts";
import type { EncodedGroup } from "../formats/parquet/group-writer.ts";
import type { PendingGroup } from "../formats/parquet/row-groups.ts";
import type { Batch } from "../records/batch.ts";
import { kernel } from "../runtime/kernel.ts";
import type { LookUp, LookUpTask } from "./index/look-up-task.ts";
import type { SortTask } from "./index/partitions.ts";
import type { PartialResult } from "./plan.ts";
import type { Selection } from "./select/selection.ts";
import { Selector } from "./select/selector.ts";
import type { ReadTask } from "./sources/read-task.ts";
import type { Scan, ScanTask } from "./sources/scan-task.ts";

export type { ReadTask, Scan, ScanTask };

/** Names the selection of a task. The selection itself comes only the first time. */
export interface SelectionNotice {
  place: number;
  selection?: Selection;
}

const heapStart = kernel.heapTop();
const selectors: Selector[] = [];

/** A function that loads the module once, since even a repeated `import()` costs a turn of the event loop. */
function lazily<Module>(load: () => Promise<Module>): () => Promise<Module> {
  let loading: Promise<Module> | undefined;
  return () => loading ??= load();
}

const scanning = lazily(() => import("./sources/scan-task.ts"));
const reading = lazily(() => import("./sources/read-task.ts"));
const encoding = lazily(() => import("../formats/parquet/group-writer.ts"));

const lookingUp = lazily(() => import("./index/look-up-task.ts"));
const sorting = lazily(() => import("./index/partitions.ts"));
const indexing = lazily(() => import("../formats/index/build.ts"));

export type TaskName = "scan" | "read";

export async function load(task?: TaskName): Promise<void> {
  if (task) await (task === "scan" ? scanning() : reading());
}

async function selectorOf({ place, selection }: SelectionNotice): Promise<Selector> {
  if (!selection) return selectors[place];
  // Selectors keep their tables at the bottom of the heap. The first place starts that anew.
  if (place === 0) kernel.rewind(heapStart);
  selectors.length = place;
  return selectors[place] = await Selector.compile(selection);
}

export async function scan({ notice, task }: { notice: SelectionNotice; task: ScanTask }): Promise<Scan> {
  return (await scanning()).scanBlock(await selectorOf(notice), task);
}

export async function read(
  { notice, task: tasks }: { notice: SelectionNotice; task: ReadTask[] },
): Promise<PartialResult[][]> {
  const { readShard } = await reading();
  const selector = await selectorOf(notice);
  const results = [];
  for (const task of tasks) results.push(await readShard(selector, task));
  return results;
}

export async function lookUp({ notice, task }: { notice: SelectionNotice; task: LookUpTask }): Promise<LookUp> {
  return (await lookingUp()).lookUp((await selectorOf(notice)).selection, task);
}

export async function sort(task: SortTask): Promise<Batch[]> {
  return (await sorting()).sortPartition(task);
}

export async function encodeIndexed(task: IndexingTask): Promise<IndexedGroup> {
  return (await indexing()).encodeIndexedGroup(task);
}

export async function mergePostings(task: PostingsTask): Promise<Partitioned> {
  return (await indexing()).mergePostings(task);
}

export async function mergeVocabulary(path?: string): Promise<VocabularySection> {
  return (await indexing()).mergeVocabulary(path);
}

export async function encode(group: PendingGroup): Promise<EncodedGroup> {
  return (await encoding()).encodeGroup(group);
}
