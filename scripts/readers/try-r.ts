// Converts dumps, and checks every value that R's nanoparquet and arrow read from the shards against the source lines.
// With an R that has those two and jsonlite: deno run -P=scripts scripts/readers/try-r.ts RSCRIPT

import assert from "node:assert/strict";
import { join } from "node:path";
import { RECORD_TYPES } from "../../src/records/schema.ts";
import { bySubreddit, expectedRows } from "../../tests/support/oracle.ts";
import { execute, jsonl, Sandbox } from "../../tests/support/sandbox.ts";
import { corpus } from "../corpus.ts";

type Row = Record<string, unknown>;

const RECORDS = 30_000;
const SCRIPT = join(import.meta.dirname!, "read-shards.R");
const IN_UTF8: object = { env: { LC_ALL: "C.UTF-8" } };
const [rscript = "Rscript"] = Deno.args;

/** Times far apart, nulls and wide numbers, then times that repeat and so get a dictionary. */
const EDGES = [
  { id: "first", score: -(2 ** 53) + 1, created_utc: 1_119_484_800 },
  { id: "timeless", author: "" },
  { id: "last", score: 2 ** 53 - 1, created_utc: 4_102_444_800 },
  ...Array.from({ length: RECORDS }, (_, row) => ({ id: `busy${row}`, created_utc: 1_735_689_600 + (row >> 4) })),
].map((record) => JSON.stringify(record));

function withNumbersAsText(row: Row): Row {
  const entries = Object.entries(row).map(([name, value]) => [name, typeof value === "number" ? `${value}` : value]);
  return Object.fromEntries(entries);
}

using box = new Sandbox();
for (const type of RECORD_TYPES) {
  const lines = [...corpus(type, "2025-01", RECORDS), ...EDGES];
  const expected = (expectedRows(lines, type) as Row[]).map(withNumbersAsText);
  const layouts = { plain: expected, indexed: bySubreddit(expected) as Row[] };
  for (const [layout, inOrder] of Object.entries(layouts)) {
    const flags = `--out ${layout} --chunk-lines 20000${layout === "indexed" ? " --index" : ""}`;
    await box.ok("process", box.write(`x_${type}.jsonl`, jsonl(lines)), flags);
    for (const reader of ["nanoparquet", "arrow"]) {
      const { code, stdout, stderr } = await execute(
        [rscript, SCRIPT, reader, box.path(`${layout}/x_${type}`)],
        IN_UTF8,
      );
      assert.equal(code, 0, stderr);
      const rows: Row[] = JSON.parse(stdout);
      assert.equal(rows.length, inOrder.length);
      rows.forEach((row, index) => assert.deepEqual(row, inOrder[index]));
      console.log(`${stderr.trim()}: every value of ${rows.length} ${layout} ${type} is right`);
    }
  }
}
