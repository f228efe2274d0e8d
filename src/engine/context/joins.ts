// What the threads that look up context agree on. A join answers requests, each of which is an id and a place.

import type { IdKeys } from "../../records/id-set.ts";
import type { ColumnShape } from "../../records/packed-rows.ts";

/** Comments or submissions by their ids, or the depth of a reply by the comments of its thread. */
export const JOINS = ["comments", "submissions", "depth"] as const;
export type Join = typeof JOINS[number];

/** What a request is for. */
export const RELATIONS = ["submission", "parent", "depth"] as const;
export type Relation = typeof RELATIONS[number];

/** The relation that fills each field, and the column of the answer that it gets. */
export const FILLED_BY: Record<string, { relation: Relation; column: string }> = {
  submission_title: { relation: "submission", column: "text" },
  submission_author: { relation: "submission", column: "author" },
  parent_author: { relation: "parent", column: "author" },
  parent_text: { relation: "parent", column: "text" },
  depth: { relation: "depth", column: "depth" },
};

/** For a field that quotes another record: the fields that say which record that is, and whose. */
export function originOfQuote(field: string): { id: string; author: string } | undefined {
  const relation = FILLED_BY[field]?.relation;
  if (relation === "parent") return { id: "parent_id", author: "parent_author" };
  if (relation === "submission") return { id: "link_id", author: "submission_author" };
}

export const ID: ColumnShape = { name: "key", type: "int64" };
/** Its high word is the chunk that the row waits in. The low one is the row there, times `RELATION_ROOM`, plus the relation. */
export const PLACE: ColumnShape = { name: "place", type: "int64" };
export const RELATION_ROOM = 4;
/** The id of a comment's parent, or 0 where that is the submission. */
export const PARENT: ColumnShape = { name: "parent", type: "int64" };
export const QUOTED: ColumnShape[] = [{ name: "author", type: "text" }, { name: "text", type: "text" }];
export const ANSWER: ColumnShape[] = [PLACE, ...QUOTED, { name: "depth", type: "int64" }];

const PARTITION_BITS = 10;
export const PARTITIONS = 2 ** PARTITION_BITS;

export function partitionsOf(keys: IdKeys): Uint32Array<ArrayBuffer> {
  const partitions = new Uint32Array(keys.length / 2);
  for (let row = 0; row < partitions.length; row++) {
    partitions[row] = Math.imul(keys[2 * row] ^ keys[2 * row + 1], 0x9e3779b1) >>> (32 - PARTITION_BITS);
  }
  return partitions;
}
