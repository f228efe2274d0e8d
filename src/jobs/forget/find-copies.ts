// Reddit keeps the text of a deleted account, so a later copy of a forgotten author's record may not name its author.

import { Rivals } from "../../engine/copies/rivals.ts";
import type { Pool } from "../../engine/pool.ts";
import type { Part } from "../../engine/sources/part.ts";
import { readSegments, type SegmentPlan, type SegmentResult } from "../../engine/sources/read-segments.ts";
import { openPart } from "../../engine/sources/segments.ts";
import { valuesOf } from "../../records/batch.ts";
import { IdSet } from "../../records/id-set.ts";
import type { IdsByType } from "../../records/ids.ts";

function overlapping(parts: Part[]): Part[] {
  const rivals = new Rivals(parts);
  const withRivals = parts.flatMap((part) => {
    const newer = rivals.newerParts(part);
    return newer.length ? [part, ...newer] : [];
  });
  return [...new Set(withRivals)];
}

/** The ids of the authors' records that the parts also hold under another name. */
export async function findUnsignedCopies(pool: Pool, parts: Part[], authors: string[]): Promise<IdsByType> {
  const reads = overlapping(parts).flatMap((part) => openPart(part).segments).map((segment) => ({ segment }));
  // Every copy is read, with no mask and no removal list.
  const read = (plan: SegmentPlan): AsyncIterable<SegmentResult> => readSegments(pool, plan, reads);

  const signed = { comments: new IdSet(), submissions: new IdSet() };
  for await (const { segment, result } of read({ selection: { authors }, sink: { kind: "ids" } })) {
    if (result.keys) signed[segment.part.type].addAll(result.keys);
  }
  const found: IdsByType = { comments: [], submissions: [] };
  if (signed.comments.size + signed.submissions.size === 0) return found;

  const ids = { comments: signed.comments.share(), submissions: signed.submissions.share() };
  const copies: SegmentPlan = { selection: { ids, excludedAuthors: authors }, sink: { kind: "rows", fields: ["id"] } };
  for await (const { segment, result: { batch } } of read(copies)) {
    for (const id of batch ? valuesOf(batch, "id") : []) found[segment.part.type].push(String(id).toLowerCase());
  }
  return found;
}
