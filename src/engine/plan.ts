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
import type { Partitioned } from "../records/packed-rows.ts";
import type { RecordType } from "../records/schema.ts";
import type { Join } from "./context/joins.ts";
import type { Dealing } from "./index/partitions.ts";
import type { RemotePart } from "./remote/remote-groups.ts";
import type { Selection } from "./select/selection.ts";
import type { Replies } from "./sinks/context.ts";
import type { GroupBy } from "./sinks/groups.ts";
import type { Keying, Leaders } from "./sinks/keyed.ts";
import type { KeyedRows } from "./sort/keyed-rows.ts";
import type { Part } from "./sources/part.ts";

export type Source =
  | { kind: "dump"; dump: DumpFile; extras: string[] }
  | { kind: "remote"; part: RemotePart; extras: string[] }
  | { kind: "shards"; parts: Part[] };

export interface Projection {
  /** Without it, all that the source has. `type` is a field too, and `text` is the body or the title. */
  fields?: string[];
  /** Further columns, for a later step and not for the output. They are null where the source lacks them. */
  helpers?: string[];
}

type SinkKind =
  /** Columns. With a `limit`, no task gives more rows than that. */
  | { kind: "rows"; limit?: number } & Projection
  /** Lines that are ready to print. */
  | { kind: "text"; layout: Layout } & Projection
  /** The rows in all their fields, dealt into ranges of subreddits. */
  | { kind: "partitions" } & Dealing & Projection
  /** The rows behind the keys that they are to be sorted by. */
  | { kind: "keyed" } & Keying & Projection
  /** The best few values of the field that an order begins with. */
  | { kind: "leaders" } & Leaders
  /** Counts by any keys. */
  | { kind: "groups" } & GroupBy
  /** The rows, and the ids that their context is to be looked up by. */
  | { kind: "replies"; limit?: number } & Projection
  /** What rows give to the context of others. */
  | { kind: "context"; join: Join; projected: string[] }
  | { kind: "count" }
  /** The id and the position of each row. */
  | { kind: "ids" }
  /** The id of each row's thread. */
  | { kind: "threads" }
  /** Counts by subreddit and by month. */
  | { kind: "census" }
  /** Whether any row names someone who has been forgotten. */
  | { kind: "redactions" } & Projection;

/** With `totalsBy`, the rows that pass all but the rules on text are counted by those keys too. */
export type Sink = SinkKind & { totalsBy?: string[] };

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
  /** How many cells of `text` were kept from running as formulas. */
  guardedCells?: number;
  dealt?: Partitioned;
  keyed?: KeyedRows;
  leaders?: Float64Array<ArrayBuffer>;
  groups?: Partitioned;
  /** The groups with each value of the field whose distinct values are counted. */
  distinctValues?: Partitioned;
  totals?: Partitioned;
  replies?: Replies;
  keys?: IdKeys;
  positions?: Rows;
  /** The ids of the comments that name no thread. */
  orphanKeys?: IdKeys;
  census?: GroupCensus;
  isRedacted?: boolean;
}

/** What one task gives: a block of a dump, or a row group. A plan's results come in the source's order. */
export interface PartialResult extends Collected {
  /** Given where the rows come straight from a source. */
  type?: RecordType;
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

/** The most rows that are wanted, or 0 for all. */
export function limitOf(sink: Sink): number {
  return "limit" in sink ? sink.limit ?? 0 : 0;
}

/** The name under which a second copy of a record is counted as dropped. */
export const REPEAT = "repeat";
