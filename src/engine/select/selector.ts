import { type Batch, type Column, columnOf, takeRows, toBatch } from "../../records/batch.ts";
import type { Rows } from "../../records/column-source.ts";
import type { RecordColumns } from "../../records/record-columns.ts";
import type { Interval } from "../../records/intervals.ts";
import { fieldNamed } from "../../records/schema.ts";
import type { Layout } from "../../formats/text/layout.ts";
import { render } from "../../formats/text/render.ts";
import { copyIn } from "../../runtime/kernel.ts";
import type { Pseudonyms } from "./pseudonyms.ts";
import { applyRule, compileRules, type Rule, timeRule } from "./rules.ts";
import { type Selection, TEXT_FIELDS } from "./selection.ts";

/** What one task is to give back. */
export interface Wanted {
  /** `type` is a field too, and `text` is the body or the title. */
  fields: string[];
  /** Print the rows in the worker. */
  layout?: Layout;
  /** Narrows the selection for this task. */
  times?: Interval[];
  /** Stop after this many rows. */
  limit?: number;
}

export interface Selected {
  rows: number;
  /** By rule. A row counts for the first rule that it fails. */
  dropped: Record<string, number>;
  /** One of the two, unless no row was kept. */
  batch?: Batch;
  rendered?: Uint8Array<ArrayBuffer>;
}

/** A selection, ready to apply in this thread. */
export class Selector {
  private constructor(readonly selection: Selection, readonly rules: Rule[], readonly pseudonyms?: Pseudonyms) {}

  static async compile(selection: Selection): Promise<Selector> {
    const { pseudonymKey: key } = selection;
    return new Selector(
      selection,
      compileRules(selection),
      key ? new (await import("./pseudonyms.ts")).Pseudonyms(key) : undefined,
    );
  }

  select(source: RecordColumns, { fields, layout, times, limit }: Wanted, chosen?: Rows): Selected {
    const dropped: Record<string, number> = {};
    let rows = chosen?.length ?? source.rows;
    for (const rule of times ? [timeRule(times), ...this.rules] : this.rules) {
      if (rows === 0) break;
      const kept = applyRule(rule, source, chosen);
      dropped[rule.name] = (dropped[rule.name] ?? 0) + rows - kept.length;
      if (kept.length < rows) [chosen, rows] = [kept, kept.length];
    }
    if (rows === 0) return { rows, dropped };
    if (limit && limit < rows) {
      [chosen, rows] = [chosen?.slice(0, limit) ?? new Uint32Array(limit).map((_, row) => row), limit];
    }

    const read = (name: string): Column => source.column(name, chosen);
    const columns = fields.map((name) => {
      if (name === "type") return takeRows(columnOf(name, "text", [source.type]), copyIn(new Uint32Array(rows)), rows);
      const stored = name === "text" ? TEXT_FIELDS[source.type][0] : name;
      return { ...this.pseudonyms?.column(fieldNamed(stored), rows, read) ?? read(stored), name };
    });
    return {
      rows,
      dropped,
      ...layout ? { rendered: render(layout, { rows, columns }) } : { batch: toBatch({ rows, columns }) },
    };
  }
}
