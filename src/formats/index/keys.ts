// The 64-bit keys under which the index lists names, ids and words. See kernel/block-table.ts.

import { type Column, columnOf } from "../../records/batch.ts";
import { heapWords, kernel, withScratch } from "../../runtime/kernel.ts";
import { isIndexedLetter } from "../text/code-points.ts";
import type { TableName } from "./header.ts";

/** Which column each table but that of the words is made from. */
export const KEYED_FIELDS: Record<string, TableName> = {
  subreddit: "subreddit",
  author: "author",
  link_id: "thread",
  id: "id",
};

/** The address of a key for each row. */
export function keysInHeap(table: TableName, { offsets, data }: Column, rows: number): number {
  const keys = kernel.allocate(rows * 8);
  if (table === "word") kernel.wordKeys(offsets, data, rows, keys);
  else if (table === "id" || table === "thread") kernel.packIds(offsets, data, rows, keys);
  else kernel.nameKeys(offsets, data, rows, keys);
  return keys;
}

/** Two words for each text. */
export function keysOfTexts(table: TableName, texts: string[]): Uint32Array {
  return withScratch(() => {
    const keys = keysInHeap(table, columnOf("", "text", texts), texts.length);
    return heapWords(keys, 2 * texts.length).slice();
  });
}

/** A word that a text must have for a term to be found in it. An open end may be only part of the word's. */
export interface WordPiece {
  text: string;
  isStartOpen: boolean;
  isEndOpen: boolean;
}

/** Beyond the indexed letters, the index has each code point as it stands, and so is no help with its other forms. */
function hasOneForm(letter: string): boolean {
  return letter > "\x7f" && letter === letter.toUpperCase() && letter === letter.toLowerCase() && !/\s/.test(letter);
}

/** What the index's words must have among them for a folded text to be there. It mirrors kernel/split-words.ts. */
export function wordPiecesOf(folded: string, isStartOpen: boolean, isEndOpen: boolean): WordPiece[] {
  const pieces: WordPiece[] = [];
  let word = { text: "", isStartOpen };
  for (const letter of folded) {
    if (isIndexedLetter(letter)) {
      word.text += letter;
      continue;
    }
    pieces.push({ ...word, isEndOpen: false });
    if (hasOneForm(letter)) pieces.push({ text: letter, isStartOpen: false, isEndOpen: false });
    word = { text: "", isStartOpen: false };
  }
  return [...pieces, { ...word, isEndOpen }].filter(({ text }) => text !== "");
}
