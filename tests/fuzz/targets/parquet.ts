// A damaged file gives an Error or values, within bounded memory, without a trap and without writing to memory that is
// not its own. A good file still reads right afterwards, in the same kernel.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { parquetMetadata } from "hyparquet";
import { deserializeTCompactProtocol } from "hyparquet/src/thrift.js";
import { parquetWriteBuffer } from "hyparquet-writer";
import { readFooter } from "../../../src/formats/parquet/footer.ts";
import { openSlice, SliceReader } from "../../../src/formats/parquet/group-reader.ts";
import { encodeGroup } from "../../../src/formats/parquet/group-writer.ts";
import { ShardFile } from "../../../src/formats/parquet/shard-file.ts";
import { slicesOf } from "../../../src/formats/parquet/slices.ts";
import { columnOf, readValues, toBatch } from "../../../src/records/batch.ts";
import { fieldNamed } from "../../../src/records/schema.ts";
import { copyIn, heap, heapBytes, withScratch } from "../../../src/runtime/kernel.ts";
import { duckdb } from "../../support/readers.ts";
import { memoryFile } from "../memory-file.ts";
import { mutate } from "../random.ts";

export const OUTCOMES = ["footer refused", "page refused", "other values", "same values"];

const MAX_HEAP_GROWTH = 128 * 2 ** 20;
const ROWS = 70;
const MAKERS = {
  id: (row) => `k${(46_000 + row * 7).toString(36)}`,
  subreddit: (row) => ["pics", "de", "日本"][row % 3],
  body: (row) => row % 9 === 4 ? null : `${"é ".repeat(row % 5)}${row}`,
  score: (row) => row % 11 === 3 ? null : (row % 4 - 1) * 2 ** (row % 45),
  created_utc: (row) => 1_700_000_000 + row * 3,
  created_at: (row) => (1_700_000_000 + row * 3) * 1000,
  body_length: (row) => row % 5 - 1,
  over_18: (row) => row % 7 === 0 ? null : row % 3 === 0,
  upvote_ratio: (row) => row / 64,
};
const FIELDS = Object.keys(MAKERS).map(fieldNamed);
const VALUES = Object.fromEntries(
  FIELDS.map(({ name }) => [name, Array.from({ length: ROWS }, (_, row) => MAKERS[name](row))]),
);
/** Columns that take the slow ways through the reader: their SQL, given the row's number, and their values. */
const CONVERTED = {
  ups: ["(n * 1000)::DECIMAL(30, 2)", (row) => row * 1000],
  downs: ["(n + 0.5)::FLOAT", (row) => row],
  retrieved_on: ["make_timestamp(n * 1000000)", (row) => row],
  list: ["[{'a': n, 'b': 'é'}, NULL][1:n % 3]", (row) => JSON.stringify([{ a: row, b: "é" }, null].slice(0, row % 3))],
};
for (const [name, [, make]] of Object.entries(CONVERTED)) {
  VALUES[name] = Array.from({ length: ROWS }, (_, row) => make(row));
}
const NUMBERS = [0, 1, -1, -6, 63, 64, 255, 2 ** 16, 2 ** 24, 2 ** 29, 2 ** 29 + 1, 2 ** 30, 2 ** 31 - 1, -(2 ** 31)];
const TOKENS = [[0], [0xff], [0x80], [0x7f], [32], [33], [64], [65], [0xff, 0xff, 0xff, 0xff, 0x0f], [0, 0, 0, 0]];

function zigzag(number) {
  const bytes = [];
  let rest = number < 0 ? -2 * number - 1 : 2 * number;
  for (; rest > 127; rest = Math.floor(rest / 128)) bytes.push(rest % 128 + 128);
  return Buffer.of(...bytes, rest);
}

function fromHyparquet(codec, encodings, nullable) {
  const types = { text: "STRING", int64: "INT64", int32: "INT32", double: "DOUBLE", boolean: "BOOLEAN" };
  const convert = { int64: BigInt, timestamp: (time) => new Date(time) };
  const columnData = FIELDS.map(({ name, type }) => ({
    name,
    type: types[type] ?? "TIMESTAMP",
    data: VALUES[name].map((value) => value !== null && convert[type] ? convert[type](value) : value),
    nullable: nullable || VALUES[name].includes(null),
    encoding: encodings[name],
  }));
  return Buffer.from(parquetWriteBuffer({ columnData, codec, pageSize: 200, rowGroupSize: nullable ? ROWS : 40 }));
}

