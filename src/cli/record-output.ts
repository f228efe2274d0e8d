// Where selected comments and submissions are printed, and so which of their columns are read.

import type { PartialResult, Sink } from "../engine/plan.ts";
import type { Question } from "../engine/question.ts";
import type { Shape } from "../engine/reading.ts";
import { hasTextRule } from "../engine/select/selection.ts";
import { type Layout, type OutputOptions, planLayout } from "../formats/text/layout.ts";
import type { TreeRecord } from "../formats/text/thread-tree.ts";
import type { RecordConsumer } from "../jobs/output.ts";
import { rowsOf } from "../records/batch.ts";
import { DERIVED_FIELDS } from "../records/derived-fields.ts";
import { COMPUTED_FIELDS, fieldNames, RECORD_TYPES, TEXT_FIELDS } from "../records/schema.ts";
import { release } from "../runtime/buffers.ts";
import { log } from "../runtime/log.ts";
import type { Context } from "./context.ts";
import { type Destination, Printer } from "./printer.ts";

/** All the columns side by side would leave a terminal no room for the text. */
const AT_A_GLANCE = ["created_at", "subreddit", "author", "score", "text"];
const MAX_TREE_RECORDS = 100_000;

/** With `atAGlance`, those fields and the usual few are all that is printed unless others are named. */
export function layOutRecords(shapes: Shape[], options: OutputOptions, atAGlance?: string[]): Layout {
  const types = RECORD_TYPES.filter((type) => shapes.some((shape) => shape.type === type));
  const inTypeOrder = types.flatMap((type) => shapes.filter((shape) => shape.type === type));
  const held = [...new Set(inTypeOrder.flatMap((shape) => shape.fields))];
  const shown = atAGlance ? [...new Set([...AT_A_GLANCE, ...atAGlance])] : held;
  return planLayout(options, {
    valid: [
      ...new Set([...RECORD_TYPES.flatMap((type) => fieldNames(type)), ...held, ...DERIVED_FIELDS, ...COMPUTED_FIELDS]),
    ],
    usual: types.length > 1 ? [...new Set(["type", ...shown])] : shown,
    url: "permalink",
    raw: types.flatMap((type) => TEXT_FIELDS[type]),
  });
}

/** Undefined where each record is printed with its own. */
export function printedFields({ ownFields, fields }: Layout): string[] | undefined {
  return ownFields ? undefined : [...new Set(fields)];
}

export class PrintedRecords extends Printer implements RecordConsumer {
  readonly sink: Sink;

  constructor(layout: Layout, options: OutputOptions, destination: Destination, helpers?: string[]) {
    super(layout, options, destination);
    const fields = printedFields(layout);
    // Only this thread can count up to a limit, align a table or add to a workbook.
    const isMadeHere = options.limit > 0 || layout.format === "table" || layout.format === "xlsx";
    this.sink = isMadeHere ? { kind: "rows", fields, helpers, limit: options.limit } : { kind: "text", fields, layout };
  }

  async take({ rows, text, guardedCells, batch }: PartialResult): Promise<void> {
    if (text) await this.printRendered(text, rows, guardedCells);
    if (batch) await this.printBatch(batch);
    for (const { buffer } of text ?? (batch ? [batch] : [])) release(buffer);
  }
}

class PrintedTrees implements RecordConsumer {
  readonly sink: Sink;
  readonly #records: TreeRecord[] = [];

  constructor(
    readonly tree: typeof import("../formats/text/thread-tree.ts"),
    readonly limit: number,
    readonly terminal: Destination,
  ) {
    this.sink = { kind: "rows", fields: tree.TREE_FIELDS };
  }

  get wantsMore(): boolean {
    return this.#records.length < MAX_TREE_RECORDS;
  }

  take({ batch }: PartialResult): void {
    for (const record of batch ? rowsOf(batch) : []) this.#records.push(record);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    const { write, width, color } = this.terminal;
    for (const text of this.tree.threadTrees(this.#records, width!, color).take(this.limit || Infinity)) {
      if (!await write(new TextEncoder().encode(text))) return;
    }
    if (!this.wantsMore) {
      log.warn`the tree stops after ${this.#records.length} records, so it lacks some; -o jsonl prints them all`;
    }
  }
}

/** A terminal that has not been asked for anything else gets a short table, or for whole threads a tree. */
export async function openRecordOutput(
  { settings: { output }, stdout, isGlance }: Context,
  shapes: Shape[],
  { wholeThreads, sort = [], selection }: Omit<Question, "types">,
  extras: string[],
): Promise<RecordConsumer> {
  if (isGlance && wholeThreads && sort.length === 0) {
    return new PrintedTrees(await import("../formats/text/thread-tree.ts"), output.limit, stdout);
  }
  const sortedBy = sort.map(({ field }) => field).filter((field) => field !== "created_utc");
  const layout = layOutRecords(shapes, output, isGlance ? [...sortedBy, ...extras] : undefined);
  if (layout.format !== "table" || !stdout.width || !hasTextRule(selection)) {
    return new PrintedRecords(layout, output, stdout);
  }
  const printer = new PrintedRecords(layout, output, stdout, layout.fields.includes("text") ? ["selftext"] : undefined);
  printer.markedLines = (await import("./matched-lines.ts")).matchedLines(selection, stdout.width);
  return printer;
}
