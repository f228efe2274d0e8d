import { pull, type Pulled } from "../../jobs/pull/pull.ts";
import type { Value } from "../../records/batch.ts";
import { UsageError } from "../../runtime/errors.ts";
import type { DatasetAddress } from "../../sources/hub/address.ts";
import { tellOfUnmatched } from "../closing-notes.ts";
import type { Context } from "../context.ts";
import { EXIT } from "../exit-codes.ts";
import { type SlicedChoice, withinSlice } from "../slicing.ts";
import { Targets } from "../targets.ts";

export interface PullArguments extends SlicedChoice {
  source?: DatasetAddress;
  process: boolean;
  extras: string[];
  indexes: boolean;
  stallMs: number;
  force: boolean;
}

function rowOf({ month, type, download, manifest }: Pulled): Record<string, Value | undefined> {
  return {
    month,
    type,
    state: download?.state ?? "imported",
    bytes: download?.bytes ?? manifest?.source.bytes,
    shards: manifest?.shards.length,
    records: manifest?.records,
    skipped_lines: manifest?.skippedLines,
    seconds: download && Number(download.seconds.toFixed(2)),
    info_hash: download?.infoHash,
    path: download?.path,
  };
}

export async function run(context: Context, args: PullArguments): Promise<number> {
  const { source, types, extras, indexes, stallMs, force } = args;
  const converts = args.process || source !== undefined;
  if (source && extras.length) {
    throw new UsageError("--with needs the dumps, since a dataset has only the usual columns");
  }
  if (indexes && !converts) throw new UsageError("--index needs --process");
  if (extras.length && !converts) throw new UsageError("--with needs --process");
  const report = context.report<string>({
    month: "text",
    type: "text",
    state: "text",
    bytes: "int64",
    ...(converts ? { shards: "int64", records: "int64", skipped_lines: "int64" } : {}),
    ...(context.isGlance ? {} : { seconds: "double", info_hash: "text" }),
    path: "text",
  });
  const months = withinSlice(args);
  if (!months) return await report.closeAfter(Promise.resolve(EXIT.done));
  const request = { ...months, types, converts, extras, indexes, stallMs, force };
  const targets = new Targets<Pulled>((pulled) => report.print([rowOf(pulled)]));
  if (source) {
    const { pullDataset } = await import("../../jobs/pull/pull-dataset.ts");
    await report.closeAfter(pullDataset(context.workspace(), { ...request, source }, targets.onOutcome));
  } else tellOfUnmatched(await report.closeAfter(pull(context.workspace(), request, targets.onOutcome)));
  return targets.exitCode;
}
