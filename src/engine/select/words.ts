// Whole words and phrases, in text as a reader sees it. The search itself is in kernel/whole-words.ts.

import { describeCodePoints, foldText } from "../../formats/text/code-points.ts";
import { type Column, columnOf } from "../../records/batch.ts";
import { PLACEHOLDERS } from "../../records/names.ts";
import { allocateZeroed, copyIn, heapBytes, heapWords, kernel } from "../../runtime/kernel.ts";
import { candidateFinder } from "./candidates.ts";
import { withoutEntities } from "./html-entities.ts";
import { typedForms } from "./keywords.ts";
import { type Marker, nameMarker } from "./markers.ts";

/** A hit is the row, the term's number, and the offsets of its start and end in the row's text. */
const HIT_WORDS = 4;
const MAX_KEY_BYTES = 7;
const MAX_HEAD_BYTES = 4;

/** `start` and `end` are offsets in the row's bytes. */
export type OnHit = (row: number, place: number, start: number, end: number) => void;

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
  const texts = new Set(typedForms(visible).map(foldText));
  return Array.from(texts, (text) => ({ text, allowsAnyEnding }));
}

export class WordFinder {
  /** By the number that the kernel gives a term: its places in the list. Several terms may read alike. */
  readonly #places = new Map<number, number[]>();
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
    const headBytes = texts.reduce(
      (shortest, text) => Math.min(shortest, /^[a-z\d]*/.exec(text)![0].length),
      MAX_HEAD_BYTES,
    );
    this.#finder = kernel.makeWordFinder(codePoints, keyBytes, headBytes, Number(startsWithPunctuation));

    const { offsets, data } = columnOf("", "text", texts);
    const starts = heapWords(offsets, texts.length + 1);
    forms.forEach(({ allowsAnyEnding, place }, form) => {
      const number = kernel.addTerm(
        this.#finder,
        data + starts[form],
        data + starts[form + 1],
        Number(allowsAnyEnding),
      );
      this.#places.getOrInsert(number, []).push(place);
    });
    this.#candidates = candidateFinder(texts.map((text) => text.split(/[^a-z\d]/)));
  }

  /** In the order of the rows. `onHit` must not allocate in the heap. */
  forEachHit(column: Column, rows: number, onHit: OnHit, { stopsAtFirst = false } = {}): void {
    const searched = copyIn(heapBytes(this.#candidates(column, rows), rows).slice());
    const placeholders = allocateZeroed(rows);
    this.#markPlaceholders(column, rows, placeholders);
    const isPlaceholder = heapBytes(placeholders, rows);
    const isSearched = heapBytes(searched, rows);
    for (let row = isPlaceholder.indexOf(1); row >= 0; row = isPlaceholder.indexOf(1, row + 1)) isSearched[row] = 0;

    describeCodePoints(column, rows);
    const listed = kernel.heapTop();
    const count = kernel.findWords(this.#finder, searched, column.offsets, column.data, rows, Number(stopsAtFirst));
    const hits = heapWords(listed, count * HIT_WORDS);
    for (let hit = 0; hit < hits.length; hit += HIT_WORDS) {
      for (const place of this.#places.get(hits[hit + 1])!) onHit(hits[hit], place, hits[hit + 2], hits[hit + 3]);
    }
  }
}

export function wordMarker(terms: string[]): Marker {
  const finder = new WordFinder(terms);
  return (column, rows, marksAt) => {
    const found: number[] = [];
    finder.forEachHit(column, rows, (row) => found.push(row), { stopsAtFirst: true });
    const marks = heapBytes(marksAt, rows);
    for (const row of found) marks[row] = 1;
  };
}
