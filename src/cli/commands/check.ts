import { checkIndex } from "../../store/check/index.ts";
import { findLeftovers } from "../../store/check/leftovers.ts";
import { type Problem, REPAIR } from "../../store/check/problem.ts";
import { checkUnit } from "../../store/check/units.ts";
import { measureBudget } from "../../engine/budget.ts";
import { Pool } from "../../engine/pool.ts";
import { readDump } from "../../engine/sources/read-dump.ts";
import { describeDump, findDumps } from "../../formats/dump/dump-file.ts";
import { parseDumpName } from "../../records/dump-names.ts";
import type { Month } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { safeText } from "../../formats/text/safe-text.ts";
import { messageOf } from "../../runtime/errors.ts";
import { log } from "../../runtime/log.ts";
import { knownRecords } from "../../sources/catalog/counts.ts";
import { StoreIndex } from "../../store/index-db.ts";
import { indexPath, listUnits, unitFolder, unitLabel } from "../../store/layout.ts";
import { readRemovalList } from "../../store/removal-list.ts";
import type { Context } from "../context.ts";
import { EXIT } from "../exit-codes.ts";

/** Only a notice, since the editions of a month differ. */
function compareCount(subject: string, type: RecordType, month: Month, records: number): void {
  const known = knownRecords(type, month) ?? records;
  if (known !== records) {
    log.info`notice: ${subject} has ${records} records, and the published count is ${known} (${
      (records / known * 100).toFixed(1)
    }%)`;
  }
}

async function* checkDumps({ settings: { directories, workers }, screen }: Context): AsyncGenerator<Problem> {
  using pool = new Pool(measureBudget(workers), {});
  for (const path of await findDumps(directories.raw)) {
    const { type, month } = parseDumpName(path);
    if (!type) continue;
    try {
      const dump = await describeDump(path);
      using meter = screen.startMeter(dump.identity.name, "bytes", dump.identity.bytes);
      let records = 0;
      for await (const { rows } of readDump(pool, { dump, wanted: { fields: [] }, meter, onSkipped: async () => {} })) {
        records += rows;
      }
      if (month) compareCount(dump.identity.name, type, month, records);
    } catch (error) {
      yield {
        subject: path,
        problem: messageOf(error),
        remedy: month ? `arctic pull ${month} --type ${type} --force` : "get the file again",
      };
    }
  }
}

async function* findProblems(context: Context, deep: boolean): AsyncGenerator<Problem> {
  const { directories } = context.settings;
  let removals;
  try {
    removals = readRemovalList(directories)?.digests.at(-1);
  } catch (error) {
    yield { subject: "removal list", problem: messageOf(error), remedy: "restore forget.json from a copy" };
  }
  for await (const { path } of findLeftovers(directories)) {
    yield { subject: path, problem: "an interrupted run left it", remedy: REPAIR };
  }

  const checked = [];
  {
    using meter = deep ? context.screen.startMeter("hashing shards", "bytes") : undefined;
    for (const unit of await listUnits(directories)) {
      const { manifest, problems } = await checkUnit(unit, unitFolder(directories, unit), removals, meter);
      yield* problems;
      if (manifest && unit.kind === "month") compareCount(unitLabel(unit), unit.type, unit.name, manifest.records);
      checked.push({ unit, manifest });
    }
  }
  yield* await checkIndex(indexPath(directories), checked);
  if (deep) yield* checkDumps(context);
  log.info`checked ${checked.length} units of ${
    checked.reduce((sum, { manifest }) => sum + (manifest?.shards.length ?? 0), 0)
  } shards`;
}

export async function run(context: Context, { deep, repair }: { deep: boolean; repair: boolean }): Promise<number> {
  const { directories } = context.settings;
  await using report = context.report({ subject: "text", problem: "text", remedy: "text" });
  if (repair) {
    for await (const { path, clear } of findLeftovers(directories)) {
      await clear();
      log.info`cleared ${path}`;
    }
    await StoreIndex.rebuild(directories);
  }
  let problems = 0;
  for await (const problem of findProblems(context, deep)) {
    problems++;
    // A table would cut the remedy, which is there to be copied.
    if (context.isGlance) {
      await context.stdout.write(
        new TextEncoder().encode(safeText(`${problem.subject}: ${problem.problem}\n  remedy: ${problem.remedy}\n`)),
      );
    } else await report.print([problem]);
  }
  if (problems === 0) log.info`no problems`;
  return problems ? EXIT.failed : EXIT.done;
}
