import { hasDuckDb } from "../../jobs/duckdb-registry.ts";
import { freeBytes } from "../../store/disk.ts";
import { inventoryPath } from "../../store/layout.ts";
import type { Context } from "../context.ts";

const gigabytes = (bytes: number): number => Math.round(bytes / 1e8) / 10;

export async function run(context: Context): Promise<void> {
  const { budget, engine, directories } = context.workspace();
  await context.printRecord({
    os: Deno.build.os,
    hostname: Deno.hostname(),
    cpus: budget.cpus,
    ram_total_gb: gigabytes(budget.totalMemory),
    ram_available_gb: gigabytes(budget.availableMemory),
    disk_free_gb: gigabytes(freeBytes(directories.data)),
    max_downloads: budget.maxDownloads,
    max_process: budget.maxProcess,
    max_convert_workers: budget.maxConvertWorkers,
    duckdb_memory_mb: budget.duckdbMemoryMb,
    sequential: budget.sequential,
    engine,
    duckdb_available: hasDuckDb(),
    data_dir: directories.data,
    raw_dir: directories.raw,
    work_dir: directories.work,
    index_path: inventoryPath(directories),
  });
}
