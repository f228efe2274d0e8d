// Where a run of records lies. Two copies of a record have one time and one subreddit, so runs whose extents do not
// meet share no record.

import type { TimeSpan } from "./census.ts";

/** `first` and `last` are null where a record may have no time, and so may be a copy of any other. */
export interface Extent extends TimeSpan {
  /** In lower case. Given only where every record is in this one. */
  subreddit?: string;
  /** In lower case. Given only where every record is in one from the first to the second. */
  subreddits?: [min: string, max: string];
}

export const ANYWHERE: Extent = { first: null, last: null };

export function spansMeet(a: TimeSpan, b: TimeSpan): boolean {
  return (a.first ?? -Infinity) <= (b.last ?? Infinity) && (b.first ?? -Infinity) <= (a.last ?? Infinity);
}

function subredditsOf({ subreddit, subreddits }: Extent): Extent["subreddits"] {
  return subreddit === undefined ? subreddits : [subreddit, subreddit];
}

export function extentsMeet(a: Extent, b: Extent): boolean {
  const first = subredditsOf(a);
  const second = subredditsOf(b);
  const areApart = first && second && (first[1] < second[0] || second[1] < first[0]);
  return !areApart && spansMeet(a, b);
}

export function joinExtents(a: Extent | undefined, b: Extent): Extent {
  if (!a) return b;
  return {
    first: a.first === null || b.first === null ? null : Math.min(a.first, b.first),
    last: a.last === null || b.last === null ? null : Math.max(a.last, b.last),
    subreddit: a.subreddit === b.subreddit ? a.subreddit : undefined,
  };
}
