// A short, fixed run of each fuzzer, and the inputs with which longer runs have broken a parser.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { termList } from "../src/cli/lists.ts";
import { readFooter } from "../src/formats/parquet/footer.ts";
import { ChunkReader } from "../src/formats/parquet/column-reader.ts";
import { parseDate } from "../src/records/dates.ts";
import { copyIn, heapBytes, kernel, withScratch } from "../src/runtime/kernel.ts";
import { parseCatalogPage } from "../src/sources/catalog/page.ts";
import { memoryFile } from "./fuzz/memory-file.ts";
import { Random } from "./fuzz/random.ts";
import { loadTarget, TARGETS } from "./fuzz/targets.ts";
import { test } from "./support/sandbox.ts";

const INPUTS = {
  scanner: 400,
  zstd: 1000,
  xz: 1000,
  parquet: 520,
  templates: 2000,
  dates: 500,
  catalog: 300,
  search: 150,
  words: 400,
  index: 400,
  names: 400,
};
const SEED = 2;

for (const name of TARGETS) {
  test(`the ${name} fuzzer finds no fault, and reaches every outcome`, async (box) => {
    const { prepare, OUTCOMES } = await loadTarget(name);
    const { generate, check } = await prepare(box.dir);
    const reached = Array.from({ length: INPUTS[name] }, (_, index) => check(generate(new Random(SEED, index))));
    assert.deepEqual(OUTCOMES.filter((outcome) => !reached.includes(outcome)), []);
  });
}

Deno.test("Snappy reads each kind of element, and refuses one that reaches outside its page", () => {
  const unpack = (size, ...elements) =>
    withScratch(() => {
      const bytes = Buffer.concat([[size], ...elements].map((element) => Buffer.from(element)));
      const out = kernel.allocate(size + 16);
      return kernel.unpackSnappy(copyIn(bytes), bytes.length, out, size) &&
        Buffer.from(heapBytes(out, size)).toString();
    });
  const letters = "abcdefghijklmnopq";
  const literal = Buffer.from([0xf0, 16, ...Buffer.from(letters)]);
  assert.equal(unpack(21, literal, [0x01, 1]), `${letters}qqqq`);
  assert.equal(unpack(68, literal, [50 << 2 | 2, 17, 0]), letters.repeat(4));
  assert.equal(unpack(20, literal, [2 << 2 | 3, 2, 0, 0, 0]), `${letters}pqp`);
  const damaged = [[0xfc, 0xfa, 0xff, 0xff, 0xff, 0], [0x01, 0], [0x01, 18], [0x05, 1], [0x0c, 97], [0x01], []];
  for (const element of damaged) assert.equal(unpack(21, literal, element), 0, String(element));
});

Deno.test("a date's zone is never dropped, nor its fraction", () => {
  for (const zone of ["[Asia/Tokyo]", "+09:00[Asia/Tokyo]", "+09:00:30"]) {
    assert.throws(() => parseDate(`2024-01-31T12:00${zone}`, "--after"), /is not a date/);
  }
  for (const date of ["2023-11-14T22:13:20.0006", "1700000000.00000001"]) {
    assert.equal(parseDate(date, "--after"), 1_700_000_001);
  }
});

Deno.test("a catalog row with very many links is read in one pass", () => {
  const link = `[a](https://academictorrents.com/details/${"a".repeat(40)})`;
  const start = performance.now();
  assert.equal(parseCatalogPage(`|months|zst|\n|2024|${link.repeat(30_000)}`).length, 1);
  assert.ok(performance.now() - start < 5000);
});

test("a Parquet footer's lists get no room for items that are not there", (box) => {
  const listOf32Million = [0xf9, 0x80, 0xa0, 0xa1, 0x0f];
  const metadata = [0x19, ...Array(40).fill(listOf32Million).flat()];
  box.write(
    "a.parquet",
    Buffer.of(...Buffer.from("PAR1"), ...metadata, metadata.length, 0, 0, 0, ...Buffer.from("PAR1")),
  );
  // Room for these would be 10 GB, which ends the process.
  assert.throws(() => readFooter(box.path("a.parquet")), /cannot be read as Parquet \(thrift/);
});

Deno.test("a Parquet page cannot be both a dictionary and rows", () => {
  const [sizes, oneRow, noWords] = [[0x15, 0, 0x15, 0, 0x15, 0], [0x2c, 0x15, 2, 0], [0x2c, 0x15, 0, 0]];
  const open = (...header) =>
    new ChunkReader(memoryFile(Buffer.of(...header, 0)), "id", { start: 0, bytes: header.length + 1 }, 1);
  assert.equal(open(...sizes, ...oneRow).distinct(), undefined);
  assert.throws(() => open(...sizes, ...oneRow, ...noWords), /a page is damaged/);
});

test("a spreadsheet's separators never become part of a term", async (box) => {
  const termsOf = async (name, content) => await termList([`@${box.path(box.write(name, content))}`], "--contains");
  const expected = ["#tag", "a, b", " c "];
  assert.deepEqual(await termsOf("a.csv", 'sep=,\r\n#tag,,\r\n"a, b",,\r\n,,\r\n" c ",,\r\n'), expected);
  assert.deepEqual(await termsOf("a.CSV", '#tag;\n"a, b";\n" c ";'), expected);
  assert.deepEqual(await termsOf("a.txt", '#tag\t\na, b\t\n" c "\t'), expected);
  await assert.rejects(termsOf("a.csv", "one\ntwo,checked"), /line 2 has 2 columns/);
  await assert.rejects(termsOf("a.txt", "one\tchecked"), /line 1 has 2 columns/);
  await assert.rejects(termsOf("a.csv", '"one\ncell"'), /line 1 has a stray quote/);
});
