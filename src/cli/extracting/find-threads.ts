import pLimit from "p-limit";
import { tallied } from "../../jobs/extract/extract-input.ts";
import { Extraction } from "../../jobs/extract/extraction.ts";
import { type Input } from "../../jobs/extract/inputs.ts";
import { type RecordType } from "../../records/schema.ts";
import { FoundThreads, type ThreadIds } from "../../engine/select/threads.ts";
import { freeBytes } from "../../store/disk.ts";
import { eachInput, type Job } from "./job.ts";

/** The first pass of `--threads`. Returns the discussions, and the inputs that are worth a second pass. */
export async function findThreads(
  job: Job,
  types: readonly RecordType[],
  extraction?: Extraction,
): Promise<{ threads: ThreadIds; inputs: Input[] }> {
  const { context: { settings: { directories, minFreeBytes } }, conversions } = job;
  const converting = pLimit(conversions.pool.budget.maxProcess);
  const searched = job.inputs.filter(({ type }) => !type || types.includes(type));
  const failed = new Set(searched);
  const all = new FoundThreads();
  await eachInput(job, searched, async (input) => {
    const search = async (): Promise<ThreadIds> => {
      const { dump } = await input.open();
      const found = new FoundThreads();
      await converting(async () => {
        for await (const { batch } of tallied(conversions, dump).read(FoundThreads.wanted(dump.type))) {
          found.addMatches(dump.type, batch);
        }
      });
      if (freeBytes(directories.raw) < minFreeBytes + 3 * (dump.identity.bytes ?? 0)) await input.discard();
      return found.list();
    };
    const basis = [input.month ?? await input.identity(), conversions.settings.removals];
    all.add(await (extraction?.remember(`${input.type}-${input.stem}`, basis, search) ?? search()));
    failed.delete(input);
  });
  return { threads: all.list(), inputs: job.inputs.filter((input) => !failed.has(input)) };
}
