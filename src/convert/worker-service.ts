// The tasks that any worker of the pool can take.

import type { Block } from "../dump/blocks.ts";
import type { ScanReport } from "../dump/line-audit.ts";
import { ScannedBlock } from "../dump/scanner.ts";
import { type Batch, toBatch } from "../records/batch.ts";
import { type RecordType, schemaOf } from "../records/schema.ts";
import { withScratch } from "../runtime/kernel.ts";

export { encodeGroup } from "../parquet/group-writer.ts";

export interface ScanTask {
  block: Block;
  type: RecordType;
  extras: string[];
}

export function scan({ block, type, extras }: ScanTask): ScanReport & { batch: Batch } {
  return withScratch(() => {
    const fields = schemaOf(type, extras);
    const scanned = new ScannedBlock(block.lines, type, fields);
    const { rows, lineCount, refusals, foreignLine } = scanned;
    const batch = toBatch({ rows, columns: fields.map((field) => scanned.column(field)) });
    return { ...block, rows, lineCount, refusals, foreignLine, batch };
  });
}
