// Finds any of many terms in one pass, in any case: an Aho-Corasick automaton, laid out as kernel/match.ts describes.

import { fold, FOLDING_TO_ASCII } from "../../formats/text/code-points.ts";
import { UsageError } from "../../runtime/errors.ts";
import { heap, heapWords, kernel } from "../../runtime/kernel.ts";
import { candidateFinder } from "./candidates.ts";
import { withEntities, withoutEntities } from "./html-entities.ts";
import type { Marker } from "./markers.ts";

const CODE_POINTS = 0x110000;
/** No code point from here on has a case. */
const CASED_END = 0x1e944;
const MAX_TABLE_BYTES = 256 * 1024 * 1024;

/** Editors curl quotes as they are typed, pasted text has no-break spaces, and an accent may be a code point of its own. */
export function typedForms(term: string): string[] {
  const plain = term.replace(/[\u00a0\u202f]/g, " ").replace(/[“”]/g, '"');
  return [...new Set([term, plain].flatMap((form) => [form, form.normalize("NFC"), form.normalize("NFD")]))];
}

/** The forms in which a term is searched for. */
export function spellings(term: string): string[] {
  return typedForms(term).flatMap((form) => [form, withEntities(form), withoutEntities(form)]);
}

interface Trie {
  /** Class 0 is every letter that no term has. */
  classOf: Map<number, number>;
  children: Map<number, number>[];
  ends: Set<number>;
}

function buildTrie(terms: string[]): Trie {
  const trie: Trie = { classOf: new Map(), children: [new Map()], ends: new Set() };
  for (const term of new Set(terms.flatMap(spellings))) {
    let state = 0;
    for (const code of Array.from(term, fold)) {
      if (!trie.classOf.has(code)) trie.classOf.set(code, trie.classOf.size + 1);
      const edges = trie.children[state];
      const letter = trie.classOf.get(code)!;
      if (!edges.has(letter)) {
        edges.set(letter, trie.children.length);
        trie.children.push(new Map());
      }
      state = edges.get(letter)!;
    }
    trie.ends.add(state);
    if (trie.children.length * (trie.classOf.size + 1) * 4 > MAX_TABLE_BYTES) {
      throw new UsageError("--contains: the terms need more than 256 MiB to search at once; split the list");
    }
  }
  return trie;
}

/** Breadth first, so that each state starts from its finished fallback, and the busy shallow states share cache lines. */
function layOut({ classOf, children, ends }: Trie): number {
  const width = classOf.size + 1;
  const root = kernel.allocate(children.length * width * 4);
  const table = heapWords(root, children.length * width).fill(root, 0, width);
  const queue = [{ state: 0, fallback: 0 }];
  // The queue grows as it is walked, and a state's place in it is its row.
  for (let row = 0; row < queue.length; row++) {
    const { state, fallback } = queue[row];
    table.copyWithin(row * width, fallback, fallback + width);
    for (const [letter, child] of children[state]) {
      const fallbackTarget = table[row * width + letter];
      const isFound = ends.has(child) || fallbackTarget === 0;
      if (!isFound) queue.push({ state: child, fallback: (fallbackTarget - root) / 4 });
      const childRow = queue.length - 1;
      table[row * width + letter] = isFound ? 0 : root + childRow * width * 4;
    }
  }
  return root;
}

/** The automaton stays in the heap, so call this outside any scratch. */
export function keywordMarker(terms: string[]): Marker {
  const trie = buildTrie(terms);
  const root = layOut(trie);
  const classes = kernel.allocate(CODE_POINTS * 2);
  const classTable = new Uint16Array(heap(), classes, CODE_POINTS).fill(0);
  const classify = (code: number): void => {
    classTable[code] = trie.classOf.get(fold(String.fromCodePoint(code))) ?? 0;
  };
  const casedEnd = trie.classOf.keys().every((code) => code < 0x80) ? 0x80 : CASED_END;
  for (let code = 0; code < casedEnd; code++) classify(code);
  for (const letter of FOLDING_TO_ASCII) classify(letter.charCodeAt(0));
  for (const [code, letter] of trie.classOf) classTable[code] = letter;
  const plainRuns = (term: string): string[] => term.split(/[^ -~]|'/);
  const candidates = candidateFinder(terms.flatMap(spellings).map(plainRuns));
  return (column, rows, marks) =>
    kernel.markKeywords(root, classes, candidates(column, rows), column.offsets, column.data, rows, marks);
}
