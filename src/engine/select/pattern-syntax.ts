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
export function compilePattern(pattern: string): RegExp {
  const [, flags = "", rest] = /^(?:\(\?([ims]+)\))?(.*)$/s.exec(pattern)!;
  const source = rest.replace(/\\([ -~])|\(\?P</g, (whole, escaped?: string) => {
    if (escaped === undefined) return "(?<";
    return /[a-z\d]/i.test(escaped) ? whole : `\\x${escaped.charCodeAt(0).toString(16)}`;
  });
  try {
    return new RegExp(source, `${flags}u`);
  } catch (error) {
    throw new UsageError(`--regex: ${messageOf(error)}`);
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

/** For each alternative, runs of plain letters that every match of it holds. */
export function requiredTexts({ source }: RegExp): string[][] {
  const alternatives = [[""]];
  let depth = 0;
  for (const [token] of source.matchAll(TOKEN)) {
    const runs = alternatives.at(-1)!;
    if (token === "(") depth++;
    if (token === ")") depth--;
    if (depth === 0 && token === "|") alternatives.push([""]);
    else if (depth === 0 && /^[\w ]$/.test(token)) runs[runs.length - 1] += token;
    else {
      // A letter that may be left out is not required.
      if (/^[?*{]/.test(token)) runs[runs.length - 1] = runs.at(-1)!.slice(0, -1);
      runs.push("");
    }
  }
  return alternatives;
}
