// A worker's part in reading a dump: one block of lines.

import type { Block } from "../../formats/dump/blocks.ts";
import type { DumpFile } from "../../formats/dump/dump-file.ts";
import type { ScanReport } from "../../formats/dump/line-audit.ts";
import { ScannedBlock } from "../../formats/dump/scanner.ts";
import { extentOf } from "../../records/census.ts";
import type { Rows } from "../../records/column-source.ts";
import { type IdKeys, keysOfColumn } from "../../records/id-set.ts";
import { RecordColumns } from "../../records/record-columns.ts";
import { isSourceField, outerFieldOf, schemaOf } from "../../records/schema.ts";
import { withScratch } from "../../runtime/kernel.ts";
import { limitOf, type PartialResult, REPEAT, type Sink } from "../plan.ts";
import type { Selector } from "../select/selector.ts";
import { collect } from "../sinks/collect.ts";
import { fieldsReadBy } from "../sinks/projection.ts";

export interface ScanTask extends Pick<DumpFile, "type" | "presumedType" | "partition"> {
  block: Block;
  sink: Sink;
  /** The rows that repeat no earlier record. Given when a block is scanned again because some did. */
  firstCopies?: Rows;
}

export interface Scan {
  report: ScanReport;
  /** Of every record in the block, kept or not. */
  keys: IdKeys;
  result: PartialResult;
}

export function scanBlock(selector: Selector, task: ScanTask): Scan {
  const { block, type, presumedType = type, partition, sink, firstCopies } = task;
  const { conditions = [] } = selector.selection;
  const named = [...fieldsReadBy(sink, []), ...conditions.map(({ field }) => field)].filter(isSourceField);
  const fields = schemaOf(type, named.flatMap((name) => [name, outerFieldOf(name) ?? name]));
  return withScratch(() => {
    const scanned = new ScannedBlock(block.lines, { type, presumedType, fields });
    const records = new RecordColumns(scanned, partition);
    const { rows, lineCount, refusals, others } = scanned;
    const keys = keysOfColumn(records.column("id"), rows);
    const extent = rows ? extentOf(records.column("subreddit"), records.column("created_utc"), rows) : undefined;

    const dropped: Record<string, number> = firstCopies ? { [REPEAT]: rows - firstCopies.length } : {};
    const kept = selector.select(records, firstCopies, { limit: limitOf(sink) }, dropped);
    const result = { type, rows: kept.rows, dropped, extent, otherRecords: others?.records, ...collect(sink, kept) };
    return { keys, result, report: { ...block, rows, lineCount, refusals, others, misfits: scanned.misfits } };
  });
}
