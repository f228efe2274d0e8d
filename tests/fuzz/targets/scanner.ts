// A block of lines gives the rows and the refusals that JSON.parse gives.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { corpus } from "../../../scripts/corpus.ts";
import { ScannedBlock } from "../../../src/formats/dump/scanner.ts";
import { readValues } from "../../../src/records/batch.ts";
import { RecordColumns } from "../../../src/records/record-columns.ts";
import { RECORD_TYPES, schemaOf } from "../../../src/records/schema.ts";
import { withScratch } from "../../../src/runtime/kernel.ts";
import { oddLines } from "../../support/odd-lines.ts";
import { expectedRow } from "../../support/oracle.ts";
import { mutate } from "../random.ts";

export const OUTCOMES = ["all kept", "some refused"];

const MAX_DEPTH = 512;
const TOKENS = [
  ...'{}[]",:\\0-.eE+9 \t\r\n\0é😂\ufeff',
  ...'null true false \\u \\ud83d \\ude02 \\" "id": "score":1e18, "body":"", "media":{"a":[1,"\\n"]}, {"a":'.split(" "),
  ...[[0xc0, 0x80], [0xed, 0xa0, 0x80], [0xf4, 0x90], [0xe2, 0x82], [0xf0, 0x9f, 0x98], [0xff]],
];

function depthOf(json) {
  let [depth, deepest] = [0, 0];
  for (const [token] of json.matchAll(/"(?:\\.|[^"\\])*"|[[\]{}]/g)) {
    if (token.length === 1) deepest = Math.max(deepest, depth += "[{".includes(token) ? 1 : -1);
  }
  return deepest;
}

const parseLoosely = (json) =>
  JSON.parse(json.replace(/"(?:[^"\\]|\\.)*"|NaN|-?Infinity/gs, (token) => token[0] === '"' ? token : "null"));

function checkNested(texts, expected) {
  expected.forEach((value, row) => value instanceof Object && assert.deepEqual(parseLoosely(texts[row]), value));
}

function check({ type, block }) {
  const expected = [];
  const refused = [];
  const lines = block.toString().split("\n").slice(0, -1);
  lines.forEach((line, index) => {
    const raw = line.replace(/^[\0 \t\r\ufeff]+/, "");
    const row = expectedRow(line, type);
    if (row && depthOf(line) <= MAX_DEPTH) expected.push({ ...row, raw: raw.trimEnd() });
    else if (raw) refused.push(index);
  });
  withScratch(() => {
    const fields = schemaOf(type, ["raw", "media"]);
    const scanned = new ScannedBlock(block, { type, presumedType: type, fields });
    const records = new RecordColumns(scanned);
    assert.equal(scanned.lineCount, lines.length);
    assert.deepEqual([...scanned.refusals.filter((_, word) => word % 4 === 1)], refused);
    for (const field of fields) {
      const values = readValues(records.column(field.name), scanned.rows);
      if (field.name !== "media") assert.deepEqual(values, expected.map((row) => row[field.name]), field.name);
      else checkNested(values, expected.map(({ raw }) => parseLoosely(raw).media));
    }
  });
  return refused.length ? "some refused" : "all kept";
}

export async function prepare() {
  const nested = [510, 511, 512].map((depth) => `{"id":1,"a":${"[".repeat(depth)}${"]".repeat(depth)}}`);
  const media = '{"id":"m", "media": { "a b" : [ 1.50, "x \\" y", {} ] }}';
  const seeds = Object.fromEntries(
    await Promise.all(RECORD_TYPES.map(async (type) => [
      type,
      [...await oddLines(type, 7, 300), ...corpus(type, "2025-01", 20), ...nested, ...Array(20).fill(media)],
    ])),
  );
  const generate = (random) => {
    const type = random.pick(RECORD_TYPES);
    const lines = random.list(1, 8, () => random.pick(seeds[type]))
      .map((line) => random.oneIn(3) ? Buffer.from(line) : mutate(random, line, TOKENS));
    return { type, block: Buffer.concat(lines.flatMap((line) => [line, Buffer.from("\n")])) };
  };
  return { generate, check };
}
