// Lines that are JSON, nearly JSON, and broken in one byte.

import { Buffer } from "node:buffer";
import { isUtf8 } from "node:buffer";
import * as fc from "fast-check";
import { expectedRow, hasMisfit } from "./oracle.ts";

const space = fc.constantFrom("", "", "", "", "", "", " ", "\t", "\r ");
const stringPart = fc.oneof(
  fc.stringMatching(/^[a-z &;<]{0,40}$/),
  fc.constantFrom(
    "é",
    "😂",
    "日本語",
    "\u2028",
    "\x7f",
    "\u0085",
    "\\n",
    '\\"',
    "\\\\",
    "\\/",
    "\\b\\f\\r\\t",
    "\\u0000",
    "\\u00e9",
  ),
  fc.constantFrom(
    "\\ud83d\\ude02",
    "\\ud83d",
    "\\uDE02",
    "\\ud83d\\u0041",
    "\\ud83d\\ud83d\\ude02",
    "\\uffff",
    "12",
    "\\u0031",
  ),
);
const string = fc.array(stringPart, { maxLength: 5 }).map((parts) => `"${parts.join("")}"`);
const number = fc.oneof(
  fc.integer().map(String),
  fc.bigInt({ min: -(2n ** 64n), max: 2n ** 64n }).map(String),
  fc.stringMatching(/^-?(0|[1-9][0-9]{0,11})(\.[0-9]{1,8})?([eE][+-]?[0-9]{1,2})?$/),
  fc.constantFrom(
    "-0",
    "0e999",
    "1e999",
    "1e-999",
    "9223372036854775807",
    "-9223372036854775808",
    "9223372036854775808",
  ),
);

export function oddLines(type, seed, count) {
  const own = type === "comments" ? "body link_id parent_id distinguished" : "title selftext url num_comments over_18";
  const key = fc.oneof(
    {
      weight: 8,
      arbitrary: fc.constantFrom(...`id author subreddit score created_utc ${own}`.split(" ")).map((name) =>
        `"${name}"`
      ),
    },
    fc.constantFrom(
      '"\\u0069d"',
      '"sc\\u006fre"',
      '""',
      '"i"',
      '"idd"',
      `"${"k".repeat(30)}"`,
      `"${"k".repeat(46)}"`,
      `"${"k".repeat(60)}"`,
    ),
    string,
  );
  const { members } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      string,
      number,
      number.map((digits) => `"${digits}"`),
      fc.constantFrom("null", "true", "false", "NaN", "-Infinity"),
      fc.array(fc.tuple(space, tie("value"), space), { maxLength: 3 }).map((items) =>
        `[${items.map((item) => item.join(""))}]`
      ),
      tie("members").map((inner) => `{${inner}}`),
    ),
    members: fc.array(fc.tuple(space, key, space, fc.constant(":"), space, tie("value"), space), { maxLength: 6 })
      .map((pairs) => pairs.map((pair) => pair.join("")).join(",")),
  }));
  const byte = fc.oneof(fc.constantFrom(...Buffer.from('{}[]",:\\ue0-.\0\t ')), fc.integer({ min: 11, max: 255 }));
  const edit = fc.tuple(fc.nat(), fc.nat(2), fc.array(byte, { maxLength: 2 }));
  let number36 = 0;
  const line = fc.tuple(members, fc.array(edit, { maxLength: 2 }), fc.boolean()).map(([inner, edits, isMutated]) => {
    const bytes = [...Buffer.from(`{"id":"a${(number36++).toString(36)}"${inner && ","}${inner}}`)];
    if (isMutated) {
      for (const [at, removed, added] of edits) bytes.splice(at % (bytes.length + 1), removed, ...added);
    }
    return Buffer.from(bytes);
  });
  return fc.sample(line, { seed, numRuns: count });
}

/** Those that a file can hold and still give a row for each record: no repeat, and no value that cannot be read. */
export function importableLines(lines, type) {
  const ids = new Set();
  return lines.filter((line) => {
    const id = expectedRow(String(line), type)?.id.toLowerCase();
    return id === undefined || isUtf8(line) && !hasMisfit(String(line), type) && ids.size < ids.add(id).size;
  });
}
