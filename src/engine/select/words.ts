// Whole words and phrases, in text as a reader sees it. The search itself is in kernel/whole-words.ts.

import { describeCodePoints, foldText } from "../../formats/text/code-points.ts";
import { type Column, columnOf } from "../../records/batch.ts";
import { PLACEHOLDERS } from "../../records/names.ts";
import { allocateZeroed, copyIn, heapBytes, heapWords, kernel } from "../../runtime/kernel.ts";
import { candidateFinder } from "./candidates.ts";
import { withoutEntities } from "./html-entities.ts";
import { type Marker, nameMarker } from "./markers.ts";

/** A hit is the row, the term's number, and the offsets of its start and end in the row's text. */
export const HIT_WORDS = 4;
const MAX_KEY_BYTES = 7;

export interface WordTerm {
  /** Folded, as a reader sees it. */
  text: string;
  allowsAnyEnding: boolean;
}

/** One for each way to compose its accents. */
export function parseWordTerm(term: string): WordTerm[] {
  const trimmed = term.trim();
  const allowsAnyEnding = /(?<!\\)\*$/.test(trimmed);
  const visible = withoutEntities(allowsAnyEnding ? trimmed.slice(0, -1) : trimmed)
    .replace(/\\([!-/:-@[-`{-~])/g, "$1")
    .replace(/\s+/g, " ");
  const texts = new Set([visible, visible.normalize("NFC"), visible.normalize("NFD")].map(foldText));
  return Array.from(texts, (text) => ({ text, allowsAnyEnding }));
}

export class WordFinder {
  /** By the number that the kernel gives a term: its places in the list. Several terms may read alike. */
  readonly places = new Map<number, number[]>();
  readonly #finder: number;
  readonly #candidates: ReturnType<typeof candidateFinder>;
  readonly #markPlaceholders = nameMarker(PLACEHOLDERS);

  /** It keeps its tables in the heap, so make it outside any scratch. */
  constructor(terms: string[]) {
    const forms = terms.flatMap((term, place) => parseWordTerm(term).map((form) => ({ ...form, place })));
    const texts = forms.map(({ text }) => text);
    const codePoints = texts.reduce((sum, text) => sum + text.length, 0);
    const wordStarts = forms.filter(({ text, allowsAnyEnding }) => allowsAnyEnding && /^[a-z\d]+$/.test(text));
    const keyBytes = wordStarts.reduce((shortest, { text }) => Math.min(shortest, text.length), MAX_KEY_BYTES);
    const startsWithPunctuation = texts.some((text) => /^[^a-z\d\x80-\uffff]/.test(text));
    this.#finder = kernel.makeWordFinder(codePoints, keyBytes, Number(startsWithPunctuation));

    const { offsets, data } = columnOf("", "text", texts);
    const starts = heapWords(offsets, texts.length + 1);
    forms.forEach(({ allowsAnyEnding, place }, form) => {
      const number = kernel.addTerm(
        this.#finder,
        data + starts[form],
        data + starts[form + 1],
        Number(allowsAnyEnding),
      );
      this.places.getOrInsert(number, []).push(place);
    });
    this.#candidates = candidateFinder(texts.map((text) => text.split(/[^a-z\d]/)));
  }

  /** In the order of the rows. The view is good until the heap next grows. */
  hits(column: Column, rows: number, { stopsAtFirst = false } = {}): Uint32Array {
    const searched = copyIn(heapBytes(this.#candidates(column, rows), rows).slice());
    const placeholders = allocateZeroed(rows);
    this.#markPlaceholders(column, rows, placeholders);
    const isPlaceholder = heapBytes(placeholders, rows);
    const isSearched = heapBytes(searched, rows);
    for (let row = isPlaceholder.indexOf(1); row >= 0; row = isPlaceholder.indexOf(1, row + 1)) isSearched[row] = 0;

    describeCodePoints(column, rows);
    const hits = kernel.heapTop();
    const count = kernel.findWords(this.#finder, searched, column.offsets, column.data, rows, Number(stopsAtFirst));
    return heapWords(hits, count * HIT_WORDS);
  }
}

export function wordMarker(terms: string[]): Marker {
  const finder = new WordFinder(terms);
  return (column, rows, marksAt) => {
    const hits = finder.hits(column, rows, { stopsAtFirst: true });
    const marks = heapBytes(marksAt, rows);
    for (let hit = 0; hit < hits.length; hit += HIT_WORDS) marks[hits[hit]] = 1;
  };
}
