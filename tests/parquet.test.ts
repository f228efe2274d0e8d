import assert from "node:assert/strict";
import { parquetMetadata, readColumnIndex, readOffsetIndex } from "hyparquet";
import { parquetHeader } from "hyparquet/src/column.js";
import { corpus, SUBREDDITS } from "../scripts/corpus.ts";
import { bySubreddit, expectedRows } from "./support/oracle.ts";
import { duckdb, plain, readFolder, readShard } from "./support/readers.ts";
import { execute, jsonl, parseJsonl, PYTHON, test } from "./support/sandbox.ts";

// Text past the length of a statistic, nulls, and the extremes of a number.
const EDGES = [
  { id: "0", author: "\u{10ffff}".repeat(30), subreddit: "é".repeat(40), score: -(2 ** 53) + 1 },
  { id: "zzzzzzzzzz", author: "", score: 2 ** 53 - 1, created_utc: 1 },
].map((record) => JSON.stringify(record));

async function convert(box, type, isIndexed = false) {
  const lines = [...corpus(type, "2025-01", 9000), ...EDGES];
  await box.ok(
    "process",
    box.write(`x_${type}.jsonl`, jsonl(lines)),
    "--out out --chunk-lines 4000",
    isIndexed ? ["--index"] : [],
  );
  const rows = expectedRows(lines, type);
  return { expected: isIndexed ? bySubreddit(rows) : rows, directory: box.path(`out/x_${type}`) };
}

const FILTERS = [
  ["subreddit", "=", SUBREDDITS[3]],
  ["subreddit", "=", "é".repeat(40)],
  ["author", "=", "\u{10ffff}".repeat(30)],
  ["author", "=", ""],
  ["id", "=", "zzzzzzzzzz"],
  ["score", "<", -20],
  ["created_utc", "<", 1735800000],
];
const matching = (rows, [name, operator, value]) =>
  rows.filter((row) => row[name] !== null && (operator === "=" ? row[name] === value : row[name] < value)).map((
    { id },
  ) => id);

const TYPES = {
  comments: "id VARCHAR,author VARCHAR,subreddit VARCHAR,body VARCHAR,score BIGINT,created_utc BIGINT," +
    "created_at TIMESTAMP WITH TIME ZONE,body_length INTEGER,link_id VARCHAR,parent_id VARCHAR,distinguished VARCHAR," +
    "author_flair_text VARCHAR",
  submissions:
    "id VARCHAR,author VARCHAR,subreddit VARCHAR,title VARCHAR,selftext VARCHAR,score BIGINT,created_utc BIGINT," +
    "created_at TIMESTAMP WITH TIME ZONE,title_length INTEGER,num_comments BIGINT,url VARCHAR,over_18 BOOLEAN," +
    "link_flair_text VARCHAR,author_flair_text VARCHAR",
};

for (const name of ["comments", "submissions", "indexed comments", "indexed submissions"]) {
  const type = name.split(" ").at(-1);
  const isIndexed = name !== type;

  test(`DuckDB and hyparquet read ${name} with the right types, values and statistics`, async (box) => {
    const { expected, directory } = await convert(box, type, isIndexed);
    const shards = `'${directory}/*.parquet'`;
    assert.deepEqual(await readFolder(directory), expected);
    assert.deepEqual(await duckdb(`FROM ${shards}`), expected);
    assert.equal(
      (await duckdb(`DESCRIBE FROM ${shards}`)).map((row) => `${row.column_name} ${row.column_type}`).join(),
      TYPES[type],
    );
    for (const filter of FILTERS) {
      const found = await duckdb(`SELECT id FROM ${shards} WHERE ${filter[0]} ${filter[1]} '${filter[2]}'`);
      assert.ok(found.length > 0);
      assert.deepEqual(found.map(({ id }) => id), matching(expected, filter));
    }
    const [bounds] = await duckdb(`SELECT stats_min_value AS min, stats_max_value AS max, compression
      FROM parquet_metadata('${directory}/000.parquet') WHERE path_in_schema = 'created_utc'`);
    const times = expected.slice(0, 4000).flatMap(({ created_utc }) => created_utc ?? []);
    assert.deepEqual(bounds, {
      min: `${Math.min(...times)}`,
      max: `${Math.max(...times)}`,
      compression: "ZSTD",
    });
  });

  test(`pyarrow reads ${name} as a dataset, and filters it`, async (box) => {
    const { expected, directory } = await convert(box, type, isIndexed);
    const script = `
import json, sys, pyarrow as pa, pyarrow.parquet as pq
table = pq.read_table(sys.argv[1])
assert table.schema.field("created_at").type == pa.timestamp("ms", "UTC")
table = table.set_column(table.column_names.index("created_at"), "created_at", table["created_at"].cast("int64"))
print(json.dumps(table.to_pylist()))
for each in json.loads(sys.argv[2]):
    print(json.dumps(pq.read_table(sys.argv[1], filters=[tuple(each)])["id"].to_pylist()))`;
    const { stdout, stderr } = await execute([PYTHON, "-c", script, directory, JSON.stringify(FILTERS)]);
    assert.equal(stderr, "");
    assert.deepEqual(parseJsonl(stdout), [expected, ...FILTERS.map((filter) => matching(expected, filter))]);
  }, { ignore: !PYTHON });

  test(`Polars and fastparquet read every value of ${name}`, async (box) => {
    const { expected, directory } = await convert(box, type, isIndexed);
    const script = `
import glob, json, sys, fastparquet, pandas as pd, polars as pl
shards = sorted(glob.glob(sys.argv[1] + "/*.parquet"))
print(json.dumps(pl.read_parquet(shards).with_columns(pl.col("created_at").dt.epoch("ms")).to_dicts()))
def plain(value):
    if pd.isna(value): return None
    return value.value // 10**6 if isinstance(value, pd.Timestamp) else value
rows = [row for shard in shards for row in fastparquet.ParquetFile(shard).to_pandas().to_dict("records")]
print(json.dumps([{name: plain(value) for name, value in row.items()} for row in rows]))`;
    const { code, stdout, stderr } = await execute([PYTHON, "-c", script, directory]);
    assert.equal(code, 0, stderr);
    const [fromPolars, fromFastparquet] = parseJsonl(stdout);
    assert.deepEqual(fromPolars, expected);
    assert.deepEqual(fromFastparquet, expected);
  }, { ignore: !PYTHON });
}

