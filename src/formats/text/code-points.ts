// What searching and indexing need to know of a code point, and the host's side of kernel/code-points.ts.

import type { Column } from "../../records/batch.ts";
import { heapWords, kernel, withScratch } from "../../runtime/kernel.ts";

/** The flags of an entry. */
const [LETTER, UNSPACED, INDEXED] = [1 << 21, 1 << 22, 1 << 23];
const LISTED_WORDS = 4;

/** Phones and word processors curl an apostrophe as it is typed. */
const CURLY_APOSTROPHES = "‘’ʼ";
/** All that fold into ASCII from beyond it. */
export const FOLDING_TO_ASCII = `İſ\u212a${CURLY_APOSTROPHES}`;

const WORD_LETTER = /[\p{L}\p{M}\p{N}]/u;
const UNSPACED_SCRIPT =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}\u3099\u309aーｰ]/u;

/**
 * The folded letters that make up the index's words. The list is fixed, and Unicode has no room to add to these
 * ranges or to their cases, so an index means the same under every later version.
 */
const INDEXED_LETTERS = [
  "a-z0-9",
  // Latin, with Romanian, Vietnamese and the combining marks.
  "\u00df-\u00f6\u00f8-\u017e\u01a1\u01b0\u0219\u021b\u1ea1-\u1ef9\u0300-\u036f",
  // Greek, Cyrillic, Armenian, Hebrew, Arabic and Persian.
  "\u03ac-\u03ce\u0430-\u0481\u048b-\u052f\u0561-\u0586\u05d0-\u05ea\u0620-\u0669\u0671-\u06d3",
].join("");
const INDEXED_LETTER = new RegExp(`[${INDEXED_LETTERS}]`);

/** Simple case folding, but for İ, which is an i here as it is to DuckDB. The dotless ı stays a letter of its own. */
export function fold(letter: string): number {
  if (CURLY_APOSTROPHES.includes(letter)) return "'".charCodeAt(0);
  const upper = letter.toUpperCase();
  const keepsItsCase = letter === "ı" || upper.length > letter.length;
  return (keepsItsCase ? letter : upper).toLowerCase().codePointAt(0)!;
}

export function foldText(text: string): string {
  return Array.from(text, (letter) => String.fromCodePoint(fold(letter))).join("");
}

/** For a folded letter. */
export function isIndexedLetter(letter: string): boolean {
  return INDEXED_LETTER.test(letter);
}

function describe(code: number): void {
  const letter = String.fromCodePoint(code);
  const folded = /\s/.test(letter) ? " " : foldText(letter);
  let entry = folded.codePointAt(0)!;
  // Unicode's classes take milliseconds to compile, and most searches never leave ASCII.
  if (isIndexedLetter(folded)) entry |= LETTER | INDEXED;
  else if (code >= 0x80 && WORD_LETTER.test(folded)) entry |= UNSPACED_SCRIPT.test(folded) ? LETTER | UNSPACED : LETTER;
  kernel.describeCodePoint(code, entry);
}

let isAsciiDescribed = false;

/** Tells the kernel of each code point in the column that it has not met. */
export function describeCodePoints({ offsets, data }: Column, rows: number): void {
  for (let code = 0; code < 0x80 && !isAsciiDescribed; code++) describe(code);
  isAsciiDescribed = true;
  withScratch(() => {
    const listed = kernel.heapTop();
    const count = kernel.listUndescribed(data, data + heapWords(offsets, rows + 1)[rows]);
    for (let index = 0; index < count; index++) describe(heapWords(listed, count * LISTED_WORDS)[index * LISTED_WORDS]);
  });
}
