// Where selected comments and submissions are printed, and so which of their columns are read.

import type { PartialResult, Sink } from "../engine/plan.ts";
import { DERIVED_FIELDS } from "../engine/sinks/projection.ts";
import { type FieldChoice, type OutputOptions, planLayout } from "../formats/text/layout.ts";
import type { TreeRecord } from "../formats/text/thread-tree.ts";
import type { RecordConsumer, Shape } from "../jobs/record-consumer.ts";
import { valuesOf } from "../records/batch.ts";
import { fieldNames, RECORD_TYPES, TEXT_FIELDS } from "../records/schema.ts";
import { release } from "../runtime/buffers.ts";
import { log } from "../runtime/log.ts";
import type { Context } from "./context.ts";
import { type Destination, Printer } from "./printer.ts";

/** All the columns side by side would leave a terminal no room for the text. */
const AT_A_GLANCE = ["created_at", "subreddit", "author", "score", "text"];
const MAX_TREE_RECORDS = 100_000;

function fieldChoice(shapes: Shape[], isGlance: boolean): FieldChoice {
  const types = RECORD_TYPES.filter((type) => shapes.some((shape) => shape.type === type));
  const inTypeOrder = types.flatMap((type) => shapes.filter((shape) => shape.type === type));
  const held = [...new Set(inTypeOrder.flatMap((shape) => shape.fields))];
  const shown = isGlance ? AT_A_GLANCE : held;
  return {
    valid: [...new Set([...RECORD_TYPES.flatMap((type) => fieldNames(type)), ...held, ...DERIVED_FIELDS])],
    usual: types.length > 1 ? [...new Set(["type", ...shown])] : shown,
    url: "permalink",
    raw: types.flatMap((type) => TEXT_FIELDS[type]),
  };
}

export class PrintedRecords extends Printer implements RecordConsumer {
  readonly sink: Sink;

  constructor(shapes: Shape[], options: OutputOptions, destination: Destination, isGlance = false) {
    super(planLayout(options, fieldChoice(shapes, isGlance)), options, destination);
    const { layout } = this;
    const fields = layout.ownFields ? undefined : [...new Set(layout.fields)];
    // Only this thread can count up to a limit, or align a table.
    const isMadeHere = options.limit > 0 || layout.format === "table";
    this.sink = isMadeHere ? { kind: "rows", fields, limit: options.limit } : { kind: "text", fields, layout };
  }

  async take({ rows, text, batch }: PartialResult): Promise<void> {
    if (text) await this.printRendered(text, rows);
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

  take({ batch }: PartialResult): Promise<void> {
    const columns = batch?.columns.map(({ name }) => ({ name, values: valuesOf(batch, name) })) ?? [];
    for (let row = 0; row < (batch?.rows ?? 0); row++) {
      this.#records.push(Object.fromEntries(columns.map(({ name, values }) => [name, values[row]])));
    }
    return Promise.resolve();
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

/** A terminal that has not been asked for anything else gets a short table, or with `threads` a tree. */
export async function openRecordOutput(
  { settings: { output }, stdout, isGlance }: Context,
  shapes: Shape[],
  threads = false,
): Promise<RecordConsumer> {
  if (isGlance && threads) {
    return new PrintedTrees(await import("../formats/text/thread-tree.ts"), output.limit, stdout);
  }
  return new PrintedRecords(shapes, output, stdout, isGlance);
}
