// Applies a search to all of a record's text, so its terms may be divided between a title and a selftext.

import type { Column } from "../../records/batch.ts";
import { heapBytes } from "../../runtime/kernel.ts";
import { parseSearch, type SearchExpression, termsOfSearch } from "./search-syntax.ts";
import { WordFinder } from "./words.ts";

/** The result marks the rows of the texts, one column for each field, that pass. */
export function searchMarker(searches: string[]): (texts: Column[], rows: number, marks: number) => void {
  const search: SearchExpression = { all: searches.map(parseSearch) };
  const terms = [...new Set(termsOfSearch(search))];
  const finder = new WordFinder(terms);
  const places = new Map(terms.map((term, place) => [term, place]));
  const passes = (part: SearchExpression, found: number[]): boolean => {
    if ("term" in part) return found.includes(places.get(part.term)!);
    if ("not" in part) return !passes(part.not, found);
    return "all" in part ? part.all.every((each) => passes(each, found)) : part.any.some((each) => passes(each, found));
  };
  return (texts, rows, marksAt) => {
    const foundInRows = new Map<number, number[]>();
    for (const column of texts) {
      finder.forEachHit(column, rows, (row, place) => foundInRows.getOrInsert(row, []).push(place));
    }
    const marks = heapBytes(marksAt, rows).fill(Number(passes(search, [])));
    for (const [row, found] of foundInRows) marks[row] = Number(passes(search, found));
  };
}
