// `--out`, for `extract` and `query`: how the output flags describe the files, and the summary of what was written.

import type { WrittenInput } from "../jobs/extract/write-input.ts";
import type { FolderOutput, TextFormat } from "../jobs/output.ts";
import { UsageError } from "../runtime/errors.ts";
import { writeAll } from "../runtime/files.ts";
import { log } from "../runtime/log.ts";
import { Context } from "./context.ts";
import { Report } from "./printer.ts";
import { layOutRecords, printedFields, PrintedRecords } from "./record-output.ts";
import type { SelectionFlags } from "./selection.ts";
import { absolutePath } from "./settings.ts";

const SUMMARY_FIELDS = {
  input: "text",
  type: "text",
  read: "int64",
  skipped_lines: "int64",
  records: "int64",
  bytes: "int64",
  path: "text",
} as const;

/** Undefined for Parquet. */
function textFormat({ settings: { output, formatChosen } }: Context): TextFormat | undefined {
  const { limit: _limit, ...settings } = output;
  if (!formatChosen && (output.fields.length || output.template !== undefined)) {
    throw new UsageError(
      "--fields and --template with --out need -o csv, tsv or jsonl; Parquet has the whole schema, and --with adds to it",
    );
  }
  if (!formatChosen) return undefined;
  const hasOwnExtension = /^(jsonl?|[ct]sv|xlsx)$/.test(output.format) && output.template === undefined;
  return {
    settings,
    extension: hasOwnExtension ? output.format : "txt",
    fieldsOf: (shapes) => printedFields(layOutRecords(shapes, output)),
    open: async (shape, file) => {
      const write = (bytes: Uint8Array): Promise<boolean> => writeAll(file, bytes).then(() => true);
      const printer = new PrintedRecords(layOutRecords([shape], output), { ...output, limit: 0 }, {
        color: false,
        write,
      });
      await printer.begin();
      return printer;
    },
  };
}

export function folderOutput(context: Context, out: string, force: boolean, { sort }: SelectionFlags): FolderOutput {
  const { limit } = context.settings.output;
  if (limit && !sort) {
    throw new UsageError("--limit would leave --out a partial dataset; use --sample or --take, or add --sort");
  }
  return { directory: absolutePath(out), text: textFormat(context), force, limit };
}

export class WrittenReport extends Report<keyof typeof SUMMARY_FIELDS> {
  /** The output flags describe the files, so the summary does without them. */
  constructor({ settings: { output }, stdout }: Context) {
    const format = stdout.width ? "table" : "jsonl";
    super(SUMMARY_FIELDS, { ...output, format, fields: [], template: undefined, header: true, limit: 0 }, stdout);
  }

  readonly add = ({ place, type, read, skipped, kept, bytes, path }: WrittenInput): Promise<number> =>
    this.print([{ input: place, type, read, skipped_lines: skipped, records: kept, bytes, path }]);
}

export function tellOfManifest(path: string | undefined): void {
  if (path) log.info`the selection, the inputs and the counts are in ${path}`;
}
