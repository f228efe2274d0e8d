// A selection, compiled for one worker.

import { rowRange, type Rows, type StoredColumns } from "../../records/column-source.ts";
import type { Interval } from "../../records/intervals.ts";
import { RecordColumns } from "../../records/record-columns.ts";
import { ENTITY_DECODER, KeptRecords, type Matching, type Rewriter } from "./kept-records.ts";
import { applyRule, compileRules, FORGET, type Rule, timeRule } from "./rules.ts";
import type { Selection } from "./selection.ts";

/** How one task narrows its plan's selection. */
export interface Narrowing {
  times?: Interval[];
  /** The source has been cleared under the selection's removal list, so that need not be applied again. */
  isCleared?: boolean;
  limit?: number;
}

async function compileMatching({ selection, types }: NonNullable<Selection["matching"]>): Promise<Matching> {
  const terms = new (await import("./terms.ts")).Terms(selection);
  if (!types) return { terms };
  const rules = await compileRules(selection);
  const narrow: Matching["narrow"] = (records, chosen) => {
    if (!types.includes(records.type)) return new Uint32Array();
    return rules.reduce((rows, rule) => applyRule(rule, records, rows), chosen ?? rowRange(0, records.rows));
  };
  return { terms, narrow };
}

export class Selector {
  private constructor(
    readonly selection: Selection,
    readonly rules: Rule[],
    readonly redactor?: Rewriter,
    readonly pseudonyms?: Rewriter,
    readonly matching?: Matching,
  ) {}

  static async compile(selection: Selection): Promise<Selector> {
    const { removals, pseudonyms, matching } = selection;
    return new Selector(
      selection,
      await compileRules(selection),
      removals && new (await import("./redactor.ts")).Redactor(removals),
      pseudonyms && new (await import("./pseudonyms.ts")).Pseudonyms(pseudonyms),
      matching && await compileMatching(matching),
    );
  }

  /**
   * A match on a forgotten name would show whose name `[deleted]` stands for. So where the matches have one, the rules
   * that can see it are applied again without it. Undefined where they have none.
   */
  #passingOnceRedacted(records: RecordColumns, chosen: Rows | undefined): Rows | undefined {
    if (!this.redactor) return undefined;
    const rules = this.rules.filter(({ namingFields }) => namingFields);
    const redacted = new KeptRecords(records, chosen, [this.redactor]);
    const { type, rows } = redacted;
    for (const field of rules.flatMap((rule) => rule.namingFields!(type))) redacted.column(field);
    if (!redacted.isRewritten) return undefined;
    const column: StoredColumns["column"] = ({ name }, some) => (some ? redacted.only(some) : redacted).column(name);
    const view = new RecordColumns({ type, rows, column });
    const places = rules.reduce((places, rule) => applyRule(rule, view, places), rowRange(0, rows));
    return chosen ? places.map((place) => chosen[place]) : places;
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
    const decoder = this.selection.decodesEntities ? ENTITY_DECODER : undefined;
    const rewriters = [isCleared ? undefined : this.redactor, this.pseudonyms, decoder].filter((each) =>
      each !== undefined
    );
    let beforeText: KeptRecords | undefined;
    let rows = chosen?.length ?? records.rows;
    for (const rule of rules) {
      if (rows === 0) break;
      if (rule.isOnText) beforeText ??= new KeptRecords(records, chosen, rewriters);
      const passing = applyRule(rule, records, chosen);
      dropped[rule.name] = (dropped[rule.name] ?? 0) + rows - passing.length;
      // Keeping the same `chosen` when no row was dropped lets the columns decoded so far be reused.
      if (passing.length < rows) chosen = passing;
      rows = passing.length;
    }
    const stillPassing = isCleared || rows === 0 ? undefined : this.#passingOnceRedacted(records, chosen);
    if (stillPassing) {
      dropped[FORGET] += rows - stillPassing.length;
      chosen = stillPassing;
      rows = stillPassing.length;
    }
    if (limit && limit < rows) chosen = chosen?.slice(0, limit) ?? rowRange(0, limit);
    const kept = new KeptRecords(records, chosen, rewriters, this.matching);
    kept.beforeText = beforeText ?? kept;
    return kept;
  }
}
