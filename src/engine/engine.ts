// Makes plans and runs them. Every command that reads records does so here.

import type { DumpFile } from "../formats/dump/dump-file.ts";
import { stampOf } from "../runtime/files.ts";
import type { StartMeter } from "../runtime/progress.ts";
import type { Directories } from "../store/layout.ts";
import { currentDigest, readRemovalList, type RemovalList, removalListPath } from "../store/removal-list.ts";
import type { Budget } from "./budget.ts";
import type { IdHistory } from "./copies/id-history.ts";
import type { MaskCache } from "./copies/superseded.ts";
import type { PartialResult, Plan, Sink, Source } from "./plan.ts";
import { Pool } from "./pool.ts";
import type { Selection } from "./select/selection.ts";
import type { Part } from "./sources/part.ts";

export interface EngineOptions {
  directories: Directories;
  budget: Budget;
  signal: AbortSignal;
  startMeter: StartMeter;
}

/** What a run may draw on from outside its plan. */
export interface RunOptions {
  /** For a dump: the ids of the inputs that were read before it, whose copies win. */
  history?: IdHistory;
  /** For shards: where to keep which rows are superseded. */
  cache?: MaskCache;
  /** For shards: the parts that are not to be read. Their copies of records still win. */
  skipped?: Set<Part>;
  /** What its progress is shown as. A dump has its name without one, and shards show none. */
  label?: string;
}

export const EVERYTHING: Selection = {};

/** Counts every record of a dump, forgotten ones too. */
export function countingPlan(dump: DumpFile): Plan {
  return { source: { kind: "dump", dump, extras: [] }, selection: EVERYTHING, sink: { kind: "count" } };
}

export class Engine implements Disposable {
  readonly pool: Pool;
  #listStamp?: string;
  #list?: RemovalList;
  /** Workers compile a selection once for as long as it is the same object. */
  #withRemovals = new WeakMap<Selection, Selection>();

  constructor(readonly options: EngineOptions) {
    this.pool = new Pool(options.budget, options.signal);
  }

  /** The list as it stands now. A run may last for days, and `forget` may add to it at any time. */
  removalList(): RemovalList | undefined {
    const stamp = stampOf(removalListPath(this.options.directories));
    if (stamp !== this.#listStamp) {
      this.#list = readRemovalList(this.options.directories);
      this.#listStamp = stamp;
      this.#withRemovals = new WeakMap();
    }
    return this.#list;
  }

  removalDigest(): string | undefined {
    return currentDigest(this.removalList());
  }

  /** This is the one place where the removal list joins a selection. */
  plan(source: Source, selection: Selection, sink: Sink): Plan {
    const list = this.removalList();
    if (!list) return { source, selection, sink };
    if (!this.#withRemovals.has(selection)) {
      this.#withRemovals.set(selection, { ...selection, removals: list.removals });
    }
    return { source, selection: this.#withRemovals.get(selection)!, sink, removals: currentDigest(list) };
  }

  async *run(plan: Plan, options: RunOptions = {}): AsyncGenerator<PartialResult> {
    const { source } = plan;
    const { startMeter } = this.options;
    if (source.kind === "dump") {
      const { readDump } = await import("./sources/read-dump.ts");
      const { name, bytes } = source.dump.identity;
      const showProgress = () => startMeter(options.label ?? name, "bytes", bytes);
      yield* readDump(this.pool, { ...plan, source }, showProgress, options.history);
    } else if (source.kind === "remote") {
      const { readRemote } = await import("./remote/read-remote.ts");
      yield* readRemote(this, { ...plan, source }, options);
    } else {
      const { readShards } = await import("./sources/read-shards.ts");
      yield* readShards(this, { ...plan, source }, options);
    }
  }

  [Symbol.dispose](): void {
    this.pool[Symbol.dispose]();
  }
}
