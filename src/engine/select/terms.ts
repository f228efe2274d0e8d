// Which of a selection's terms a text has, and where. It serves `matched`, counts by term, and highlighting.

import { foldText } from "../../formats/text/code-points.ts";
import { type Column, readValues } from "../../records/batch.ts";
import type { Rows } from "../../records/column-source.ts";
import { allocateZeroed, heapBytes } from "../../runtime/kernel.ts";
import { spellings } from "./keywords.ts";
import { compilePattern, inEveryScript } from "./pattern-syntax.ts";
import { patternMarker } from "./patterns.ts";
import { parseSearch, termsOfSearch } from "./search-syntax.ts";
import type { TextRules } from "./selection.ts";
import { type OnHit, WordFinder } from "./words.ts";

/** Each once: the words, the wanted terms of the searches, the other terms, and the patterns. */
export function termLabels({ words = [], searches = [], terms = [], patterns = [] }: TextRules): string[] {
  const searched = searches.flatMap((search) => termsOfSearch(parseSearch(search), true));
  return [...new Set([...words, ...searched, ...terms, ...patterns])];
}

/** Folding keeps the length of any text in which it matters where a hit is. */
function folded(text: string): string {
  return /^[\0-\x7f]*$/.test(text) ? text.toLowerCase() : foldText(text);
}

type Finder = (column: Column, rows: number, onHit: OnHit) => void;

function wordsFinder(words: string[]): Finder {
  const finder = new WordFinder(words);
  return (column, rows, onHit) => finder.forEachHit(column, rows, onHit);
}

const byteOffset = (text: string, offset: number): number => Buffer.byteLength(text.slice(0, offset));

function substringsFinder(terms: string[]): Finder {
  const forms = terms.flatMap((term, place) =>
    [...new Set(spellings(term).map(folded))].map((text) => ({ text, place }))
  );
  const byStart = Map.groupBy(forms, ({ text }) => text.slice(0, 2));
  return (column, rows, onHit) => {
    readValues(column, rows).forEach((value, row) => {
      const text = String(value ?? "");
      const searched = folded(text);
      for (let at = 0; at < searched.length; at++) {
        const pair = searched.slice(at, at + 2);
        for (const start of pair.length > 1 ? [pair[0], pair] : [pair]) {
          for (const form of byStart.get(start) ?? []) {
            if (searched.startsWith(form.text, at)) {
              onHit(row, form.place, byteOffset(text, at), byteOffset(text, at + form.text.length));
            }
          }
        }
      }
    });
  };
}

function patternsFinder(patterns: string[]): Finder {
  const expressions = patterns.map((pattern) => inEveryScript(compilePattern(pattern)));
  const markers = patterns.map((pattern) => patternMarker([pattern]));
  return (column, rows, onHit) => {
    const texts = readValues(column, rows) as string[];
    markers.forEach((mark, place) => {
      // The marker stops a pattern that would never end.
      const marks = allocateZeroed(rows);
      mark(column, rows, marks);
      heapBytes(marks, rows).forEach((isMarked, row) => {
        if (!isMarked) return;
        const { index = 0, 0: found = "" } = expressions[place].exec(texts[row]) ?? {} as Partial<RegExpExecArray>;
        onHit(row, place, byteOffset(texts[row], index), byteOffset(texts[row], index + found.length));
      });
    });
  };
}

/** The rows and the places of their terms among the labels, in step. Each pair comes once, and in order. */
export interface TermPairs {
  rows: Rows;
  places: Uint32Array<ArrayBuffer>;
}

export class Terms {
  readonly labels: string[];
  readonly #finders: { find: Finder; places: number[] }[] = [];

  /** It keeps tables in the heap, so make it outside any scratch. */
  constructor(rules: TextRules) {
    this.labels = termLabels(rules);
    const placeOf = new Map(this.labels.map((label, place) => [label, place]));
    const add = (terms: string[] | undefined, finderOf: (terms: string[]) => Finder): void => {
      if (terms?.length) this.#finders.push({ find: finderOf(terms), places: terms.map((term) => placeOf.get(term)!) });
    };
    add(termLabels({ words: rules.words, searches: rules.searches }), wordsFinder);
    add(rules.terms, substringsFinder);
    add(rules.patterns, patternsFinder);
  }

  forEachHit(column: Column, rows: number, onHit: OnHit): void {
    for (const { find, places } of this.#finders) {
      find(column, rows, (row, place, start, end) => onHit(row, places[place], start, end));
    }
  }

  /** `texts` has a column for each field. */
  pairs(texts: Column[], rows: number): TermPairs {
    const count = this.labels.length;
    const found: number[] = [];
    for (const column of texts) this.forEachHit(column, rows, (row, place) => found.push(row * count + place));
    const isInOrder = found.every((pair, at) => at === 0 || found[at - 1] <= pair);
    const sorted = isInOrder ? found : Float64Array.from(found).sort();
    const pairs: TermPairs = { rows: new Uint32Array(sorted.length), places: new Uint32Array(sorted.length) };
    let distinct = 0;
    for (let at = 0; at < sorted.length; at++) {
      if (at > 0 && sorted[at] === sorted[at - 1]) continue;
      pairs.rows[distinct] = sorted[at] / count;
      pairs.places[distinct++] = sorted[at] % count;
    }
    return { rows: pairs.rows.subarray(0, distinct), places: pairs.places.subarray(0, distinct) };
  }
}
