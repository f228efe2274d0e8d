// Where a file lies among its torrent's pieces. The first and the last can hold other files' bytes too.

import type { Metadata, TorrentFile } from "./metadata.ts";

/** The bytes that a piece and a file have in common. */
export interface Overlap {
  inFile: number;
  inPiece: number;
  length: number;
  /** The piece holds nothing else. */
  isWhole: boolean;
}

export function piecesOf({ pieceLength }: Metadata, { offset, length }: TorrentFile): number[] {
  const first = Math.floor(offset / pieceLength);
  const last = Math.floor((offset + length - 1) / pieceLength);
  return Array.from({ length: last - first + 1 }, (_, step) => first + step);
}

function pieceSize({ pieceLength, length }: Metadata, index: number): number {
  return Math.min(pieceLength, length - index * pieceLength);
}

export function overlapOf(metadata: Metadata, file: TorrentFile, index: number): Overlap {
  const start = index * metadata.pieceLength;
  const size = pieceSize(metadata, index);
  const from = Math.max(start, file.offset);
  const length = Math.max(0, Math.min(start + size, file.offset + file.length) - from);
  return { inFile: from - file.offset, inPiece: from - start, length, isWhole: length === size };
}

/** Ascending numbers as ranges, with both ends included. */
export function runsOf(indexes: Iterable<number>): [first: number, last: number][] {
  const runs: [number, number][] = [];
  for (const index of indexes) {
    const run = runs.at(-1);
    if (run?.[1] === index - 1) run[1] = index;
    else runs.push([index, index]);
  }
  return runs;
}
