// Which segments may hold a newer copy of a segment's records.

import { type TimeSpan, UNKNOWN } from "../../records/census.ts";
import { ANYWHERE, extentsMeet, spansMeet } from "../../records/extent.ts";
import { monthInterval } from "../../records/months.ts";
import { compareNewestFirst, type Part } from "../sources/part.ts";
import { openPart, type Segment } from "../sources/segments.ts";

/** Within one part, copies are looked for this far apart. In time order they are always nearer. */
const REPEAT_DISTANCE = 1_000_000;
/** Fingerprints are added up in this many bits, which a double holds exactly. */
const FINGERPRINT_DIGITS = 12;
const FINGERPRINT_RANGE = 16 ** FINGERPRINT_DIGITS;

/** Stands for the ids that a part has in a span of time. It changes whenever they do. */
interface Fingerprint extends TimeSpan {
  value: number;
}

const numberOf = (sha256 = "0"): number => parseInt(sha256.slice(0, FINGERPRINT_DIGITS), 16);

function mixed(...numbers: number[]): number {
  let state = 0n;
  for (const number of numbers) {
    state = BigInt.asUintN(64, (state ^ BigInt(number)) * 0x9e3779b97f4a7c15n);
    state ^= state >> 29n;
  }
  return Number(state % BigInt(FINGERPRINT_RANGE));
}

function fingerprintOf({ sha256, firstRow, extent }: Segment): Fingerprint {
  return { ...extent, value: mixed(numberOf(sha256), firstRow) };
}

/**
 * A fetched unit only gains records, so its count for a month stands for its ids in that month. An update then
 * leaves alone what was worked out for the other months, though it rewrites a shard that spans years.
 */
function fingerprintsOf(part: Part): Fingerprint[] {
  const { segments, manifest } = openPart(part);
  if (!manifest?.lineage) return segments.map(fingerprintOf);
  return Object.entries(manifest.months).map(([month, records]) => {
    const [start, end] = month === UNKNOWN ? [0, 0] : monthInterval(month);
    const span = month === UNKNOWN ? ANYWHERE : { first: start, last: end - 1 };
    return { ...span, value: mixed(numberOf(manifest.lineage), start, records) };
  });
}

function mayShareRecords(a: Part, b: Part): boolean {
  if (a.type !== b.type || a.kind === "user" && b.kind === "user") return false;
  // Two monthly dumps meet only where one has strays of the other's month.
  if (a.months && b.months) return a.months.includes(b.name) || b.months.includes(a.name);
  return extentsMeet(a.extent, b.extent);
}

export class Rivals {
  readonly #ranks = new Map<Part, number>();
  /** By the one subreddit that a part has, if it has just one. Parts of two different ones are never compared. */
  readonly #bySubreddit: Map<string | undefined, Part[]>;
  readonly #fingerprints = new Map<Part, Fingerprint[]>();
  #last?: { part: Part; newer: Part[] };

  constructor(readonly parts: Part[]) {
    parts.toSorted(compareNewestFirst).forEach((part, rank) => this.#ranks.set(part, rank));
    this.#bySubreddit = Map.groupBy(parts, (part) => part.extent.subreddit);
  }

  #outranks(winner: Part, loser: Part): boolean {
    return mayShareRecords(winner, loser) && this.#ranks.get(winner)! < this.#ranks.get(loser)!;
  }

  /** The parts whose copy of a record wins over this one's. */
  newerParts(part: Part): Part[] {
    if (this.#last?.part === part) return this.#last.newer;
    const { subreddit } = part.extent;
    const candidates = subreddit === undefined
      ? this.parts
      : [...this.#bySubreddit.get(subreddit)!, ...this.#bySubreddit.get(undefined) ?? []];
    this.#last = { part, newer: candidates.filter((other) => this.#outranks(other, part)) };
    return this.#last.newer;
  }

  /** Whether a copy in `winner` supersedes one in `loser`. Within one segment, the earlier row wins. */
  beats(winner: Segment, loser: Segment): boolean {
    if (!extentsMeet(winner.extent, loser.extent)) return false;
    if (winner.part !== loser.part) return this.#outranks(winner.part, loser.part);
    const gap = loser.rowsBefore - winner.rowsBefore - winner.rows;
    return loser.part.mayRepeat && winner.rowsBefore <= loser.rowsBefore && gap < REPEAT_DISTANCE;
  }

  #ownRivals(segment: Segment): Segment[] {
    const { part } = segment;
    return part.mayRepeat ? openPart(part).segments.filter((other) => this.beats(other, segment)) : [];
  }

  /** Every segment that beats one of these, the newest first. */
  winnersOver(losers: Segment[]): Segment[] {
    const winners = new Set<Segment>();
    for (const loser of losers) {
      for (const own of this.#ownRivals(loser)) winners.add(own);
      for (const part of this.newerParts(loser.part)) {
        if (!extentsMeet(part.extent, loser.extent)) continue;
        for (const other of openPart(part).segments) if (extentsMeet(other.extent, loser.extent)) winners.add(other);
      }
    }
    const rankOf = ({ part }: Segment): number => this.#ranks.get(part)!;
    return [...winners].sort((a, b) => rankOf(a) - rankOf(b) || a.rowsBefore - b.rowsBefore);
  }

  /** A text that stays the same for as long as the segment's superseded rows do. Undefined where it has no rival. */
  signatureOf(segment: Segment): string | undefined {
    let count = 0;
    let sum = 0;
    const include = ({ value }: Fingerprint): void => {
      count++;
      sum = (sum + value) % FINGERPRINT_RANGE;
    };
    const own = this.#ownRivals(segment);
    own.map(fingerprintOf).forEach(include);
    for (const part of this.newerParts(segment.part)) {
      if (!extentsMeet(part.extent, segment.extent)) continue;
      if (!this.#fingerprints.has(part)) this.#fingerprints.set(part, fingerprintsOf(part));
      for (const fingerprint of this.#fingerprints.get(part)!) {
        if (spansMeet(fingerprint, segment.extent)) include(fingerprint);
      }
    }
    return count ? [segment.sha256, segment.firstRow, own.length, count, sum].join(" ") : undefined;
  }
}
