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

export interface Budget {
  cpus: number;
  totalMemory: number;
  availableMemory: number;
  maxDownloads: number;
  /** Files converted at once, as far as their windows fit. */
  maxProcess: number;
  maxConvertWorkers: number;
  duckdbMemoryMb: number;
  /** Download, convert and upload one after the other. */
  sequential: boolean;
}

const clamp = (value: number, most: number): number => Math.max(1, Math.min(most, Math.floor(value)));

/** `workers` above 0 overrides the counts. Memory still decides how many windows are open. */
export function measureBudget(workers: number): Budget {
  // Both calls follow a container's limits, where /proc would need every permission.
  const cpus = navigator.hardwareConcurrency;
  const limit = process.constrainedMemory() || Infinity;
  const system = Deno.systemMemoryInfo();
  const totalMemory = Math.min(system.total, limit);
  // macOS and Windows report too little or nothing as available, and swap rather than kill.
  const free = Deno.build.os === "linux" ? system.available : Math.max(system.available, system.total * 0.75);
  const availableMemory = Math.min(free, limit);
  const sequential = workers === 1 || workers === 0 && (cpus < 2 || totalMemory < 6 * GIB);
  const windows = availableMemory / (DUMP_WINDOW + CONVERSION_BYTES);
  const spareMemory = availableMemory - DUMP_WINDOW - CONVERSION_BYTES;
  return {
    cpus,
    totalMemory,
    availableMemory,
    maxDownloads: workers || (sequential ? 1 : clamp(cpus, 3)),
    maxProcess: workers || (sequential ? 1 : clamp(Math.min(cpus / 2, windows), 4)),
    maxConvertWorkers: workers || clamp(Math.min(cpus, Math.max(2, spareMemory / WORKER_BYTES)), MAX_WORKERS),
    duckdbMemoryMb: Math.max(256, clamp(spareMemory / 2 / MIB, 4096)),
    sequential,
  };
}