async function fromArctic(path) {
  const columns = () => FIELDS.map(({ name, type }) => columnOf(name, type, VALUES[name]));
  using shard = new ShardFile(Deno.createSync(path), FIELDS);
  await shard.append(
    encodeGroup({ rows: ROWS, batches: [withScratch(() => toBatch({ rows: ROWS, columns: columns() }))] }),
  );
  await shard.finish();
  return Buffer.from(Deno.readFileSync(path));
}

async function goodFiles(directory) {
  const deltas = {
    id: "DELTA_BYTE_ARRAY",
    body: "DELTA_LENGTH_BYTE_ARRAY",
    score: "DELTA_BINARY_PACKED",
    body_length: "DELTA_BINARY_PACKED",
    over_18: "RLE",
  };
  const own = `${directory}/arctic.parquet`;
  const files = [await fromArctic(own), fromHyparquet("SNAPPY", deltas, true)];
  files.push(fromHyparquet("UNCOMPRESSED", deltas, true), fromHyparquet("UNCOMPRESSED", {}, false));
  const copies = [["uncompressed", 1], ["uncompressed", 2], ["snappy", 1], ["zstd", 1], ["gzip", 2]];
  const converted = Object.entries(CONVERTED).map(([name, [sql]]) => `${sql} AS ${name}`);
  const numbered = `SELECT *, row_number() OVER () - 1 AS n FROM '${own}'`;
  const statements = copies.map(([codec, version], index) =>
    `COPY (SELECT * EXCLUDE (n), ${converted} FROM (${numbered})) TO '${directory}/${index}.parquet'
      (COMPRESSION ${codec}, PARQUET_VERSION V${version})`
  );
  await duckdb(statements.join(";"));
  return [...files, ...copies.map((_, index) => Buffer.from(Deno.readFileSync(`${directory}/${index}.parquet`)))];
}

/** Where the pages and the footer are, so that edits can aim at them. */
function partsOf(bytes) {
  const { buffer } = new Uint8Array(bytes);
  const { row_groups, metadata_length } = parquetMetadata(buffer);
  const pages = row_groups.flatMap(({ columns }) => columns).flatMap(({ meta_data: meta }) => {
    const reader = { view: new DataView(buffer), offset: Number(meta.dictionary_page_offset || meta.data_page_offset) };
    const found = [];
    for (const end = reader.offset + Number(meta.total_compressed_size); reader.offset < end;) {
      const header = reader.offset;
      const { field_3: length } = deserializeTCompactProtocol(reader);
      found.push({ header, content: reader.offset, end: reader.offset += length });
    }
    return found;
  });
  return { bytes, pages, footer: bytes.length - 8 - metadata_length };
}

function damage(random, { bytes: original, pages, footer }) {
  if (random.oneIn(20)) return mutate(random, original, TOKENS);
  const bytes = Buffer.from(original);
  if (random.oneIn(5)) {
    // A number in the footer may grow, since the footer's length is put right.
    let metadata = bytes.subarray(footer, -8);
    const at = random.below(metadata.length);
    metadata = random.oneIn(3) ? mutate(random, metadata, TOKENS) : Buffer.concat([
      metadata.subarray(0, at),
      zigzag(random.pick([...NUMBERS, 2 ** 40])),
      metadata.subarray(at + 1 + random.below(2)),
    ]);
    bytes.writeUInt32LE(metadata.length, bytes.length - 8);
    return Buffer.concat([bytes.subarray(0, footer), metadata, bytes.subarray(-8)]);
  }
  const { header, content, end } = random.pick(pages);
  for (let edits = 1 + random.below(3); edits > 0; edits--) {
    const [from, to] = random.pick([[header, content], [content, content + 16], [content, end]]);
    const at = from + random.below(to - from);
    const word = Buffer.from(Int32Array.of(random.pick(NUMBERS)).buffer);
    random.pick([
      () => bytes[at] ^= 1 << random.below(8),
      () => bytes[at] += random.below(17) - 8,
      () => bytes[at] = random.below(256),
      () => bytes.set(random.pick(TOKENS), at),
      () => bytes.set(word, at),
      // Snappy's tag for a literal with a 32-bit length.
      () => bytes.set([0xfc, ...word], at),
      // The page moves up and loses its end, so that a longer number leaves the rest of its header in step.
      () =>
        Buffer.concat([zigzag(random.pick(NUMBERS)), bytes.subarray(at + 1, end)]).copy(
          bytes,
          at,
          0,
          Math.max(0, end - at),
        ),
    ])();
  }
  return bytes;
}

