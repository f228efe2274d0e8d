// What a selection asks of the text, in terms that the index can answer. A clue is true of every text that matches,
// and may be true of others.

import { type WordPiece, wordPiecesOf } from "../../formats/index/keys.ts";
import { foldText } from "../../formats/text/code-points.ts";
import { spellings } from "../select/keywords.ts";
import { compilePattern, requiredTexts } from "../select/pattern-syntax.ts";
import { parseSearch, type SearchExpression } from "../select/search-syntax.ts";
import type { TextRules } from "../select/selection.ts";
import { parseWordTerm } from "../select/words.ts";

export type Clue = WordPiece | { all: Clue[] } | { any: Clue[] };

/** A shorter part of a word is in so many words that looking for it would take longer than reading. */
const MIN_OPEN_LETTERS = 3;

export function isOpen({ isStartOpen, isEndOpen }: WordPiece): boolean {
  return isStartOpen || isEndOpen;
}

function clueOfText(folded: string, isStartOpen: boolean, isEndOpen: boolean): Clue {
  const pieces = wordPiecesOf(folded, isStartOpen, isEndOpen);
  return { all: pieces.filter((piece) => !isOpen(piece) || piece.text.length >= MIN_OPEN_LETTERS) };
}

const clueOfSubstring = (text: string): Clue => clueOfText(foldText(text), true, true);

function clueOfWord(term: string): Clue {
  return { any: parseWordTerm(term).map(({ text, allowsAnyEnding }) => clueOfText(text, false, allowsAnyEnding)) };
}

function clueOfPattern(pattern: string): Clue {
  return { any: requiredTexts(compilePattern(pattern)).map((texts) => ({ all: texts.map(clueOfSubstring) })) };
}

/** That a word is missing says nothing of the words that are there. */
function clueOfSearch(search: SearchExpression): Clue {
  if ("term" in search) return clueOfWord(search.term);
  if ("not" in search) return { all: [] };
  return "all" in search ? { all: search.all.map(clueOfSearch) } : { any: search.any.map(clueOfSearch) };
}

/** Undefined where it is true of any text. */
function simplified(clue: Clue): Clue | undefined {
  if ("text" in clue) return clue;
  const parts = ("all" in clue ? clue.all : clue.any).map(simplified);
  const telling = parts.filter((part) => part !== undefined);
  if (telling.length === 0 || "any" in clue && telling.length < parts.length) return undefined;
  if (telling.length === 1) return telling[0];
  return "all" in clue ? { all: telling } : { any: telling };
}

export function clueOf({ words = [], searches = [], terms = [], patterns = [] }: TextRules): Clue | undefined {
  const ofSearches = searches.map((search) => clueOfSearch(parseSearch(search)));
  const ofTerms = [...new Set(terms.flatMap(spellings))].map(clueOfSubstring);
  return simplified({
    all: [{ any: words.map(clueOfWord) }, ...ofSearches, { any: ofTerms }, { any: patterns.map(clueOfPattern) }],
  });
}

export function piecesIn(clue: Clue): WordPiece[] {
  return "text" in clue ? [clue] : ("all" in clue ? clue.all : clue.any).flatMap(piecesIn);
}
