// Rows that an earlier step has read, as a source of columns for the next.

import { copyIn } from "../runtime/kernel.ts";
import { type Column, columnNamed, type Table, takeRows } from "./batch.ts";
import type { Rows } from "./column-source.ts";
import { RecordColumns } from "./record-columns.ts";

/** In front of a column's name, it says that a later step needs the column, and the output does not. */
const HELPER = "\0";

export const asHelper = (name: string): string => HELPER + name;

export const isHelper = (name: string): boolean => name.startsWith(HELPER);
export const withoutHelperMark = (name: string): string => isHelper(name) ? name.slice(HELPER.length) : name;

export class BatchRecords extends RecordColumns {
  /** Nothing is made from their type, since they hold all that depends on it. */
  constructor(readonly table: Table) {
    super({ type: "comments", rows: table.rows, column: () => undefined });
  }

  #find(name: string): Column | undefined {
    return columnNamed(this.table, name) ?? columnNamed(this.table, HELPER + name);
  }

  override holds(name: string): boolean {
    return this.#find(name) !== undefined;
  }

  override column(name: string, chosen?: Rows): Column {
    const held = this.#find(name);
    if (!held) return super.column(name, chosen);
    return { ...chosen ? takeRows(held, copyIn(chosen), chosen.length) : held, name };
  }
}
