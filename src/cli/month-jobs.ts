import pMap from "p-map";
import type { Budget } from "../engine/budget.ts";
import { log } from "../runtime/log.ts";
import { TooLittleDisk } from "../store/disk.ts";

/**
 * For jobs that each download a dump, convert it and delete it: one downloads while others convert.
 * A job that finds the disk full waits for those before it to clear theirs.
 */
export async function runMonthJobs<Job>(
  jobs: Job[],
  { sequential, maxProcess }: Budget,
  attempt: (job: Job, run: (work: () => Promise<unknown>) => Promise<unknown>) => Promise<void>,
): Promise<void> {
  const running = new Set<Promise<void>>();
  await pMap(jobs, async (job) => {
    const earlier = [...running];
    const done = attempt(job, (work) =>
      work().catch(async (error) => {
        if (!(error instanceof TooLittleDisk) || earlier.length === 0) throw error;
        log.info`waiting for an earlier month to free the disk`;
        await Promise.allSettled(earlier);
        return work();
      }));
    running.add(done);
    await done.finally(() => running.delete(done));
  }, { concurrency: sequential ? 1 : maxProcess + 1 });
}
