import pMap from "p-map";
import { log } from "../runtime/log.ts";
import { statIfExists } from "../runtime/files.ts";
import { freeBytes, TooLittleDisk } from "../store/disk.ts";
import type { Workspace } from "./workspace.ts";

/** Runs a step that may download. It waits for the jobs before it where the disk calls for that. */
export type WithRoom = <Result>(step: () => Promise<Result>) => Promise<Result>;

/** For jobs that each download a dump and work on it: one downloads while others convert. */
export async function runMonthJobs<Job>(
  { budget, directories, downloadFloorBytes }: Workspace,
  jobs: Job[],
  run: (job: Job, withRoom: WithRoom) => Promise<void>,
  concurrency = budget.maxProcess + 1,
): Promise<void> {
  const running = new Set<Promise<void>>();
  const start = async (job: Job): Promise<void> => {
    const earlier = [...running];
    const waitForEarlier = (): Promise<unknown> => {
      log.info`waiting for an earlier month to free the disk`;
      return Promise.allSettled(earlier);
    };
    const withRoom: WithRoom = async (step) => {
      if (earlier.length === 0) return await step();
      const hasFloor = downloadFloorBytes > 0 && statIfExists(directories.raw) !== undefined;
      if (hasFloor && freeBytes(directories.raw) < downloadFloorBytes) await waitForEarlier();
      try {
        return await step();
      } catch (error) {
        if (!(error instanceof TooLittleDisk)) throw error;
        await waitForEarlier();
        return await step();
      }
    };
    const done = run(job, withRoom);
    running.add(done);
    await done.finally(() => running.delete(done));
  };
  await pMap(jobs, start, { concurrency: budget.sequential ? 1 : concurrency });
}
