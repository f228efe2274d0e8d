import { type ImportedUnit, importFiles, type ImportRequest } from "../../jobs/import/import-files.ts";
import { STDIN } from "../../records/dump-names.ts";
import { UsageError } from "../../runtime/errors.ts";
import { totalBytes } from "../../store/manifest.ts";
import { tellOfUnmatched } from "../closing-notes.ts";
import type { Context } from "../context.ts";
import { absolutePath } from "../settings.ts";
import { Targets } from "../targets.ts";

const FIELDS = {
  file: "text",
  type: "text",
  shards: "int64",
  records: "int64",
  skipped_lines: "int64",
  bytes: "int64",
  path: "text",
} as const;

export async function run(context: Context, args: ImportRequest): Promise<number> {
  const { inputs, out, types } = args;
  if (inputs.includes(STDIN) && !(out && types?.length === 1)) {
    throw new UsageError("standard input needs --out DIR, and --type comments or --type submissions");
  }
  const report = context.report(FIELDS);
  const targets = new Targets<ImportedUnit[]>((units, file) =>
    report.print(units.map(({ manifest, path }) => ({
      file,
      type: manifest.type,
      shards: manifest.shards.length,
      records: manifest.records,
      skipped_lines: manifest.skippedLines,
      bytes: totalBytes(manifest),
      path,
    })))
  );
  const request = { ...args, out: out && absolutePath(out) };
  tellOfUnmatched(await report.closeAfter(importFiles(context.workspace(), request, targets.onOutcome)));
  return targets.exitCode;
}
