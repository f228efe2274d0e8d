// Text that is hard to search, terms that come near it, and what a reader would make of both.

const WORDS = "ai said air Black death plague vaccine vaccines amp lt c kiss Ski a1 2024 extraordinarily".split(" ");
const OTHER_SCRIPTS = [
  ..."café CAFÉ Straße STRAẞE İstanbul ıslak ſki \u212aiss ΟΔΟΣ οδος \u2126μέγα Привет привет שלום".split(" "),
  ..."日本語 東京タワー ภาษาไทย 한국어 नमस्ते Ⱥⱥ Ⴀ 𐐀𐐨 Việt".split(" "),
  "cafe\u0301",
];
const MARKS = [
  ..." .,-_*+'’ʼ<>&\\/\n\t\u00a0😂❤\ufe0f\0",
  " ",
  " ",
  " ",
  "  ",
  "&amp;",
  "&lt;",
  "&gt;",
  "\\_",
  "\\&gt;",
];
const PLACEHOLDERS = ["[deleted]", "[removed]", "[ Removed by Reddit ]", "[deleted by user]"];

export function oddText(random) {
  if (random.oneIn(30)) return random.pick(PLACEHOLDERS);
  return random.list(1, 6, () => random.pick(random.pick([WORDS, OTHER_SCRIPTS, MARKS, MARKS]))).join("");
}

/** A stretch of one of the texts, often respelled. */
export function termNear(random, texts) {
  const parts = random.pick(texts).match(random.oneIn(2) ? /./gsu : /[\p{L}\p{M}\p{N}]+|./gsu) ?? [];
  const term = parts.slice(random.below(parts.length)).slice(0, 1 + random.below(random.oneIn(2) ? 2 : 6)).join("");
  const respelled = random.pick([term, term, term.toUpperCase(), term.toLowerCase(), term.normalize("NFD")]);
  return /[^\s*]/.test(respelled) && !/^@|\0/.test(respelled) ? respelled : termNear(random, texts);
}

function visible(text) {
  const decoded = text.replace(/&(amp|lt|gt);/g, (_, name) => ({ amp: "&", lt: "<", gt: ">" })[name]);
  return decoded.replace(/\\([!-/:-@[-`{-~])/g, "$1").replace(/\s+/g, " ").replace(/[‘’ʼ]/g, "'").replaceAll("İ", "i");
}

const UNSPACED = String.raw`[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}ー]`;
const JOINING = String.raw`(?:(?!${UNSPACED})[\p{L}\p{M}\p{N}])`;

/** What --word means, as a regular expression. */
export function wordMatcher(term) {
  const hasStar = /(?<!\\)\*$/.test(term.trim());
  const seen = visible(hasStar ? term.trim().slice(0, -1) : term.trim());
  const before = `(?:(?=${UNSPACED})|(?<!${JOINING}))`;
  const after = hasStar ? "" : `(?:(?<=${UNSPACED})|(?!${JOINING}))`;
  const forms = [seen, seen.normalize("NFC"), seen.normalize("NFD")].map((form) =>
    RegExp.escape(visible(form) === form ? form : form.replaceAll("İ", "i"))
  );
  const expression = new RegExp(`${before}(?:${forms.join("|")})${after}`, "iu");
  const isPlaceholder = (text) => PLACEHOLDERS.some((each) => each.toLowerCase() === text.toLowerCase());
  return (text) => text !== null && !isPlaceholder(text) && expression.test(visible(text));
}
