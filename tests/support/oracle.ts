// What a line should become, by `JSON.parse` and the rules in docs/schema.md. It shares no code with the scanner.

class Literal {
  constructor(source) {
    this.source = source;
  }
}

const text = (value) =>
  typeof value === "string" ? value.toWellFormed() : value instanceof Literal ? value.source : null;
const length = (value) => text(value) === null ? null : [...text(value)].length;
const boolean = (value) => typeof value === "boolean" ? value : null;

function integer(value) {
  const [, sign, whole, fraction = "", exponent = 0] =
    /^(-?)(0|[1-9]\d*)(?:\.(\d+))?(?:e([+-]?\d+))?$/i.exec(text(value) ?? "") ?? [];
  if (!whole) return null;
  const shift = BigInt(Math.max(-400, Math.min(400, exponent - fraction.length)));
  const digits = BigInt(sign + whole + fraction);
  const exact = shift < 0 ? digits / 10n ** -shift : digits * 10n ** shift;
  return BigInt.asIntN(64, exact) !== exact ? null : Number.isSafeInteger(Number(exact)) ? Number(exact) : exact;
}

/** Undefined for a line that is skipped. */
export function expectedRow(line, type) {
  let record;
  try {
    record = JSON.parse(
      line.replace(/^[\0 \t\r\ufeff]+/, ""),
      (_, value, { source }) => typeof value === "number" ? new Literal(source) : value,
    );
  } catch {
    return undefined;
  }
  if (record?.constructor !== Object || !text(record.id)) return undefined;
  const seconds = integer(record.created_utc);
  const texts = (names) => Object.fromEntries(names.split(" ").map((name) => [name, text(record[name])]));
  const shared = {
    ...texts("id author subreddit author_flair_text"),
    score: integer(record.score),
    created_utc: seconds,
    created_at: seconds === null || Math.abs(Number(seconds)) > 8.64e12 ? null : seconds * 1000,
  };
  return type === "comments"
    ? { ...shared, ...texts("body link_id parent_id distinguished"), body_length: length(record.body) }
    : {
      ...shared,
      ...texts("title selftext url link_flair_text"),
      title_length: length(record.title),
      num_comments: integer(record.num_comments),
      over_18: boolean(record.over_18),
    };
}

export const expectedRows = (lines, type) => [...lines].map((line) => expectedRow(line, type)).filter(Boolean);
