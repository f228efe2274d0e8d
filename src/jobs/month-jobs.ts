import pMap from "p-map";
import { firstFailure } from "../runtime/errors.ts";
import { statIfExists } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import { BrokenStream } from "../sources/torrent/following.ts";
import { freeBytes, TooLittleDisk } from "../store/disk.ts";
import type { Workspace } from "./workspace.ts";

export interface Room {
  /** No earlier job is left to free the disk, so a dump that does not fit now never will. */
  mayDrop: boolean;
  /** It resolves once the earlier jobs have ended. */
  turn?: Promise<unknown>;
}

/**
 * Runs a step that may download. It waits for the jobs before it where the disk calls for that, and runs the step again
 * where its torrent has failed half way and there is another.
 */
export type WithRoom = <Result>(step: (room: Room) => Promise<Result>) => Promise<Result>;

async function withEachTorrent<Result>(step: () => Promise<Result>): Promise<Result> {
  try {
    return await step();
  } catch (thrown) {
    const error = firstFailure(thrown);
    if (!(error instanceof BrokenStream)) throw thrown;
    if (!error.mayRetry) throw error.cause;
    log.info`${error.message}; starting over with the next torrent`;
    return await withEachTorrent(step);
  }
}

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
      const tryStep = (mayDrop: boolean): ReturnType<typeof step> =>
        withEachTorrent(() => step({ mayDrop, turn: Promise.allSettled(earlier) }));
      if (earlier.length === 0) return await tryStep(true);
      const hasFloor = downloadFloorBytes > 0 && statIfExists(directories.raw) !== undefined;
      if (hasFloor && freeBytes(directories.raw) < downloadFloorBytes) await waitForEarlier();
      try {
        return await tryStep(false);
      } catch (error) {
        if (!(error instanceof TooLittleDisk)) throw error;
        await waitForEarlier();
        return await tryStep(true);
      }
    };
    const done = run(job, withRoom);
    running.add(done);
    await done.finally(() => running.delete(done));
  };
  await pMap(jobs, start, { concurrency: budget.sequential ? 1 : concurrency });
}
