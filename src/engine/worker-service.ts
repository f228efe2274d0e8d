// The tasks that any worker of the pool can take. Each loads its own libraries, so a worker starts fast.

import { kernel } from "../runtime/kernel.ts";
import type { LookUp, LookUpTask } from "./index/look-up-task.ts";
import type { PartialResult } from "./plan.ts";
import type { FetchedResult, FetchedTask } from "./remote/fetched-task.ts";
import type { Selection } from "./select/selection.ts";
import { Selector } from "./select/selector.ts";
import type { BatchTask } from "./sources/batch-task.ts";
import type { JobResults, ReadTask } from "./sources/read-task.ts";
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
const rereading = lazily(() => import("./sources/batch-task.ts"));
const fetched = lazily(() => import("./remote/fetched-task.ts"));
const merging = lazily(() => import("./groups/merge-task.ts"));
const ordering = lazily(() => import("./sort/sort-task.ts"));
const joining = lazily(() => import("./context/join-task.ts"));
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
): Promise<JobResults> {
  return (await reading()).readJob(await selectorOf(notice), tasks);
}

export async function lookUp({ notice, task }: { notice: SelectionNotice; task: LookUpTask }): Promise<LookUp> {
  return (await lookingUp()).lookUp((await selectorOf(notice)).selection, task);
}

export async function readBatch(
  { notice, task }: { notice: SelectionNotice; task: BatchTask },
): Promise<PartialResult> {
  return (await rereading()).readBatch(await selectorOf(notice), task);
}

export async function readFetched(
  { notice, task }: { notice: SelectionNotice; task: FetchedTask },
): Promise<FetchedResult> {
  return (await fetched()).readFetched(await selectorOf(notice), task);
}

/** A task that is one function of a module. */
function taskIn<Module extends Record<Name, (task: never) => unknown>, Name extends keyof Module>(
  load: () => Promise<Module>,
  name: Name,
): (task: Parameters<Module[Name]>[0]) => Promise<ReturnType<Module[Name]>> {
  return async (task) => (await load())[name](task) as ReturnType<Module[Name]>;
}

export const sortBySubreddit = taskIn(sorting, "sortBySubreddit");
export const encodeIndexed = taskIn(indexing, "encodeIndexedGroup");
export const mergePostings = taskIn(indexing, "mergePostings");
export const mergeVocabulary = taskIn(indexing, "mergeVocabulary");
export const mergeGroups = taskIn(merging, "mergeGroups");
export const countDistinct = taskIn(merging, "countDistinct");
export const listDays = taskIn(merging, "listDays");
export const tabulate = taskIn(merging, "tabulate");
export const dealByKey = taskIn(ordering, "dealByKey");
export const thinOut = taskIn(ordering, "thinOut");
export const sortRange = taskIn(ordering, "sortRange");
export const answerRequests = taskIn(joining, "answerRequests");
export const fillContext = taskIn(joining, "fillContext");

export const encode = taskIn(encoding, "encodeGroup");
