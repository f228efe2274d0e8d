import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { importableLines, oddLines } from "./support/odd-lines.ts";
import { expectedRow } from "./support/oracle.ts";
import { readFolder } from "./support/readers.ts";
import { parseJsonl, test } from "./support/sandbox.ts";

for (const [type, seed] of [["comments", 1], ["submissions", 2]]) {
  test(`the scanner agrees with JSON.parse on mutated ${type}`, async (box) => {
    const lines = importableLines(await oddLines(type, seed, 12_000), type);
    box.write(`odd_${type}.jsonl`, Buffer.concat(lines.flatMap((line) => [line, Buffer.from("\n")])));
    await box.ok(`process odd_${type}.jsonl --out out --chunk-lines 3000`);

    const expected = lines.map((line) => expectedRow(line.toString(), type));
    const refused = expected.flatMap((row, index) => row ? [] : [index + 1]);
    assert.ok(refused.length > 1000 && lines.length - refused.length > 3000, "the sample has plenty of both");
    assert.deepEqual(parseJsonl(box.read(`out/odd_${type}/_skipped.jsonl`)).map(({ line }) => line), refused);
    const rows = await readFolder(box.path(`out/odd_${type}`));
    assert.equal(rows.length, lines.length - refused.length);
    expected.filter(Boolean).forEach((row, index) => assert.deepEqual(rows[index], row));
  });
}
