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

/** Counts that the user has set. Memory still decides how many windows are open. */
export interface Limits extends Partial<Pick<Budget, "maxDownloads" | "maxProcess" | "maxConvertWorkers">> {
  /** Above 0, it sets all the counts, and 1 makes the run sequential. */
  workers: number;
  /** Dumps that are decoded at once. Each conversion decodes one. */
  maxDecodes?: number;
}

const clamp = (value: number, max: number): number => Math.max(1, Math.min(max, Math.floor(value)));

export function measureBudget(limits: Limits): Budget {
  const { workers } = limits;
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
  const downloads = sequential ? 1 : clamp(cpus, 3);
  const conversions = sequential ? 1 : clamp(Math.min(cpus / 2, windows), 4);
  const threads = clamp(Math.min(cpus, Math.max(2, spareMemory / WORKER_BYTES)), MAX_WORKERS);
  return {
    cpus,
    totalMemory,
    availableMemory,
    maxDownloads: workers || limits.maxDownloads || downloads,
    maxProcess: workers || Math.min(limits.maxProcess || conversions, limits.maxDecodes || Infinity),
    maxConvertWorkers: workers || limits.maxConvertWorkers || threads,
    duckdbMemoryMb: Math.max(256, clamp(spareMemory / 2 / MIB, 4096)),
    sequential,
  };
}
