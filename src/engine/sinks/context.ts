// The two sinks of a look-up of context: the rows that ask for it, and the rows that give it.

import { type Column, integerColumn, nullColumn } from "../../records/batch.ts";
import { type IdKeys, keysOfColumn } from "../../records/id-set.ts";
import { fullname } from "../../records/ids.ts";
import { type ColumnShape, dealRows, type Packed, packRows, type Partitioned } from "../../records/packed-rows.ts";
import { heapBytes, heapWords } from "../../runtime/kernel.ts";
import { ID, type Join, PARENT, PARTITIONS, partitionsOf, QUOTED } from "../context/joins.ts";
import type { Projection } from "../plan.ts";
import { KeptRecords } from "../select/kept-records.ts";
import { columnNamesOf, project } from "./projection.ts";

export interface Replies {
  packed: Packed;
  names: string[];
  /** A key is 0 where the row names none, as no submission does. */
  threads: IdKeys;
  parents: IdKeys;
  /** 1 where the parent is a comment. */
  isNested: Uint8Array<ArrayBuffer>;
}

function parentsOf(kept: KeptRecords): Pick<Replies, "parents" | "isNested"> {
  const column = kept.original("parent_id");
  const offsets = heapWords(column.offsets, kept.rows + 1);
  const bytes = heapBytes(column.data, offsets[kept.rows]);
  const digit = fullname("comments", "").charCodeAt(1);
  const isNested = new Uint8Array(kept.rows);
  for (let row = 0; row < kept.rows; row++) {
    isNested[row] = Number(offsets[row + 1] > offsets[row] && bytes[offsets[row] + 1] === digit);
  }
  return { isNested, parents: keysOfColumn(column, kept.rows) };
}

export function collectReplies(kept: KeptRecords, projection: Projection): Replies {
  const threads = keysOfColumn(kept.original("link_id"), kept.rows);
  return { packed: packRows(project(kept, projection)), names: columnNamesOf(projection), threads, ...parentsOf(kept) };
}

function parentColumn(kept: KeptRecords): Column {
  const { parents, isNested } = parentsOf(kept);
  for (let row = 0; row < kept.rows; row++) if (!isNested[row]) parents[2 * row] = parents[2 * row + 1] = 0;
  return { ...integerColumn(PARENT.name, parents), valid: kept.original("parent_id").valid };
}

/** Of the columns that can be quoted, only the `projected` ones are read. */
export function collectContext(kept: KeptRecords, join: Join, projected: string[]): Partitioned {
  const { rows } = kept;
  const ids = keysOfColumn(kept.original("id"), rows);
  const quote = ({ name, type }: ColumnShape): Column =>
    projected.includes(name) ? kept.column(name) : nullColumn(name, type, rows);
  const columns = [integerColumn(ID.name, ids), ...join === "depth" ? [parentColumn(kept)] : QUOTED.map(quote)];
  const routes = join === "depth" ? keysOfColumn(kept.original("link_id"), rows) : ids;
  return dealRows({ rows, columns }, PARTITIONS, partitionsOf(routes));
}
