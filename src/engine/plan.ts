// A plan says what to read, which records to keep, and what to make of them. It is plain data.
//
//     source -> prune -> choose each record's copy -> select -> sink

import type { DumpFile } from "../formats/dump/dump-file.ts";
import type { SkippedLine } from "../formats/dump/line-audit.ts";
import type { Layout } from "../formats/text/layout.ts";
import type { Rendered } from "../formats/text/render.ts";
import type { Batch } from "../records/batch.ts";
import type { GroupCensus } from "../records/census.ts";
import type { Rows } from "../records/column-source.ts";
import type { Extent } from "../records/extent.ts";
import type { IdKeys } from "../records/id-set.ts";
import type { Dealing, Dealt } from "./index/partitions.ts";
import type { Selection } from "./select/selection.ts";
import type { Part } from "./sources/part.ts";

export type Source =
  | { kind: "dump"; dump: DumpFile; extras: string[] }
  | { kind: "shards"; parts: Part[] };

interface Projection {
  /** Without it, all that the source has. `type` is a field too, and `text` is the body or the title. */
  fields?: string[];
}

export type Sink =
  /** Columns. With a `limit`, no task gives more rows than that. */
  | { kind: "rows"; limit?: number } & Projection
  /** Lines that are ready to print. */
  | { kind: "text"; layout: Layout } & Projection
  /** The rows in all their fields, dealt into ranges of subreddits. */
  | { kind: "partitions" } & Dealing & Projection
  | { kind: "count" }
  /** The id and the position of each row. */
  | { kind: "ids" }
  /** The id of each row's thread. */
  | { kind: "threads" }
  /** Counts by subreddit and by month. */
  | { kind: "census" }
  /** Whether any row names someone who has been forgotten. */
  | { kind: "redactions" } & Projection;

export interface Plan {
  source: Source;
  selection: Selection;
  sink: Sink;
  /** The digest of the removal list that is in `selection`. */
  removals?: string;
}

/** What a sink makes of one task's rows. Each kind fills its own members, and none where no row was kept. */
export interface Collected {
  batch?: Batch;
  text?: Rendered;
  /** The fields of `batch` or `text` that have a value in some row. */
  filledFields?: string[];
  dealt?: Dealt;
  keys?: IdKeys;
  positions?: Rows;
  /** The ids of the comments that name no thread. */
  orphanKeys?: IdKeys;
  census?: GroupCensus;
  isRedacted?: boolean;
}

/** What one task gives: a block of a dump, or a row group. A plan's results come in the source's order. */
export interface PartialResult extends Collected {
  rows: number;
  /** By rule. A row counts for the first rule that it fails. */
  dropped: Record<string, number>;
  /** Why the unit's index could not say where the rows are. They were read without it. */
  indexFault?: string;
  /** The rest is given only by a dump. */
  skipped?: SkippedLine[];
  otherRecords?: number;
  /** Of all the block's records, kept or not. */
  extent?: Extent;
}

/** The name under which a second copy of a record is counted as dropped. */
export const REPEAT = "repeat";
