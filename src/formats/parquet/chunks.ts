// Where a row group keeps each column. All of it is plain data, which can be sent to a worker.

import type { CompressionCodec, SchemaTree } from "hyparquet";
import type { ChunkPages } from "./pages.ts";
import type { StoredType } from "./stored-type.ts";

/** The most that pyarrow writes. The kernel's 32-bit sizes would wrap at eight times as many. */
export const MAX_GROUP_ROWS = 2 ** 26;
/** The most rows that one task reads. DuckDB's usual row groups, and arctic's own, stay whole. */
export const SLICE_ROWS = 131_072;

/** The pages of one leaf of the schema, in one row group. */
export interface Chunk {
  type: StoredType;
  maxDefinitionLevel: number;
  maxRepetitionLevel: number;
  codec: CompressionCodec;
  start: number;
  bytes: number;
  /** Nulls included. Inside a list there may be more values than rows. */
  values: number;
  /** What the footer gives for its pages once they are decompressed. */
  uncompressedBytes?: number;
  /** Where the file lists the places of its pages, if it does. */
  offsetIndex?: [start: number, end: number];
  /** Where an index has told them. They may be only those that hold the rows to be read. */
  pages?: ChunkPages;
}

/** A top-level column. */
export interface GroupColumn {
  /** One for each leaf, in the schema's order. */
  chunks: Chunk[];
  /** The schema of a list, a struct or a map. */
  nested?: SchemaTree;
}

/** For each leaf under `node`, the nodes from `node` down to it. */
export function leafPaths(node: SchemaTree): SchemaTree[][] {
  if (node.children.length === 0) return node.element.type ? [[node]] : [];
  return node.children.flatMap(leafPaths).map((path) => [node, ...path]);
}
