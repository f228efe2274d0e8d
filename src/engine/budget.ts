// How much of this machine a run may use.

import process from "node:process";

export const MIB = 1024 ** 2;
const GIB = 1024 ** 3;
/** The window of every recent dump. */
const DUMP_WINDOW = 2 * GIB;
/** What one conversion holds beside its window: blocks, row groups, and its share of the workers. */
export const CONVERSION_BYTES = 500 * MIB;
const WORKER_BYTES = 120 * MIB;
/** One decoder keeps about this many workers busy; more only cost memory. */
const MAX_WORKERS = 16;
const ALWAYS_FITTING_WORKERS = 2;

/** Counts that the user has set. Memory still decides how many windows are open. */
export interface Limits {
  maxDownloads?: number;
  maxProcess?: number;
  maxConvertWorkers?: number;
  /** Above 0, it sets all the counts, and 1 makes the run sequential. */
  workers: number;
  /** Dumps that are decoded at once. Each conversion decodes one. */
  maxDecodes?: number;
}

const clamp = (value: number, max: number): number => Math.max(1, Math.min(max, Math.floor(value)));

interface Memory {
  total: number;
  available: number;
}

/** It follows a container's limit, where /proc would need every permission. */
function measureMemory(): Memory {
  const limit = process.constrainedMemory() || Infinity;
  const system = Deno.systemMemoryInfo();
  // macOS and Windows report too little or nothing as available, and swap rather than kill.
  const free = Deno.build.os === "linux" ? system.available : Math.max(system.available, system.total * 0.75);
  return { total: Math.min(system.total, limit), available: Math.min(free, limit) };
}

/** Memory is measured when a count first needs it, since that takes as long as a small job does. */
export class Budget {
  readonly cpus = navigator.hardwareConcurrency;
  #measured?: Memory;

  constructor(readonly limits: Limits) {}

  get #memory(): Memory {
    return this.#measured ??= measureMemory();
  }

  get totalMemory(): number {
    return this.#memory.total;
  }

  get availableMemory(): number {
    return this.#memory.available;
  }

  /** What is left beside one conversion. */
  get #spareMemory(): number {
    return this.availableMemory - DUMP_WINDOW - CONVERSION_BYTES;
  }

  /** Download, convert and upload one after the other. */
  get sequential(): boolean {
    const { workers } = this.limits;
    return workers ? workers === 1 : this.cpus < 2 || this.totalMemory < 6 * GIB;
  }

  get maxDownloads(): number {
    const { workers, maxDownloads } = this.limits;
    return workers || maxDownloads || (this.sequential ? 1 : clamp(this.cpus, 3));
  }

  /** Files converted at once, as far as their windows fit. */
  get maxProcess(): number {
    const { workers, maxProcess, maxDecodes } = this.limits;
    const windows = this.availableMemory / (DUMP_WINDOW + CONVERSION_BYTES);
    const byHardware = this.sequential ? 1 : clamp(Math.min(this.cpus / 2, windows), 4);
    return workers || Math.min(maxProcess || byHardware, maxDecodes || Infinity);
  }

  get #workersThatFit(): number {
    if (this.cpus <= ALWAYS_FITTING_WORKERS) return this.cpus;
    const byMemory = Math.max(ALWAYS_FITTING_WORKERS, this.#spareMemory / WORKER_BYTES);
    return clamp(Math.min(this.cpus, byMemory), MAX_WORKERS);
  }

  get maxConvertWorkers(): number {
    const { workers, maxConvertWorkers } = this.limits;
    return workers || maxConvertWorkers || this.#workersThatFit;
  }

  get duckdbMemoryMb(): number {
    return Math.max(256, clamp(this.#spareMemory / 2 / MIB, 4096));
  }
}
