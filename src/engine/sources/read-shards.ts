// Parquet as results. This is the one decision about what to read and which copy of a record wins.

import { countRows, type RowMask } from "../../records/row-mask.ts";
import { Superseded } from "../copies/superseded.ts";
import type { Engine, RunOptions } from "../engine.ts";
import { groupsOfSegment, lookUpPart } from "../index/look-ups.ts";
import type { PartialResult, Plan, Source } from "../plan.ts";
import { Pool } from "../pool.ts";
import { mayMatch, timeBounds } from "../prune.ts";
import type { Selection } from "../select/selection.ts";
import { rowsReadFor } from "../tally.ts";
import type { Part } from "./part.ts";
import { readSegments, type SegmentRead } from "./read-segments.ts";
import { openPart, type Segment } from "./segments.ts";

const MAX_LOOK_UPS_AHEAD = 16;

export interface LiveSegment {
  segment: Segment;
  /** Its rows that a newer copy supersedes, if there are any. */
  superseded?: RowMask;
}

export function partMayMatch(selection: Selection, part: Part): boolean {
  return part.records > 0 && mayMatch(selection, { ...part, time: timeBounds(part.extent) }, part.times);
}

/** A part is opened only once the reading is near it. */
async function* segmentsToRead(pool: Pool, parts: Part[], selection: Selection): AsyncGenerator<Segment> {
  const matching = parts.filter((part) => partMayMatch(selection, part));
  for (const [place, part] of matching.entries()) {
    const lookUp = lookUpPart(pool, selection, part);
    // The next indexes are asked meanwhile, more of them the further the reading has come. A failure shows in its turn.
    const ahead = matching.slice(place + 1, place + 1 + Math.min(place, MAX_LOOK_UPS_AHEAD)).filter(({ indexed }) =>
      indexed
    );
    for (const next of ahead) lookUpPart(pool, selection, next)?.catch(() => {});
    const groups = await lookUp;
    for (const segment of openPart(part).segments) {
      if (mayMatch(selection, segment.summary, part.times) && groupsOfSegment(groups, segment)?.length !== 0) {
        yield segment;
      }
    }
  }
}

/** The segments that can hold a match and have a row that counts, in reading order. */
export async function* liveSegments(
  engine: Engine,
  parts: Part[],
  selection: Selection,
  { cache, skipped }: RunOptions,
): AsyncGenerator<LiveSegment> {
  const copies = new Superseded(engine, parts, cache);
  const wanted = parts.filter((part) => !skipped?.has(part));
  for await (const { segment, mask } of copies.masksOf(segmentsToRead(engine.pool, wanted, selection))) {
    if (!mask || countRows(mask) < segment.rows) yield { segment, superseded: mask };
  }
}

export async function* readShards(
  engine: Engine,
  plan: Plan & { source: Source & { kind: "shards" } },
  options: RunOptions,
): AsyncGenerator<PartialResult> {
  const { source: { parts }, selection } = plan;
  const { label, skipped } = options;
  let total = 0;
  const rowsBefore = new Map<Part, number>();
  for (const part of parts.filter((part) => !skipped?.has(part) && partMayMatch(selection, part))) {
    rowsBefore.set(part, total);
    total += part.records;
  }
  using meter = label === undefined ? undefined : engine.options.startMeter(label, "rows", total);
  const reads = async function* (): AsyncGenerator<SegmentRead> {
    for await (const { segment, superseded } of liveSegments(engine, parts, selection, options)) {
      yield { segment, mask: superseded && { rows: superseded, keeps: false } };
    }
  };
  for await (const { segment, result } of readSegments(engine.pool, plan, reads())) {
    // What was pruned before this segment counts as done.
    if (meter) {
      meter.done = Math.max(meter.done, rowsBefore.get(segment.part)! + segment.rowsBefore) + rowsReadFor(result);
    }
    yield result;
  }
}
