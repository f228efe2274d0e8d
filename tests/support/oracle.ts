// What a line should become, by `JSON.parse` and the rules in docs/schema.md. It shares no code with the scanner.

class Literal {
  constructor(source) {
    this.source = source;
  }
}

/** A value that cannot mean its column. */
const MISFIT = Symbol("misfit");

function text(value) {
  if (value instanceof Literal) return value.source;
  if (value === null || value === undefined) return null;
  return typeof value === "object" ? MISFIT : String(value).toWellFormed();
}

const length = (value) => typeof text(value) === "string" ? [...text(value)].length : null;

/** The trimmed text of a value that is not for a text column. */
function word(value) {
  const spelled = text(value)?.trim?.() ?? text(value);
  return typeof spelled === "string" && /^(|null|none|nan|na|n\/a|nat|<na>|\\n)$/i.test(spelled) ? null : spelled;
}

function exactInteger(value) {
  const spelled = word(value);
  if (typeof spelled !== "string") return spelled;
  const [, sign, whole, fraction = "", exponent = 0] = /^([+-]?)(\d*)(?:\.(\d*))?(?:e([+-]?\d+))?$/i.exec(spelled) ??
    [];
  if (!(whole || fraction)) return MISFIT;
  const shift = BigInt(Math.max(-400, Math.min(400, exponent - fraction.length)));
  const digits = BigInt(sign + whole + fraction);
  return shift < 0 ? digits / 10n ** -shift : digits * 10n ** shift;
}

function integer(value) {
  const exact = exactInteger(value);
  if (typeof exact !== "bigint") return exact;
  return BigInt.asIntN(64, exact) !== exact ? MISFIT : Number.isSafeInteger(Number(exact)) ? Number(exact) : exact;
}

/** Dates as text have their own cases in tests/values.test.ts. */
function seconds(value) {
  let time = exactInteger(value);
  if (typeof time !== "bigint") return time;
  if (time < -8.64e12) return MISFIT;
  const date = /^(20\d\d)(\d\d)(\d\d)$/.exec(time)?.slice(1).join("-");
  if (date && new Date(date).toJSON()?.startsWith(date)) return Date.parse(date) / 1000;
  if (time < 1e9) return Number(time);
  for (let unit = 0; unit < 3 && time >= 2 ** 33; unit++) time /= 1000n;
  return time >= 1e9 && time < 2 ** 33 ? Number(time) : MISFIT;
}

function boolean(value) {
  const spelled = word(value);
  if (typeof spelled !== "string") return spelled;
  const number = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i.test(spelled) ? Number(spelled) : NaN;
  if (/^(true|t|yes)$/i.test(spelled) || number === 1) return true;
  return /^(false|f|no)$/i.test(spelled) || number === 0 ? false : MISFIT;
}

const base36 = (decimal) =>
  BigInt(parseInt(decimal) < 2 ** 53 ? parseInt(decimal) : decimal.split(".")[0]).toString(36);
const isUsual = (id) => typeof id !== "string" || id === "" || /^t\d_./s.test(id);

function links(record) {
  const [link, parent] = [text(record.link_id), text(record.parent_id)];
  const link_id = isUsual(link) ? link : `t3_${/^\d{8,}(\.0+)?$/.test(link) ? base36(link) : link}`;
  if (isUsual(parent)) return { link_id, parent_id: parent };
  const post = typeof link_id === "string" ? link_id.slice(3) : "";
  const id = parent !== post && /^\d+(\.0+)?$/.test(parent) ? base36(parent) : parent;
  return { link_id, parent_id: `${id === post ? "t3" : "t1"}_${id}` };
}

function parse(line) {
  const standard = line.replace(/^[\0 \t\r\ufeff]+/, "")
    .replace(/"(?:[^"\\]|\\.)*"|NaN|-?Infinity/gs, (token) => token[0] === '"' ? token : "null");
  try {
    return JSON.parse(standard, (_, value, { source }) => typeof value === "number" ? new Literal(source) : value);
  } catch {
    return undefined;
  }
}

function rowWithMisfits(line, type) {
  const record = parse(line);
  if (record?.constructor !== Object || typeof record.id === "boolean") return undefined;
  const id = text(record.id);
  if (!id || id === MISFIT) return undefined;
  const time = seconds(record.created_utc ?? record.created_at);
  const texts = (names) => Object.fromEntries(names.split(" ").map((name) => [name, text(record[name])]));
  const shared = {
    id: id.replace(/^t\d_(?=.)/s, ""),
    ...texts("author subreddit author_flair_text"),
    score: integer(record.score),
    created_utc: time,
    created_at: typeof time === "number" ? time * 1000 : null,
  };
  return type === "comments"
    ? { ...shared, ...texts("body distinguished"), ...links(record), body_length: length(record.body) }
    : {
      ...shared,
      ...texts("title selftext url link_flair_text"),
      title_length: length(record.title),
      num_comments: integer(record.num_comments),
      over_18: boolean(record.over_18),
    };
}

/** Undefined for a line that is skipped. A value that cannot be read is null. */
export function expectedRow(line, type) {
  const row = rowWithMisfits(line, type);
  return row && Object.fromEntries(Object.entries(row).map(([name, value]) => [name, value === MISFIT ? null : value]));
}

/** Whether a record has a value that cannot be read. A few of those get its file refused. */
export function hasMisfit(line, type) {
  return Object.values(rowWithMisfits(line, type) ?? {}).includes(MISFIT);
}

export const expectedRows = (lines, type) => [...lines].map((line) => expectedRow(line, type)).filter(Boolean);

/** In the order of an indexed unit. */
export function bySubreddit(rows) {
  const nameOf = ({ subreddit }) => subreddit?.toLowerCase() ?? "";
  return rows.toSorted((a, b) => nameOf(a) < nameOf(b) ? -1 : Number(nameOf(a) > nameOf(b)));
}
