// The store or a folder of Parquet, opened for a question.

import { Superseded } from "../../engine/copies/superseded.ts";
import { Engine } from "../../engine/engine.ts";
import type { Question } from "../../engine/question.ts";
import { type Consumer, feed, type Records } from "../../engine/reading.ts";
import { hasTextRule, type Selection } from "../../engine/select/selection.ts";
import { type Unmatched, unmatchedOf } from "../../engine/select/unmatched.ts";
import type { Part } from "../../engine/sources/part.ts";
import { partMayMatch } from "../../engine/sources/read-shards.ts";
import { storeParts } from "../../engine/sources/store-parts.ts";
import { type Held, Tally } from "../../engine/tally.ts";
import type { Month } from "../../records/months.ts";
import { countRows } from "../../records/row-mask.ts";
import { CONTEXT_FIELDS, type RecordType } from "../../records/schema.ts";
import { Inventory } from "../../store/inventory.ts";
import type { Workspace } from "../workspace.ts";
import { checkFields } from "./check-fields.ts";
import { findNotHeld, type NotHeld } from "./not-held.ts";

export type Scope =
  /** With a `subreddit`, the context of its records is looked up in it alone. */
  | { kind: "store"; months?: Month[]; subreddit?: string }
  | { kind: "folder"; path: string; parts: Part[] };

/** Reading this many rows takes a second or so. */
const LONG_SCAN_ROWS = 5_000_000;
/** Where more than one row in this many is kept, nearly every block has one. */
const ROWS_PER_KEPT = 1000;

export interface ScopeSummary {
  /** Whether the scope has anything of the types, subreddits and user that were asked for. */
  holdsAny: boolean;
  notHeld: NotHeld;
  /** Empty where the reading stopped early, since then there is no telling. */
  unmatched: Unmatched[];
  /** A long scan gave few records, and an index would have spared it. */
  lacksIndex: boolean;
}

export class ShardRecords implements Records {
  readonly isColumnar = true;
  readonly parts: Part[];
  /** The parts whose records can be in the answer. */
  readonly shapes: Part[];
  readonly storedContext: string[];
  readonly contextScope?: Selection;
  /** The parts as they are stored, without the fields that were added. */
  readonly #stored: Part[];
  /** It is the one that applies the question's own selection. */
  #firstPass?: { tally: Tally; isWhole: boolean };

  /** The `added` fields join those that each record has. */
  constructor(
    readonly engine: Engine,
    readonly scope: Scope,
    readonly inventory: Inventory | undefined,
    readonly question: Question,
    added: string[] = [],
  ) {
    const { types, wholeThreads, selection: { subreddits, authors, pseudonyms } } = question;
    const named = { subreddits, authors: wholeThreads ? undefined : authors };
    const isAsked = (part: Part): boolean =>
      (wholeThreads || types.includes(part.type)) && partMayMatch(named, { ...part, times: undefined });
    const held = scope.kind === "store" ? storeParts(inventory!, { months: scope.months, subreddits }) : scope.parts;
    // The whole line cannot be vouched for.
    const fieldsOf = ({ fields }: Part): string[] =>
      [...new Set([...fields, ...added])].filter((name) => !pseudonyms || name !== "raw");
    this.parts = held.map((part) => ({ ...part, fields: fieldsOf(part) }));
    this.shapes = this.parts.filter(isAsked);
    this.#stored = held.filter(isAsked);

    const comments = this.#stored.filter(({ type }) => type === "comments");
    const isStored = (name: string): boolean =>
      scope.kind === "folder" && comments.every(({ fields }) => fields.includes(name));
    this.storedContext = CONTEXT_FIELDS.filter(isStored);
    if (scope.kind === "store" && scope.subreddit) this.contextScope = { subreddits: [scope.subreddit] };
  }

  checkFields(names: string[]): void {
    checkFields(this.#stored, this.question.selection, names);
  }

  async read(
    types: readonly RecordType[],
    selection: Selection,
    consumer: Consumer,
    skipped?: Set<Part>,
  ): Promise<void> {
    const { engine, inventory: cache } = this;
    // Context may lie in a unit that has none of the subreddits that were asked for.
    const isAnywhere = consumer.sink.kind === "context" && !selection.subreddits;
    const ofTypes = this.parts.filter(({ type }) => types.includes(type));
    const parts = isAnywhere ? ofTypes.map((part) => ({ ...part, subreddits: undefined })) : ofTypes;
    const pass = { tally: new Tally(), isWhole: false };
    this.#firstPass ??= pass;
    const plan = engine.plan({ kind: "shards", parts }, selection, consumer.sink);
    await feed(consumer, pass.tally.watch(engine.run(plan, { cache, skipped, label: "reading" })));
    pass.isWhole = consumer.wantsMore;
  }

  async heldOf(type: RecordType): Promise<Held> {
    const parts = this.parts.filter((part) => part.type === type);
    const copies = new Superseded(this.engine, parts, this.inventory);
    let repeats = 0;
    for await (const { mask } of copies.masksOf(copies.segmentsWithRivals(parts))) {
      if (mask) repeats += countRows(mask);
    }
    return { records: parts.reduce((sum, { records }) => sum + records, 0), repeats };
  }

  #wouldGainFromIndex(): boolean {
    const { selection } = this.question;
    const { subreddits, authors, ids, linkIds } = selection;
    const { read, kept } = this.#firstPass?.tally ?? new Tally();
    const isLookUp = Boolean(subreddits ?? authors ?? ids ?? linkIds) || hasTextRule(selection);
    const units = this.shapes.filter((part) => !part.file && partMayMatch(selection, part));
    const unindexed = units.reduce((sum, { records, indexed = 0 }) => sum + records - indexed, 0);
    const isSelective = subreddits ? kept < read / 2 : kept < read / ROWS_PER_KEPT;
    return isLookUp && isSelective && Math.min(read, unindexed) >= LONG_SCAN_ROWS;
  }

  summary(): ScopeSummary {
    const { scope, parts, question: { types, selection } } = this;
    return {
      holdsAny: this.shapes.length > 0,
      notHeld: scope.kind === "store" ? findNotHeld(parts, types, selection, scope.months) : [],
      unmatched: this.#firstPass?.isWhole ? unmatchedOf(selection) : [],
      lacksIndex: this.#wouldGainFromIndex(),
    };
  }
}

export function openInventory({ directories }: Workspace, scope: Scope): Promise<Inventory> | undefined {
  return scope.kind === "store" ? Inventory.open(directories) : undefined;
}
