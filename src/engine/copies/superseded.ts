// A record counts once. Where parts overlap, the rows whose record has a newer copy are masked before any rule sees
// them. A mask is worked out when it is first needed, and the store keeps it until the segment or a rival changes.

import { deflateRawSync, inflateRawSync } from "node:zlib";
import { Census } from "../../records/census.ts";
import type { RowMask } from "../../records/row-mask.ts";
import type { Meter } from "../../runtime/progress.ts";
import type { Inventory, SupersededRows } from "../../store/inventory.ts";
import type { RowCounts } from "../../store/totals.ts";
import { type Engine, EVERYTHING } from "../engine.ts";
import type { Part } from "../sources/part.ts";
import { readSegments } from "../sources/read-segments.ts";
import { openPart, type Segment } from "../sources/segments.ts";
import { compareIds, MAX_COMPARED_ROWS } from "./compare-ids.ts";
import { Rivals } from "./rivals.ts";

export type MaskCache = Pick<Inventory, "supersededRows" | "saveSupersededRows">;

export interface MaskedSegment {
  segment: Segment;
  /** Undefined where it has no rival. */
  signature?: string;
  /** Undefined where no row is superseded. */
  mask?: RowMask;
  /** The counts of the masked rows, as JSON, where they have been taken before. */
  census?: string | null;
}

/** The first comparison is small, so that the first rows come soon. Each is then twice the last. */
const FIRST_COMPARED_ROWS = 20_000;
/** Segments that wait behind an open one, at most. Their places must fit 16 bits. */
const MAX_WAITING = 10_000;

const packMask = (mask?: RowMask): Uint8Array => mask ? deflateRawSync(mask, { level: 1 }) : new Uint8Array();
const unpackMask = (packed: Uint8Array): RowMask | undefined =>
  packed.length ? new Uint8Array(inflateRawSync(packed)) : undefined;

export class Superseded {
  readonly rivals: Rivals;

  constructor(readonly engine: Engine, parts: Part[], readonly cache?: MaskCache) {
    this.rivals = new Rivals(parts);
  }

  /** Whether the segment's mask has yet to be worked out. */
  isOpen(segment: Segment): boolean {
    const signature = this.rivals.signatureOf(segment);
    return signature !== undefined && !this.cache?.supersededRows(signature);
  }

  /** It opens no part that has no rival. */
  segmentsWithRivals(parts: Part[]): Iterable<Segment> {
    const hasRival = (part: Part): boolean => part.mayRepeat || this.rivals.newerParts(part).length > 0;
    return parts.values().filter(hasRival).flatMap((part) => openPart(part).segments);
  }

  /** Each segment with its mask, in the same order. */
  async *masksOf(segments: Iterable<Segment> | AsyncIterable<Segment>): AsyncGenerator<MaskedSegment> {
    const waiting: MaskedSegment[] = [];
    const open: MaskedSegment[] = [];
    let openRows = 0;
    let enoughRows = FIRST_COMPARED_ROWS;
    const settle = async (): Promise<MaskedSegment[]> => {
      await this.#workOut(open.splice(0), openRows);
      enoughRows = 2 * Math.max(enoughRows, openRows);
      openRows = 0;
      return waiting.splice(0);
    };
    for await (const segment of segments) {
      const signature = this.rivals.signatureOf(segment);
      const saved = signature === undefined ? undefined : this.cache?.supersededRows(signature);
      const masked = { segment, signature, mask: saved && unpackMask(saved.mask), census: saved?.census };
      if (signature !== undefined && !saved) {
        if (openRows + segment.rows > MAX_COMPARED_ROWS) yield* await settle();
        open.push(masked);
        openRows += segment.rows;
      }
      waiting.push(masked);
      if (open.length === 0) yield* waiting.splice(0);
      else if (openRows >= enoughRows || waiting.length >= MAX_WAITING) yield* await settle();
    }
    yield* await settle();
  }

  async #workOut(open: MaskedSegment[], rows: number): Promise<void> {
    if (open.length === 0) return;
    // A comparison without a cache is part of the reading, whose rows may be going to the terminal meanwhile.
    using _meter: Meter | undefined = this.cache && this.engine.options.startMeter("finding copies", "rows", rows);
    const masks = await compareIds(this.engine.pool, this.rivals, open.map(({ segment }) => segment));
    open.forEach((masked, place) => masked.mask = masks[place]);
    this.#save(open);
  }

  #save(masked: MaskedSegment[]): void {
    const entryOf = ({ signature, mask, census = null }: MaskedSegment): [string, SupersededRows] => [
      signature!,
      { mask: packMask(mask), census },
    ];
    this.cache?.saveSupersededRows(new Map(masked.map(entryOf)));
  }

  /** The counts of each segment's masked rows. */
  async countsOf(masked: MaskedSegment[]): Promise<RowCounts[]> {
    const uncounted = masked.filter(({ census }) => !census);
    const censuses = new Map(uncounted.map(({ segment }) => [segment, new Census()]));
    const plan = { selection: EVERYTHING, sink: { kind: "census" }, ignoresScope: true } as const;
    const reads = uncounted.map(({ segment, mask }) => ({ segment, mask: { rows: mask!, keeps: true } }));
    for await (const { segment, result } of readSegments(this.engine.pool, plan, reads)) {
      if (result.census) censuses.get(segment)!.add(result.census);
    }
    for (const each of uncounted) {
      const census = censuses.get(each.segment)!;
      const subreddits = Array.from(census.subreddits(), ([name, rows]): [string, number] => [name, rows]);
      each.census = JSON.stringify({ months: census.months, subreddits } satisfies RowCounts);
    }
    if (uncounted.length) this.#save(uncounted);
    return masked.map(({ census }) => JSON.parse(census!));
  }
}
