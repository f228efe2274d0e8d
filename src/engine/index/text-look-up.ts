// The blocks whose words fit a clue.

import { type BlockSet, intersectBlocks, uniteBlocks } from "../../formats/index/block-set.ts";
import { keysOfTexts, type WordPiece } from "../../formats/index/keys.ts";
import { IndexReader } from "../../formats/index/reader.ts";
import { keywordMarker } from "../select/keywords.ts";
import type { Marker } from "../select/markers.ts";
import { type Clue, isOpen, piecesIn } from "./clues.ts";

/** Where this much of the vocabulary fits, its words are in every block. */
const MAX_FITTING_BYTES = 4 * 2 ** 20;

/** The words among `lines` that the piece may be part of. Each has a newline on either side. */
function wordsFitting({ text, isStartOpen, isEndOpen }: WordPiece, lines: string): string[] {
  const sought = `${isStartOpen ? "" : "\n"}${text}${isEndOpen ? "" : "\n"}`;
  const words: string[] = [];
  for (let at = lines.indexOf(sought); at >= 0;) {
    const end = lines.indexOf("\n", at + 1);
    words.push(lines.slice(lines.lastIndexOf("\n", at) + 1, end));
    at = lines.indexOf(sought, end);
  }
  return words;
}

export class TextLookUp {
  readonly #markFitting?: Marker;

  /** It keeps a table in the heap, so make it outside any scratch. */
  constructor(readonly clue: Clue) {
    const open = piecesIn(clue).filter(isOpen).map(({ text }) => text);
    if (open.length) this.#markFitting = keywordMarker(open);
  }

  /** Undefined for all of them. */
  blocksIn(index: IndexReader): BlockSet | undefined {
    const fitting = this.#markFitting && index.wordsWhere(this.#markFitting, MAX_FITTING_BYTES);
    const lines = `\n${fitting}`;
    const blocksWithAny = (pieces: WordPiece[]): BlockSet | undefined => {
      if (fitting === undefined && pieces.some(isOpen)) return undefined;
      const words = pieces.flatMap((piece) => isOpen(piece) ? wordsFitting(piece, lines) : piece.text);
      return index.blocksWith("word", keysOfTexts("word", words));
    };
    const blocksOf = (clue: Clue): BlockSet | undefined => {
      if ("text" in clue) return blocksWithAny([clue]);
      if ("all" in clue) return clue.all.values().map(blocksOf).reduce(intersectBlocks);
      // Single words are looked up together, so that no page is read twice.
      let blocks = blocksWithAny(clue.any.filter((part) => "text" in part));
      for (const part of clue.any) if (blocks && !("text" in part)) blocks = uniteBlocks(blocks, blocksOf(part));
      return blocks;
    };
    return blocksOf(this.clue);
  }
}
