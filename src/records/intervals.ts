// Sets of time, as sorted lists of intervals that do not touch.

/** Epoch seconds, from `start` up to but not including `end`. */
export type Interval = [start: number, end: number];

export const ALL_TIME: Interval = [-Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];

export function union(...sets: Interval[][]): Interval[] {
  const nonEmpty = sets.flat().filter(([start, end]) => start < end);
  nonEmpty.sort((a, b) => a[0] - b[0]);
  const joined: Interval[] = [];
  for (const [start, end] of nonEmpty) {
    const last = joined.at(-1);
    if (last && start <= last[1]) last[1] = Math.max(last[1], end);
    else joined.push([start, end]);
  }
  return joined;
}

export function intersect(first: Interval[], second: Interval[]): Interval[] {
  return union(first.flatMap((a) => second.map((b): Interval => [Math.max(a[0], b[0]), Math.min(a[1], b[1])])));
}

export function subtract(set: Interval[], taken: Interval[]): Interval[] {
  const edges = [-Infinity, ...taken.flat(), Infinity];
  const gaps = Array.from({ length: taken.length + 1 }, (_, gap): Interval => [edges[2 * gap], edges[2 * gap + 1]]);
  return intersect(set, gaps);
}

/** Whether any second from `first` to `last`, both included, is in the set. */
export function touches(set: Interval[], first: number, last = first): boolean {
  return set.some(([start, end]) => first < end && last >= start);
}