/** A column that arctic works out from another is read here as one that it does not know. */
function storedField(name) {
  const field = fieldNamed(name);
  return field.derivation ? { name, type: "text", key: name, meaning: "anyValue" } : field;
}

/** The values, or the Error that refused them. */
function readColumn(bytes, { types, slices }, field, stride) {
  const file = memoryFile(bytes);
  const readSlice = (reader) => {
    const chosen = Uint32Array.from({ length: Math.min(reader.rows, ROWS) / stride }, (_, index) => index * stride);
    const some = readValues(reader.column(field, chosen), chosen.length);
    const all = readValues(reader.column(field), reader.rows);
    assert.deepEqual(some, Array.from(chosen, (row) => all[row]));
    const distinct = reader.dictionary(field);
    if (distinct) {
      const marks = Uint8Array.from(readValues(distinct.values, distinct.size), (value) => Number(Boolean(value)));
      const marked = readValues(distinct.substitute(marks), reader.rows);
      assert.deepEqual(marked, all.map((value) => value === null ? null : Number(Boolean(value))));
    }
    return all;
  };
  try {
    return slices.flatMap((slice) => withScratch(() => readSlice(new SliceReader(file, types[0], slice))));
  } catch (error) {
    if (error instanceof assert.AssertionError || error instanceof WebAssembly.RuntimeError) throw error;
    assert.ok(error instanceof Error);
    return error;
  }
}

export async function prepare(directory) {
  const path = `${directory}/input.parquet`;
  const footerOf = (bytes) => {
    // Truncating a file makes some file systems flush it.
    using file = Deno.openSync(path, { write: true, create: true });
    file.writeSync(bytes);
    file.truncateSync(bytes.length);
    const footer = readFooter(path);
    return { ...footer, slices: slicesOf(path, footer) };
  };
  const seeds = (await goodFiles(directory)).map((bytes) => ({ ...partsOf(bytes), plan: footerOf(bytes) }));
  // A check cannot wait, so whatever any seed needs is loaded now.
  for (const { bytes, plan } of seeds) await openSlice(memoryFile(bytes), plan.types[0], plan.slices[0]);
  const fence = Buffer.alloc(4096, "fence");
  const fenceAt = copyIn(fence);
  const heapLimit = heap().byteLength + MAX_HEAP_GROWTH;

  const judge = (damaged, { bytes, plan }, stride) => {
    let footer;
    try {
      footer = footerOf(damaged);
    } catch (error) {
      assert.match(error.message, /cannot be read as Parquet|holds neither/);
      return "footer refused";
    }
    const columns = plan.names.map(storedField).map((field) => {
      const values = readColumn(damaged, footer, field, stride);
      // At once, since the next failure might clear what this read left behind.
      assert.deepEqual(readColumn(bytes, plan, field, stride), VALUES[field.name]);
      return [field.name, values];
    });
    if (columns.some(([, values]) => values instanceof Error)) return "page refused";
    const isSame = columns.every(([name, values]) => values.every((value, row) => value === VALUES[name][row]));
    return isSame ? "same values" : "other values";
  };
  return {
    generate(random) {
      const seed = random.below(seeds.length);
      return { seed, damaged: damage(random, seeds[seed]), stride: 1 + random.below(50) };
    },
    check({ seed, damaged, stride }) {
      const outcome = judge(damaged, seeds[seed], stride);
      assert.ok(heap().byteLength <= heapLimit, `the heap grew to ${heap().byteLength} bytes`);
      assert.ok(fence.equals(heapBytes(fenceAt, fence.length)), "memory in use was overwritten");
      return outcome;
    },
  };
}
