// JavaScript's regular expressions, with what users of Python and Go also write.

import { messageOf, UsageError } from "../../runtime/errors.ts";

const TOKEN = /\\(?:[pPu]\{[^}]*\}|k<[^>]*>|x..|u....|c.|\d+|.)|\[(?:\\.|[^\]\\])*\]|\{[\d,]+\}|./gsu;

const WORD_LETTERS = String.raw`\p{L}\p{M}\p{N}_`;
const WORD = `[${WORD_LETTERS}]`;
const IN_EVERY_SCRIPT: Record<string, string> = {
  "\\w": WORD,
  "\\W": `[^${WORD_LETTERS}]`,
  "\\b": `(?:(?<=${WORD})(?!${WORD})|(?<!${WORD})(?=${WORD}))`,
  "\\B": `(?:(?<=${WORD})(?=${WORD})|(?<!${WORD})(?!${WORD}))`,
};

/** It takes `(?i)` in front, `(?P<name>`, and needless escapes such as `\-` and `\'`. */
export function compilePattern(pattern: string, flag = "--regex"): RegExp {
  const [, flags = "", rest] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern)!;
  const source = rest.replace(/\\([ -~])|\(\?P</g, (whole, escaped?: string) => {
    if (escaped === undefined) return "(?<";
    return /[a-z\d]/i.test(escaped) ? whole : `\\x${escaped.charCodeAt(0).toString(16)}`;
  });
  try {
    return new RegExp(source, `${flags}u`);
  } catch (error) {
    throw new UsageError(`${flag}: ${messageOf(error)}`);
  }
}

/** A class cannot hold another, so one with `\W` in it becomes a choice between two. */
function classInEveryScript(token: string): string {
  const [, negation, members] = /^\[(\^?)(.*)\]$/s.exec(token)!;
  let hasNonWord = false;
  const widened = members.replace(/\\./gs, (escape) => {
    hasNonWord ||= escape === "\\W";
    if (escape === "\\w") return String.raw`_\p{L}\p{M}\p{N}`;
    // \p{Cs} stands in for the \W that is taken out. No well-formed text has one, and it can start no range.
    if (escape === "\\W") return String.raw`\p{Cs}`;
    return escape;
  });
  if (!hasNonWord) return `[${negation}${widened}]`;
  return negation ? `(?:(?![${widened}])${WORD})` : `(?:[${widened}]|${IN_EVERY_SCRIPT["\\W"]})`;
}

/** To JavaScript, only ASCII letters make words. Here `\w`, `\W`, `\b` and `\B` know them all. */
export function inEveryScript({ source, flags }: RegExp): RegExp {
  const widen = (token: string): string => {
    if (token.startsWith("[")) return classInEveryScript(token);
    if (token.startsWith("\\")) return IN_EVERY_SCRIPT[token] ?? token;
    return token;
  };
  return new RegExp(source.replace(TOKEN, widen), flags);
}

/** A group whose alternatives would multiply to more than this is passed over. */
const MAX_ALTERNATIVES = 10_000;

/** Takes the tokens that say what kind of group has just opened. False for one that looks ahead or behind. */
function takeGroupKind(tokens: string[]): boolean {
  if (tokens.at(-1) !== "?") return true;
  let kind = "";
  while (!/[:=!>]$/.test(kind)) kind += tokens.pop();
  return /[:>]$/.test(kind);
}

/** `tokens` is a stack, which is read up to the end of the group that it stands in. */
function takeAlternatives(tokens: string[]): string[][] {
  const finished: string[][] = [];
  let alternatives: string[][] = [[]];
  let run = "";
  const endRun = (): void => {
    for (const runs of alternatives) runs.push(run);
    run = "";
  };
  const mayBeLeftOut = (): boolean => /^([?*]|\{0*[,}])/.test(tokens.at(-1) ?? "");
  for (let token = tokens.pop(); token !== undefined && token !== ")"; token = tokens.pop()) {
    if (/^[\w ]$/.test(token) && !mayBeLeftOut()) {
      run += token;
      continue;
    }
    endRun();
    if (token === "|") {
      finished.push(...alternatives);
      alternatives = [[]];
    } else if (token === "(") {
      const isConsumed = takeGroupKind(tokens);
      const inner = takeAlternatives(tokens);
      if (!isConsumed || mayBeLeftOut() || alternatives.length * inner.length > MAX_ALTERNATIVES) continue;
      alternatives = alternatives.flatMap((before) => inner.map((runs) => [...before, ...runs]));
    }
  }
  endRun();
  return [...finished, ...alternatives];
}

/** Every match holds all the runs of plain letters of one of these alternatives. */
export function requiredTexts({ source }: RegExp): string[][] {
  return takeAlternatives(Array.from(source.matchAll(TOKEN), ([token]) => token).reverse());
}
