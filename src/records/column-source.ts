import type { Column } from "./batch.ts";
import type { Field, RecordType } from "./schema.ts";

/** Row numbers in rising order. */
export type Rows = Uint32Array<ArrayBuffer>;

/** What a format holds: a block of scanned lines, or a Parquet row group. A column is decoded only when asked for. */
export interface StoredColumns {
  type: RecordType;
  rows: number;
  /**
   * The values of the field's key, in the field's type, of the chosen rows or of all. Undefined where no row can have
   * one. A field that is worked out from others, such as a length, is never asked for.
   */
  column(field: Field, chosen?: Rows): Column | undefined;
  /** Where the format keeps a dictionary of a text column, a test need run only on that. */
  dictionary?(field: Field): DictionaryView | undefined;
}

export interface DictionaryView {
  values: Column;
  size: number;
  /** Given a byte for each of `values`, an integer column that has that byte in place of each row's value. */
  substitute(bytes: Uint8Array, chosen?: Rows): Column;
}

export function rowRange(from: number, to: number): Rows {
  const rows = new Uint32Array(to - from);
  for (let index = 0; index < rows.length; index++) rows[index] = from + index;
  return rows;
}
