/** A byte for each block of a unit, 1 where it is in the set. Undefined stands for all of them. */
export type BlockSet = Uint8Array<ArrayBuffer>;

/** It may change `first`. */
export function intersectBlocks(first: BlockSet | undefined, second: BlockSet | undefined): BlockSet | undefined {
  if (!first || !second) return first ?? second;
  for (let block = first.indexOf(1); block >= 0; block = first.indexOf(1, block + 1)) first[block] = second[block];
  return first;
}

/** It may change `first`. */
export function uniteBlocks(first: BlockSet | undefined, second: BlockSet | undefined): BlockSet | undefined {
  if (!first || !second) return undefined;
  for (let block = second.indexOf(1); block >= 0; block = second.indexOf(1, block + 1)) first[block] = 1;
  return first;
}
