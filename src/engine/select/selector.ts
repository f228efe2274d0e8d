// A selection, compiled for one worker: it chooses rows, and gives their columns with names replaced as it asks.

import { type Column, columnOf, takeRows } from "../../records/batch.ts";
import { rowRange, type Rows } from "../../records/column-source.ts";
import type { Interval } from "../../records/intervals.ts";
import { lengthsOf, type RecordColumns } from "../../records/record-columns.ts";
import { fieldNamed, ID_FIELDS, type RecordType, TEXT_FIELDS } from "../../records/schema.ts";
import { allocateZeroed } from "../../runtime/kernel.ts";
import { applyRule, compileRules, FORGET, type Rule, timeRule } from "./rules.ts";
import type { Selection } from "./selection.ts";

/** Changes the text of kept records. It gives the very same column back where nothing changes. */
export interface Rewriter {
  rewrite(column: Column, kept: KeptRecords): Column;
}

/** How one task narrows its plan's selection. */
export interface Narrowing {
  times?: Interval[];
  /** The source has been cleared under the selection's removal list, so that need not be applied again. */
  isCleared?: boolean;
  limit?: number;
}

/** The rows that passed. */
export class KeptRecords {
  readonly type: RecordType;
  readonly rows: number;
  /** Whether a column given so far differs from the source's. */
  isRewritten = false;
  readonly #rewritten = new Map<string, Column>();

  constructor(readonly records: RecordColumns, readonly chosen: Rows | undefined, readonly rewriters: Rewriter[]) {
    this.type = records.type;
    this.rows = chosen?.length ?? records.rows;
  }

  /** As the source has it. */
  original(name: string): Column {
    return this.records.column(name, this.chosen);
  }

  column(name: string): Column {
    if (name === "type") return takeRows(columnOf(name, "text", [this.type]), allocateZeroed(this.rows * 4), this.rows);
    if (name === "text") return { ...this.column(TEXT_FIELDS[this.type][0]), name };
    if (this.rewriters.length === 0) return this.original(name);
    const { derivation, key } = fieldNamed(name);
    // A length is counted again, or it would give away the length of a name.
    if (derivation === "length") return lengthsOf(name, this.column(key), this.rows);
    if (!this.#rewritten.has(name)) this.#rewritten.set(name, this.#rewrite(this.original(name)));
    return this.#rewritten.get(name)!;
  }

  #rewrite(original: Column): Column {
    if (original.type !== "text" || ID_FIELDS.includes(original.name)) return original;
    const column = this.rewriters.reduce((column, rewriter) => rewriter.rewrite(column, this), original);
    this.isRewritten ||= column !== original;
    return column;
  }
}

export class Selector {
  private constructor(
    readonly selection: Selection,
    readonly rules: Rule[],
    readonly redactor?: Rewriter,
    readonly pseudonyms?: Rewriter,
  ) {}

  static async compile(selection: Selection): Promise<Selector> {
    const { removals, pseudonyms } = selection;
    return new Selector(
      selection,
      await compileRules(selection),
      removals && new (await import("./redactor.ts")).Redactor(removals),
      pseudonyms && new (await import("./pseudonyms.ts")).Pseudonyms(pseudonyms),
    );
  }

  /** Among the `chosen` rows, or all. It adds the rows that each rule drops to `dropped`. */
  select(
    records: RecordColumns,
    chosen: Rows | undefined,
    { times, isCleared, limit }: Narrowing,
    dropped: Record<string, number>,
  ): KeptRecords {
    const rules = this.rules.filter((rule) => !(isCleared && rule.name === FORGET));
    if (times) rules.unshift(timeRule(times));
    let rows = chosen?.length ?? records.rows;
    for (const rule of rules) {
      if (rows === 0) break;
      const passing = applyRule(rule, records, chosen);
      dropped[rule.name] = (dropped[rule.name] ?? 0) + rows - passing.length;
      // Keeping the same `chosen` when no row was dropped lets the columns decoded so far be reused.
      if (passing.length < rows) chosen = passing;
      rows = passing.length;
    }
    if (limit && limit < rows) chosen = chosen?.slice(0, limit) ?? rowRange(0, limit);
    const rewriters = [isCleared ? undefined : this.redactor, this.pseudonyms];
    return new KeptRecords(records, chosen, rewriters.filter((rewriter) => rewriter !== undefined));
  }
}
