/** The place of the last item that is not above `value`, or -1. */
export function lastNotAbove<Item extends string | number>(sorted: ArrayLike<Item>, value: Item): number {
  let low = -1;
  for (let high = sorted.length - 1; low < high;) {
    const middle = (low + high + 1) >> 1;
    if (sorted[middle] <= value) low = middle;
    else high = middle - 1;
  }
  return low;
}
