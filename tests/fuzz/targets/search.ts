// The look for literals before a search never changes what a plain RegExp finds, for --regex or for --contains.

import assert from "node:assert/strict";
import { columnOf } from "../../../src/records/batch.ts";
import { allocateZeroed, heapBytes, withScratch } from "../../../src/runtime/kernel.ts";
import { withEntities, withoutEntities } from "../../../src/engine/select/html-entities.ts";
import { keywordMarker } from "../../../src/engine/select/keywords.ts";
import { patternMarker } from "../../../src/engine/select/patterns.ts";

export const OUTCOMES = ["pattern found", "pattern missed", "term found"];

const WORDS = [
  ..."abc ask kiss Ski ab_1 amp lt x41 i k s".split(" "),
  "a b",
  "the quick brown fox jumps over a lazy dog",
];
const LETTERS = [..."İıſ\u212aéÉßẞσςΣ日😂&<>@`\n-/ ", "e\u0301", "&amp;", "&lt;", "A"];
const ATOMS = String.raw`. \w \d \s \x61 \u0061 \u{6b} \p{L} \cJ \( \) \| \\ \/ \[ [a-k] [^a] [|(] [\]abc] [^] \0`
  .split(" ");
const ANCHORS = ["^", "$", "\\b", "\\B"];
const QUANTIFIERS = ["?", "*", "+", "{0}", "{0,2}", "{2}", "{1,}", "??", "+?"];
const GROUPS = ["(", "(?:", "(?=", "(?!", "(?<=", "(?<!", "(?i:", "(?-i:"];

function patternOf(random, depth = 0) {
  const piece = () => {
    if (depth < 2 && random.oneIn(8)) {
      const opening = random.pick(GROUPS);
      return `${opening}${patternOf(random, depth + 1)})${/[=!]/.test(opening) ? "" : random.pick(["", "?", "{0}"])}`;
    }
    if (random.oneIn(12)) return random.pick(ANCHORS);
    const atom = random.pick(random.pick([WORDS, WORDS, WORDS, LETTERS, ATOMS]));
    return random.oneIn(4) ? atom + random.pick(QUANTIFIERS) : atom;
  };
  return random.list(1, 2, () => random.list(1, 3, piece).join("")).join("|");
}

function generate(random) {
  const respell = (text) =>
    Array.from(
      text,
      (letter) =>
        random.oneIn(8)
          ? random.pick([letter.toUpperCase(), "", letter + letter, { k: "\u212a", s: "ſ", i: "İ" }[letter] ?? letter])
          : letter,
    ).join("");
  const phrase = () => random.text(1, 3, [...WORDS, ...WORDS, ...LETTERS]);
  // An automaton takes far longer to build than a pattern.
  const terms = random.oneIn(12) ? random.list(1, 3, phrase) : undefined;
  const patterns = terms ? undefined : random.list(1, 2, () => [patternOf(random), random.pick(["", "i", "ms", "is"])]);
  const near = terms ??
    patterns.flatMap(([source]) => source.split("|").map((part) => part.replace(/\{.*?\}|[^\w &<]/g, "")));
  const text = () =>
    random.text(0, 1, LETTERS) + respell(random.oneIn(2) ? random.pick(near) : phrase()) + random.text(0, 2, WORDS);
  return { terms, patterns, texts: random.list(1, terms ? 100 : 20, () => random.oneIn(15) ? null : text()) };
}

function matcherOf({ terms, patterns }) {
  if (patterns) {
    const word = String.raw`[\p{L}\p{M}\p{N}_]`;
    const edge = `(?:(?<=${word})(?!${word})|(?<!${word})(?=${word}))`;
    const widened = (source) =>
      source.replace(/\\./g, (escape) => ({ "\\w": word, "\\b": edge, "\\B": `(?!${edge})` })[escape] ?? escape);
    const expressions = patterns.map(([source, flags]) => new RegExp(widened(source), `${flags}u`));
    return (text) => expressions.some((each) => each.test(text) || each.test(withoutEntities(text)));
  }
  const dotless = (text) => text.replaceAll("İ", "i");
  const forms = terms.flatMap((term) => [term, term.normalize("NFC"), term.normalize("NFD")])
    .flatMap((form) => [form, withEntities(form), withoutEntities(form)]);
  const expression = new RegExp(forms.map((form) => RegExp.escape(dotless(form))).join("|"), "iu");
  return (text) => expression.test(dotless(text));
}

function check(input) {
  const { terms, patterns, texts } = input;
  const matches = matcherOf(input);
  const marks = withScratch(() => {
    const mark = terms
      ? keywordMarker(terms)
      : patternMarker(patterns.map(([source, flags]) => flags ? `(?${flags})${source}` : source));
    const address = allocateZeroed(texts.length);
    mark(columnOf("body", "text", texts), texts.length, address);
    return [...heapBytes(address, texts.length)];
  });
  texts.forEach((text, row) => assert.equal(marks[row], Number(text !== null && matches(text)), JSON.stringify(text)));
  return `${terms ? "term" : "pattern"} ${marks.includes(1) ? "found" : "missed"}`;
}

export const prepare = () => ({ generate, check });
