import { join, resolve } from "node:path";
import pMap from "p-map";
import { importDump } from "../../jobs/import/import-dump.ts";
import { describeDump, type DumpFile, findDumps } from "../../formats/dump/dump-file.ts";
import { STDIN } from "../../records/dump-names.ts";
import type { RecordType } from "../../records/schema.ts";
import { NoDataError, UsageError } from "../../runtime/errors.ts";
import { StoreIndex } from "../../store/index-db.ts";
import { unitFolder } from "../../store/layout.ts";
import { totalBytes } from "../../store/manifest.ts";
import { ShardFolder } from "../../store/shard-folder.ts";
import type { Context } from "../context.ts";
import { startConversions } from "../conversions.ts";
import { Targets } from "../targets.ts";

export interface ProcessArguments {
  inputs: string[];
  out?: string;
  type?: RecordType;
  extras: string[];
  force: boolean;
}

export async function run(context: Context, { inputs, out, type, extras, force }: ProcessArguments): Promise<number> {
  if (inputs.includes(STDIN) && !(out && type)) {
    throw new UsageError("standard input needs --out DIR, and --type comments or --type submissions");
  }
  await using report = context.report({
    file: "text",
    type: "text",
    shards: "int64",
    records: "int64",
    skipped_lines: "int64",
    bytes: "int64",
    path: "text",
  });
  using conversions = startConversions(context, extras);
  const found = (await Promise.all(inputs.map(findDumps))).flat();
  const files = [...new Map(found.map((file) => [resolve(file), file])).values()];
  if (files.length === 0) throw new NoDataError(`no .zst, .gz, .bz2, .xz or .jsonl file in ${inputs.join(", ")}`);

  const { directories } = context.settings;
  const folderOf = ({ stem, month, type }: DumpFile): ShardFolder =>
    out
      ? new ShardFolder(join(resolve(out), stem))
      : unitFolder(directories, { kind: month ? "month" : "file", name: month ?? stem, type });
  // In lower case, since the file system may not tell the cases apart.
  const claims = new Map<string, string>();
  const targets = new Targets();
  await pMap(files, (file) =>
    targets.attempt(file, async () => {
      const dump = await describeDump(file, type);
      const folder = folderOf(dump);
      const rival = claims.get(folder.path.toLowerCase());
      if (rival) throw new Error(`would replace ${rival}, which also goes to ${folder.path}; rename one of them`);
      claims.set(folder.path.toLowerCase(), file);
      const manifest = await importDump(conversions, { dump, folder, force, madeBy: "process", verified: false });
      const { shards, records, skippedLines } = manifest;
      await report.print([
        {
          file,
          type: dump.type,
          shards: shards.length,
          records,
          skipped_lines: skippedLines,
          bytes: totalBytes(manifest),
          path: folder.path,
        },
      ]);
    }), { concurrency: conversions.pool.budget.maxProcess });
  if (!out) await StoreIndex.refresh(directories);
  return targets.exitCode;
}
