// The worker threads of one command, and the share of cores and memory that its plans draw on.

import type * as decoderService from "../formats/dump/decoder-service.ts";
import { onAbort } from "../runtime/abort.ts";
import { takeSpares } from "../runtime/buffers.ts";
import { Thread } from "../runtime/thread.ts";
import type { Budget } from "./budget.ts";
import { MemoryGate } from "./memory-gate.ts";
import type { Selection } from "./select/selection.ts";
import type { SelectionNotice, TaskName } from "./worker-service.ts";
import type * as workerService from "./worker-service.ts";

export type Decoder = Thread<typeof decoderService>;

type SelectingTasks = Pick<typeof workerService, "scan" | "read" | "readBatch" | "readFetched" | "lookUp">;

export interface BorrowedDecoder {
  decoder: Decoder;
  /** Resolves once its window is free. */
  giveBack(isClosed: boolean): Promise<void>;
}

/** A compiled selection can take 256 MiB, so a worker keeps only the last few. */
const SELECTIONS_A_WORKER = 4;

interface PoolWorker {
  thread: Thread<typeof workerService>;
  isBusy: boolean;
  /** The selections that it has compiled, each numbered by its place. */
  selections: Selection[];
}

interface Waiter {
  /** Only the first worker will do, since it holds what the task before left. */
  isSticky: boolean;
  start(worker: PoolWorker): void;
}

function noticeFor(worker: PoolWorker, selection: Selection): SelectionNotice {
  const known = worker.selections.indexOf(selection);
  if (known >= 0) return { place: known };
  if (worker.selections.length === SELECTIONS_A_WORKER) worker.selections = [];
  return { place: worker.selections.push(selection) - 1, selection };
}

export class Pool implements Disposable {
  #memory?: MemoryGate;
  #decoderTurns?: MemoryGate;
  readonly #threads = new DisposableStack();
  readonly #workers: PoolWorker[] = [];
  readonly #idleDecoders: Decoder[] = [];
  readonly #waiting: Waiter[] = [];
  #decoding = 0;

  constructor(readonly budget: Budget, readonly signal: AbortSignal) {
    // Stopping the threads fails every task that is under way.
    this.#threads.use(onAbort(signal, () => this.#threads.dispose()));
  }

  get size(): number {
    return this.budget.maxConvertWorkers;
  }

  #startWorker(): PoolWorker {
    const worker = {
      thread: this.#threads.use(new Thread<typeof workerService>("worker")),
      isBusy: false,
      selections: [],
    };
    this.#workers.push(worker);
    return worker;
  }

  /** Starts a worker ahead of the first task, and has it load the code for that. */
  warmUp(task: TaskName): void {
    // A death shows at the task itself.
    if (this.#workers.length === 0) this.#startWorker().thread.call("load", task).catch(() => {});
  }

  /** A decoder is the slowest stage, so while it has work no task may take its core. */
  #hasRoomBeside(running: number): boolean {
    return running === 0 || running < Math.min(this.size, this.budget.cpus - this.#decoding);
  }

  #idleWorker(isSticky: boolean): PoolWorker | undefined {
    if (this.#workers.length === 0) return this.#startWorker();
    return this.#workers.slice(0, isSticky ? 1 : undefined).find((worker) => !worker.isBusy);
  }

  /** It gets no task until it is ready, since another worker may well be free before then. */
  #startFurtherWorker(): void {
    const worker = this.#startWorker();
    worker.isBusy = true;
    const onReady = (): void => {
      worker.isBusy = false;
      this.#dispatch();
    };
    // A death shows at its first task.
    worker.thread.call("load", undefined).then(onReady, onReady);
  }

  #dispatch(): void {
    if (this.#threads.disposed) return;
    let running = this.#workers.filter((worker) => worker.isBusy).length;
    for (let next = 0; next < this.#waiting.length && this.#hasRoomBeside(running);) {
      const { isSticky } = this.#waiting[next];
      const worker = this.#idleWorker(isSticky);
      if (!worker) {
        if (!isSticky) {
          this.#startFurtherWorker();
          running++;
        }
        next++;
        continue;
      }
      worker.isBusy = true;
      running++;
      this.#waiting.splice(next, 1)[0].start(worker);
    }
  }

  async #run<Result>(task: (worker: PoolWorker) => Promise<Result>, isSticky = false): Promise<Result> {
    this.signal.throwIfAborted();
    const { promise: turn, resolve: start } = Promise.withResolvers<PoolWorker>();
    this.#waiting.push({ isSticky, start });
    this.#dispatch();
    const worker = await turn;
    try {
      return await task(worker);
    } catch (error) {
      // The selection may be what failed, in which case the worker does not have it.
      worker.selections = [];
      throw error;
    } finally {
      worker.isBusy = false;
      if (!worker.thread.alive) this.#workers.splice(this.#workers.indexOf(worker), 1);
      this.#dispatch();
    }
  }

  /** For a task that has no selection. */
  readonly call: PoolWorker["thread"]["call"] = (name, argument) =>
    this.#run(({ thread }) => thread.call(name, argument, takeSpares()));

  /** A worker compiles the selection once, for as long as it is the same object. */
  select<Name extends keyof SelectingTasks>(
    name: Name,
    selection: Selection,
    task: Parameters<SelectingTasks[Name]>[0]["task"],
    isSticky = false,
  ): Promise<Awaited<ReturnType<SelectingTasks[Name]>>> {
    const send = (worker: PoolWorker): Promise<Awaited<ReturnType<SelectingTasks[Name]>>> => {
      const argument = { notice: noticeFor(worker, selection), task } as Parameters<SelectingTasks[Name]>[0];
      return worker.thread.call(name, argument, takeSpares());
    };
    return this.#run(send, isSticky);
  }

  /** Counts a decoder as busy (1) or idle again (-1). */
  noteDecoding(change: 1 | -1): void {
    this.#decoding += change;
    this.#dispatch();
  }

  /** Waits until a decoder is free and `bytes` of memory fit. */
  async borrowDecoder(bytes: number): Promise<BorrowedDecoder> {
    this.#decoderTurns ??= new MemoryGate(this.budget.maxProcess);
    this.#memory ??= new MemoryGate(this.budget.availableMemory);
    const turn = await this.#decoderTurns.enter(1);
    const room = await this.#memory.enter(bytes);
    const decoder = this.#idleDecoders.pop() ?? this.#threads.use(new Thread<typeof decoderService>("decoder"));
    // Starting a thread takes as long as converting a small file, so both kinds start together.
    this.warmUp("scan");
    const giveBack = async (isClosed: boolean): Promise<void> => {
      using _turn = turn;
      using _room = room;
      const closing = isClosed ? Promise.resolve() : decoder.call("close", undefined);
      // One that has stopped is not used again.
      await closing.then(() => this.#idleDecoders.push(decoder), () => {});
    };
    return { decoder, giveBack };
  }

  [Symbol.dispose](): void {
    this.#threads.dispose();
  }
}
