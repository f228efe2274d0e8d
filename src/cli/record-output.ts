// Where selected comments and submissions go, and so which of their columns are read.

import { valuesOf } from "../records/batch.ts";
import { RECORD_TYPES, type RecordType, schemaOf } from "../records/schema.ts";
import { type OutputOptions, planLayout } from "../formats/text/layout.ts";
import type { TreeRecord } from "../formats/text/thread-tree.ts";
import { log } from "../runtime/log.ts";
import { TEXT_FIELDS } from "../engine/select/selection.ts";
import type { Selected, Wanted } from "../engine/select/selector.ts";
import type { Context } from "./context.ts";
import { type Destination, Printer } from "./printer.ts";

/** What an input has to offer. */
export interface Offer {
  type: RecordType;
  fields: string[];
}

export interface RecordOutput extends AsyncDisposable {
  readonly rows: number;
  readonly wantsMore: boolean;
  wanted(offer: Offer): Wanted;
  take(selected: Selected): Promise<void>;
}

/** All the columns side by side would leave a terminal no room for the text. */
const AT_A_GLANCE = ["type", "created_at", "subreddit", "author", "score", "text"];
/** Fields that are made on the way, whatever the input holds. */
const DERIVED = ["type", "text", "permalink"];
const MAX_TREE_RECORDS = 100_000;

export class PrintedRecords extends Printer implements RecordOutput {
  constructor(offers: Offer[], options: OutputOptions, destination: Destination, isGlance = false) {
    const types = RECORD_TYPES.filter((type) => offers.some((offer) => offer.type === type));
    const held = [
      ...new Set(
        types.flatMap((type) => offers.filter((offer) => offer.type === type).flatMap((offer) => offer.fields)),
      ),
    ];
    const usual = ["type", ...isGlance ? AT_A_GLANCE.slice(1) : held].slice(types.length > 1 ? 0 : 1);
    const valid = [
      ...new Set([...RECORD_TYPES.flatMap((type) => schemaOf(type).map((field) => field.name)), ...held, ...DERIVED]),
    ];
    super(
      planLayout(options, { valid, usual, url: "permalink", raw: types.flatMap((type) => TEXT_FIELDS[type]) }),
      options,
      destination,
    );
  }

  wanted(offer: Offer): Wanted {
    const { layout, options: { limit } } = this;
    const fields = layout.ownFields
      ? offer.fields
      : [...new Set(layout.fields)].filter((name) => DERIVED.includes(name) || offer.fields.includes(name));
    // Only this thread can count up to a limit, or align a table.
    return { fields, limit, layout: limit || layout.format === "table" ? undefined : layout };
  }

  async take({ rows, rendered, batch }: Selected): Promise<void> {
    if (rendered) await this.printRendered(rendered, rows);
    else if (batch) await this.printBatch(batch);
  }
}

class PrintedTrees implements RecordOutput {
  readonly #records: TreeRecord[] = [];

  constructor(
    readonly tree: typeof import("../formats/text/thread-tree.ts"),
    readonly limit: number,
    readonly terminal: Destination,
  ) {}

  get rows(): number {
    return this.#records.length;
  }

  get wantsMore(): boolean {
    return this.rows < MAX_TREE_RECORDS;
  }

  wanted(offer: Offer): Wanted {
    return { fields: this.tree.TREE_FIELDS.filter((name) => name === "type" || offer.fields.includes(name)) };
  }

  take({ batch }: Selected): Promise<void> {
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
      log.warn`the tree stops after ${this.rows} records, so it lacks some; -o jsonl prints them all`;
    }
  }
}

/** A terminal that has not been asked for anything else gets a short table, or with `threads` a tree. */
export async function openRecordOutput(
  { settings: { output }, stdout, isGlance }: Context,
  offers: Offer[],
  threads = false,
): Promise<RecordOutput> {
  if (isGlance && threads) {
    return new PrintedTrees(await import("../formats/text/thread-tree.ts"), output.limit, stdout);
  }
  return new PrintedRecords(offers, output, stdout, isGlance);
}