test("an indexed shard's page indexes tell where each page is, and what it holds", async (box) => {
  const { expected, directory } = await convert(box, "comments", true);
  const bytes = Deno.readFileSync(`${directory}/000.parquet`);
  const at = (offset) => ({ view: new DataView(bytes.buffer), offset: Number(offset) });
  const { row_groups: [{ columns }], schema } = parquetMetadata(bytes);
  for (const [place, chunk] of columns.entries()) {
    const pages = readOffsetIndex(at(chunk.offset_index_offset)).page_locations;
    assert.ok(pages.length > 1);
    const bounds = chunk.column_index_offset && readColumnIndex(at(chunk.column_index_offset), schema[place + 1]);
    pages.forEach(({ offset, compressed_page_size: size, first_row_index: first }, page) => {
      const reader = at(offset);
      const header = parquetHeader(reader);
      assert.equal(reader.offset + header.compressed_page_size, Number(offset) + size);
      const rows = expected.slice(Number(first), Number(pages[page + 1]?.first_row_index ?? 4000));
      assert.equal(header.data_page_header.num_values, rows.length);
      if (!bounds) return;
      const values = rows.flatMap((row) => row[schema[place + 1].name] ?? []).sort((a, b) => a < b ? -1 : 1);
      assert.deepEqual(plain({ min: bounds.min_values[page], max: bounds.max_values[page] }), {
        min: values[0],
        max: values.at(-1),
      });
    });
  }
  assert.equal(columns.filter((chunk) => chunk.column_index_offset).length, 4);
});

test("a shard has only what every reader knows, and says truly which bounds are exact", async (box) => {
  const { directory } = await convert(box, "comments");
  const shards = `'${directory}/*.parquet'`;
  const encodings = await duckdb(`SELECT DISTINCT unnest(string_split(encodings, ', ')) AS name
    FROM parquet_metadata(${shards}) ORDER BY 1`);
  assert.deepEqual(encodings.map(({ name }) => name), ["PLAIN", "RLE", "RLE_DICTIONARY"]);
  assert.deepEqual(await duckdb(`SELECT DISTINCT format_version FROM parquet_file_metadata(${shards})`), [
    { format_version: 1 },
  ]);

  const bytes = Deno.readFileSync(`${directory}/002.parquet`);
  const rows = await readShard(bytes);
  const inexact = [];
  for (const { meta_data: { path_in_schema: [name], statistics } } of parquetMetadata(bytes).row_groups[0].columns) {
    const holds = (bound) => rows.some((row) => row[name] === plain({ bound }).bound);
    const flags = [statistics.is_min_value_exact, statistics.is_max_value_exact];
    const isAllNull = rows.every((row) => row[name] === null);
    const truth = isAllNull ? [undefined, undefined] : [holds(statistics.min_value), holds(statistics.max_value)];
    assert.deepEqual(flags, truth, name);
    if (flags.includes(false)) inexact.push(name);
  }
  assert.ok(inexact.includes("subreddit"));
});

test("row groups are bounded in rows and in bytes, whatever the number of workers", async (box) => {
  const wide = Array.from({ length: 80 }, (_, id) => ({ id: `wide${id}`, body: `${id}`.padEnd(500_000, "é") }));
  box.write("RC_x.jsonl", jsonl([...Array.from({ length: 150_000 }, (_, id) => ({ id, score: id % 7 })), ...wide]));
  await box.ok("process RC_x.jsonl --out one -j 1");
  await box.ok("process RC_x.jsonl --out four -j 4");
  assert.deepEqual(
    Deno.readFileSync(box.path("one/RC_x/000.parquet")),
    Deno.readFileSync(box.path("four/RC_x/000.parquet")),
  );
  const groups = await duckdb(`SELECT DISTINCT row_group_id, row_group_num_rows AS rows, row_group_bytes AS bytes
    FROM parquet_metadata('${box.path("one/RC_x/000.parquet")}') ORDER BY 1`);
  assert.deepEqual(groups.map(({ rows }) => rows), [100_000, 50_032, 34, 14]);
  assert.ok(groups.every(({ bytes }) => bytes < 35e6));
});
