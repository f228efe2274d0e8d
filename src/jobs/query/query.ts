// The job behind `query`: records from the store, or from a folder of Parquet.

import { Engine } from "../../engine/engine.ts";
import type { PartialResult, Sink } from "../../engine/plan.ts";
import { hasTextRule, type Selection } from "../../engine/select/selection.ts";
import { type Unmatched, unmatchedOf, withFoundFlags } from "../../engine/select/unmatched.ts";
import type { Part } from "../../engine/sources/part.ts";
import { partMayMatch } from "../../engine/sources/read-shards.ts";
import { storeParts } from "../../engine/sources/store-parts.ts";
import { Tally } from "../../engine/tally.ts";
import { THREADS_SINK, widenToThreads } from "../../engine/threads.ts";
import type { Month } from "../../records/months.ts";
import type { RecordType } from "../../records/schema.ts";
import { Inventory } from "../../store/inventory.ts";
import { feed, type OpenConsumer } from "../record-consumer.ts";
import type { Workspace } from "../workspace.ts";
import { findNotHeld, type NotHeld } from "./not-held.ts";

export type Scope = { kind: "store"; months?: Month[] } | { kind: "folder"; parts: Part[] };

export interface QueryRequest {
  scope: Scope;
  types: readonly RecordType[];
  selection: Selection;
  /** Give the whole threads of the matches. */
  wholeThreads: boolean;
}

export interface QuerySummary {
  records: number;
  /** Whether the scope has anything of the types, subreddits and user that were asked for. */
  holdsAny: boolean;
  notHeld: NotHeld;
  /** Empty where the reading stopped early, since then there is no telling. */
  unmatched: Unmatched[];
  /** A long scan gave few records, and an index would have spared it. */
  lacksIndex: boolean;
}

/** Reading this many rows takes a second or so. */
const LONG_SCAN_ROWS = 5_000_000;
/** Where more than one row in this many is kept, nearly every block has one. */
const ROWS_PER_KEPT = 1000;

function wouldGainFromIndex(selection: Selection, parts: Part[], { read, kept }: Tally): boolean {
  const { subreddits, authors, ids, linkIds } = selection;
  const isLookUp = Boolean(subreddits ?? authors ?? ids ?? linkIds) || hasTextRule(selection);
  const units = parts.filter((part) => !part.file && partMayMatch(selection, part));
  const unindexed = units.reduce((sum, { records, indexed = 0 }) => sum + records - indexed, 0);
  const isSelective = subreddits ? kept < read / 2 : kept < read / ROWS_PER_KEPT;
  return isLookUp && isSelective && Math.min(read, unindexed) >= LONG_SCAN_ROWS;
}

export async function query(workspace: Workspace, request: QueryRequest, open: OpenConsumer): Promise<QuerySummary> {
  const { scope, types, wholeThreads } = request;
  using engine = new Engine(workspace);
  engine.pool.warmUp("read");
  const asked = withFoundFlags(request.selection);
  const { subreddits, authors, pseudonyms } = asked;
  using inventory = scope.kind === "store" ? await Inventory.open(workspace.directories) : undefined;
  const held = scope.kind === "store" ? storeParts(inventory!, { months: scope.months, subreddits }) : scope.parts;
  // The whole line cannot be vouched for.
  const all = pseudonyms
    ? held.map((part) => ({ ...part, fields: part.fields.filter((name) => name !== "raw") }))
    : held;
  const ofTypes = all.filter(({ type }) => types.includes(type));
  const run = (parts: Part[], selection: Selection, sink: Sink): AsyncIterable<PartialResult> =>
    engine.run(engine.plan({ kind: "shards", parts }, selection, sink), { cache: inventory });

  const selection = !wholeThreads ? asked : await widenToThreads(asked, async (found) => {
    for await (const result of run(ofTypes, asked, THREADS_SINK)) found.add(result);
  });
  const parts = wholeThreads ? all : ofTypes;
  const named = { subreddits, authors: wholeThreads ? undefined : authors };
  const shapes = parts.filter((part) => partMayMatch(named, { ...part, times: undefined }));

  const tally = new Tally();
  await using consumer = await open(shapes);
  await feed(consumer, tally.watch(run(parts, selection, consumer.sink)));
  return {
    records: tally.kept,
    holdsAny: shapes.length > 0,
    notHeld: scope.kind === "store" ? findNotHeld(all, types, asked, scope.months) : [],
    unmatched: consumer.wantsMore || wholeThreads ? unmatchedOf(asked) : [],
    lacksIndex: wouldGainFromIndex(asked, parts, tally),
  };
}
