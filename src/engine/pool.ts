// The worker threads of one command, and the share of cores and memory that its conversions draw on.

import type * as decoderService from "../formats/dump/decoder-service.ts";
import { Thread } from "../runtime/thread.ts";
import type { Selection } from "./select/selection.ts";
import type { Budget } from "./budget.ts";
import { MemoryGate } from "./memory-gate.ts";
import type * as workerService from "./worker-service.ts";

type Tasks = typeof workerService;
export type Decoder = Thread<typeof decoderService>;

export class Pool implements Disposable {
  readonly memory: MemoryGate;
  readonly #threads = new DisposableStack();
  readonly #idleWorkers: Thread<Tasks>[] = [];
  readonly #idleDecoders: Decoder[] = [];
  readonly #waiting: (() => void)[] = [];
  /** The selection that each worker has been given. */
  readonly #selections = new WeakMap<Thread<Tasks>, Selection>();
  #running = 0;
  #decoding = 0;

  /** Every scan and read applies `selection`. Change it only between jobs. */
  constructor(readonly budget: Budget, public selection: Selection) {
    this.memory = new MemoryGate(budget.availableMemory);
  }

  get size(): number {
    return this.budget.maxConvertWorkers;
  }

  #startWorker(): Thread<Tasks> {
    return this.#threads.use(new Thread<Tasks>("worker"));
  }

  /** A decoder is the slowest stage, so while it has work no task may take its core. */
  #dispatch(): void {
    const limit = Math.min(this.size, Math.max(1, this.budget.cpus - this.#decoding));
    for (; this.#running < limit && this.#waiting.length; this.#running++) this.#waiting.shift()!();
  }

  async run<Name extends keyof Tasks>(
    name: Name,
    argument: Parameters<Tasks[Name]>[0],
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    await new Promise<void>((start) => {
      this.#waiting.push(start);
      this.#dispatch();
    });
    let worker: Thread<Tasks> | undefined;
    try {
      worker = this.#idleWorkers.pop() ?? this.#startWorker();
      const { selection } = this;
      if (this.#selections.get(worker) !== selection) await worker.call("select", selection);
      this.#selections.set(worker, selection);
      return await worker.call(name, argument);
    } finally {
      if (worker?.alive) this.#idleWorkers.push(worker);
      this.#running--;
      this.#dispatch();
    }
  }

  /** Counts a decoder as busy (1) or idle again (-1). */
  noteDecoding(change: 1 | -1): void {
    this.#decoding += change;
    this.#dispatch();
  }

  takeDecoder(): Decoder {
    // Starting a thread takes as long as converting a small file, so both kinds start together.
    const decoder = this.#idleDecoders.pop() ??
      this.#threads.use(new Thread<typeof decoderService>("decoder"));
    this.warmUp(1);
    return decoder;
  }

  /** Starts workers ahead of their first tasks. */
  warmUp(count: number): void {
    while (this.#running + this.#idleWorkers.length < Math.min(count, this.size)) {
      this.#idleWorkers.push(this.#startWorker());
    }
  }

  /** Resolves once its window is free. One that has stopped is not used again. */
  returnDecoder(decoder: Decoder): Promise<void> {
    return decoder.call("close", undefined).then(() => void this.#idleDecoders.push(decoder), () => {});
  }

  [Symbol.dispose](): void {
    this.#threads.dispose();
  }
}
