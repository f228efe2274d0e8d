import { publish } from "../../jobs/publish/publish.ts";
import type { Published } from "../../jobs/publish/publish-month.ts";
import { log } from "../../runtime/log.ts";
import type { Context } from "../context.ts";
import { EXIT } from "../exit-codes.ts";
import { type SlicedChoice, withinSlice } from "../slicing.ts";
import { Targets } from "../targets.ts";

export interface PublishArguments extends SlicedChoice {
  repo?: string;
  commit?: boolean;
  commitEvery?: number;
  private?: boolean;
  index?: boolean;
  keep?: boolean;
  force?: boolean;
  stallMs: number;
}

const FIELDS = {
  month: "text",
  type: "text",
  state: "text",
  shards: "int64",
  records: "int64",
  bytes: "int64",
} as const;

export async function run(context: Context, args: PublishArguments): Promise<number> {
  const { types, stallMs, repo = "arctic", commit = false, keep = false, force = false } = args;
  const report = context.report(FIELDS);
  const months = withinSlice(args);
  if (!months) return await report.closeAfter(Promise.resolve(EXIT.done));
  const commitShards = args.commitEvery ?? context.settings.commitShards;
  const request = {
    ...months,
    types,
    stallMs,
    repo,
    commits: commit,
    commitShards,
    mustBePrivate: args.private ?? false,
    indexes: args.index ?? false,
    keep,
    force,
  };
  const targets = new Targets<Published>((published) => report.print([published]));
  await report.closeAfter(publish(context.workspace(), request, targets.onOutcome));
  if (!commit) log.info`that was a dry run; add --commit to upload`;
  return targets.exitCode;
}
