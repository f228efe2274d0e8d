// Web search syntax: every term must be there, but OR joins its two neighbours, - rules one out, and brackets group.

import { UsageError } from "../../runtime/errors.ts";

export type SearchExpression = { term: string } | { all: SearchExpression[] } | { any: SearchExpression[] } | {
  not: SearchExpression;
};

const MAX_DEPTH = 50;
/** A phrase in straight or curly quotes, a minus that stands before something, a bracket, or a word. */
const TOKEN = /["“”„][^"“”„]*(?:["“”]\*?)?|-(?=[^\s)])|[()]|[^\s()"“”„]+/g;

const refusal = (fault: string): UsageError => new UsageError(`--search: ${fault}`);

function termOf(token: string): SearchExpression {
  const [, phrase, closing, star] = /^["“”„](.*?)(["“”]?)(\*?)$/s.exec(token) ?? [];
  if (closing === "") throw refusal(`the quote before ${phrase} is not closed`);
  const term = phrase === undefined ? token : phrase.trim() + star;
  if (!hasWord(term) || token === "-") throw refusal(`${token} has no word in it`);
  return { term };
}

/** `tokens` is a stack. */
function takeOperand(tokens: string[], depth: number): SearchExpression {
  const token = tokens.pop();
  if (depth > MAX_DEPTH) throw refusal(`it is nested deeper than ${MAX_DEPTH} levels`);
  if (token === undefined || [")", "OR", "AND"].includes(token)) {
    throw refusal(`a term is missing ${token ? `before ${token}` : "at the end"}`);
  }
  if (token === "NOT" || token === "-" && tokens.length) return { not: takeOperand(tokens, depth + 1) };
  if (token !== "(") return termOf(token);
  const group = takeAll(tokens, depth + 1);
  if (tokens.pop() !== ")") throw refusal("a bracket is not closed");
  return group;
}

function takeAll(tokens: string[], depth: number): SearchExpression {
  const all: SearchExpression[] = [];
  do {
    if (all.length && tokens.at(-1) === "AND") tokens.pop();
    const any = [takeOperand(tokens, depth)];
    while (tokens.at(-1) === "OR") {
      tokens.pop();
      any.push(takeOperand(tokens, depth));
    }
    all.push(any.length > 1 ? { any } : any[0]);
  } while (tokens.length && tokens.at(-1) !== ")");
  return all.length > 1 ? { all } : all[0];
}

export function hasWord(term: string): boolean {
  return !/^\s*\*?\s*$/.test(term);
}

export function parseSearch(text: string): SearchExpression {
  if (/(^|\s)-(\s|\)|$)/.test(text.replace(/["“”„][^"“”„]*["“”]/g, "x"))) {
    throw refusal("a - must stand right before what it rules out");
  }
  const tokens = (text.match(TOKEN) ?? []).reverse();
  const search = takeAll(tokens, 0);
  if (tokens.length) throw refusal("a bracket is closed that was not opened");
  return search;
}

/** With `wanted`, only the terms that count for a record, and not those that count against it. */
export function termsOfSearch(search: SearchExpression, wanted?: boolean): string[] {
  if ("term" in search) return wanted === false ? [] : [search.term];
  if ("not" in search) return termsOfSearch(search.not, wanted === undefined ? undefined : !wanted);
  return ("all" in search ? search.all : search.any).flatMap((part) => termsOfSearch(part, wanted));
}
