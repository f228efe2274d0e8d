// Parquet from other writers: each value is read as what it means, or the file is refused with the column's name.

import assert from "node:assert/strict";
import { join } from "node:path";
import { readFooter } from "../src/formats/parquet/footer.ts";
import { slicesOf } from "../src/formats/parquet/slices.ts";
import { duckdb } from "./support/readers.ts";
import { execute, PYTHON, type Sandbox, test } from "./support/sandbox.ts";

type Row = Record<string, unknown>;

const CASES = join(import.meta.dirname!, "fixtures/cases/foreign");
const WITH_PYTHON = { ignore: !PYTHON };
/** 2024-01-01 09:06:40 and 2024-02-10 09:06:40. */
const [JANUARY, FEBRUARY] = [1_704_100_000, 1_707_556_000];

/** `write` makes a file of three comments that have the given columns. */
const PRELUDE = `
import datetime as dt, os, sys
from decimal import Decimal
import pyarrow as pa, pyarrow.parquet as pq
os.chdir(sys.argv[1])
TIMES = [${JANUARY}, None, ${FEBRUARY}]
def times(factor): return [time and time * factor for time in TIMES]
def write(name, columns, **options):
    pq.write_table(pa.table({"id": ["c1", "c2", "c3"], "body": ["x", "y", "z"], **columns}), name + ".parquet", **options)
`;

async function python(box: Sandbox, script: string): Promise<void> {
  const { code, stderr } = await execute([PYTHON, "-c", PRELUDE + script, box.dir]);
  assert.equal(code, 0, stderr);
}

async function copyTo(box: Sandbox, name: string, select: string, options = "FORMAT parquet"): Promise<void> {
  await duckdb(`COPY (${select}) TO '${box.path(`${name}.parquet`)}' (${options})`);
}

async function rowsOf(box: Sandbox, name: string, flags = "-o jsonl"): Promise<Row[]> {
  return (await box.ok(`query ./${name}.parquet`, flags)).rows;
}

async function columnOf(box: Sandbox, name: string, field: string, ...flags: string[]): Promise<unknown[]> {
  const rows = await rowsOf(box, name, ["--fields", field, ...flags].join(" "));
  return rows.map((row) => row[field]);
}

async function assertEachFile(box: Sandbox, folder: string, flags: string, expected: Row[]): Promise<void> {
  const files = box.files(folder);
  assert.ok(files.length > 1);
  for (const file of files) {
    const { rows } = await box.ok(`query ./${folder}/${file}`, flags);
    assert.deepEqual(rows, expected, file);
  }
}

test("a score stored as a double, and a time as a timestamp, are filtered by their values", async (box: Sandbox) => {
  const scores = await box.ok("query", [join(CASES, "double_score.parquet")], "--min-score 10 --fields id,score");
  assert.deepEqual(scores.rows, [{ id: "c3", score: 50 }]);
  const times = await box.ok(
    "query",
    [join(CASES, "timestamp_utc.parquet")],
    "--after 2024-02 --fields id,created_utc",
  );
  assert.deepEqual(times.rows, [{ id: "c3", created_utc: FEBRUARY }]);
});

test("created_utc is read from every type of time, and no row group is wrongly passed over", async (box: Sandbox) => {
  await python(
    box,
    `
os.mkdir("times")
types = {
    "ms_no_zone": pa.array(times(10**3), pa.timestamp("ms")),
    "us_tokyo": pa.array(times(10**6), pa.timestamp("us", "Asia/Tokyo")),
    "ns": pa.array(times(10**9), pa.timestamp("ns", "UTC")),
    "epoch_ms": times(10**3), "epoch_us": times(10**6), "epoch_ns": times(10**9),
    "mixed_units": [${JANUARY} * 1000, None, ${FEBRUARY}],
    "double": [${JANUARY}.5, float("nan"), ${FEBRUARY}.0],
    "int32": pa.array(TIMES, pa.int32()), "uint32": pa.array(TIMES, pa.uint32()),
    "decimal": pa.array(TIMES, pa.decimal128(20, 3)),
    "text": ["2024-01-01 09:06:40 UTC", "", "${FEBRUARY}"],
}
for name, column in types.items(): write("times/" + name, {"created_utc": column})
write("times/int96", {"created_utc": types["ns"]}, use_deprecated_int96_timestamps=True)
write("times/created_at_only", {"created_at": types["us_tokyo"]})
write("date", {"created_utc": [dt.date(2024, 1, 1), None, dt.date(2024, 2, 10)]})`,
  );
  const fields = "--fields created_utc";
  await assertEachFile(box, "times", `${fields} --after 2024-02 --before 2024-03`, [{ created_utc: FEBRUARY }]);
  assert.deepEqual(await columnOf(box, "times/mixed_units", "created_utc", "--before 2024-02"), [JANUARY]);
  assert.deepEqual(await columnOf(box, "times/double", "created_utc"), [JANUARY, null, FEBRUARY]);
  assert.deepEqual(await columnOf(box, "times/text", "created_utc"), [JANUARY, null, FEBRUARY]);
  assert.deepEqual(await columnOf(box, "date", "created_utc", "--after 2024-02"), [1_707_523_200]);
  assert.equal((await rowsOf(box, "times/created_at_only"))[0].created_utc, JANUARY);
}, WITH_PYTHON);

test("statistics are given only where they bound the converted values", async (box: Sandbox) => {
  await python(
    box,
    `
write("usual", {"created_utc": [${JANUARY}, ${JANUARY}, ${FEBRUARY}], "score": [3, -2, 1], "subreddit": ["a", "B", "c"]})
write("scaled", {"created_utc": times(10**6), "score": [-1.5, float("nan"), 9.9]})
write("reordered", {"id": ["m", "t1_a", "z"], "subreddit": ["b", "r/a", "z"], "score": ["10", "9", "9"],
    "created_utc": [${JANUARY} * 1000, 20240301, ${FEBRUARY}]})`,
  );
  const statisticsOf = (name: string): unknown => {
    const [{ statistics }] = readFooter(box.path(`${name}.parquet`)).groups;
    return JSON.parse(JSON.stringify(statistics));
  };
  const [time, id] = [[JANUARY, FEBRUARY], ["c1", "c3"]];
  assert.deepEqual(statisticsOf("usual"), { time, timeHasNulls: false, score: [-2, 3], id, subreddit: ["B", "c"] });
  assert.deepEqual(statisticsOf("scaled"), { time, timeHasNulls: true, score: [-1, 9], id });
  assert.deepEqual(statisticsOf("reordered"), { timeHasNulls: false });
  assert.deepEqual(await columnOf(box, "reordered", "id", "--id t1_a"), ["a"]);
  assert.deepEqual(await columnOf(box, "reordered", "score", "--min-score 10"), [10]);
}, WITH_PYTHON);

test("known columns are read from any type that can mean them", async (box: Sandbox) => {
  await python(
    box,
    `
import numpy as np
pq.write_table(pa.table({
    "ID": [101, 102, 103],
    "Body": pa.array([b"caf\\xc3\\xa9", None, b""], pa.binary()),
    "author": [1234.0, float("nan"), 5.5],
    "subreddit": pa.array(["pics", "de", "pics"]).dictionary_encode(),
    "link_id": pa.array([Decimal(36**5), None, None], pa.decimal128(38, 0)),
    "parent_id": [433.0, None, None],
    "distinguished": pa.nulls(3),
    "author_flair_text": [True, False, None],
    "Score": pa.array([Decimal("9007199254740993.75"), Decimal("-0.50"), Decimal("-12")], pa.decimal128(30, 2)),
    "ups": pa.array([4_000_000_000, 0, None], pa.uint32()),
    "downs": pa.array([-128, 127, None], pa.int8()),
    "gilded": [" 7", "NaN", "2.0"],
    "controversiality": pa.array(np.array([1, np.nan, 2048], np.float16)),
    "upvote_ratio": pa.array([0.95, float("inf"), 1], pa.float32()),
    "stickied": ["True", "false", None],
    "locked": pa.array([1, 0, None], pa.uint8()),
    "edited": [0.0, ${FEBRUARY}.0, None],
}), "known.parquet")`,
  );
  const { stdout } = await box.ok(
    "query ./known.parquet -o csv --fields",
    "id,body,author,subreddit,link_id,parent_id,distinguished,author_flair_text,score,ups,downs,gilded," +
      "controversiality,upvote_ratio,stickied,locked,edited",
  );
  assert.deepEqual(stdout.trimEnd().split(/\r?\n/).slice(1), [
    "101,café,1234,pics,t3_100000,t1_c1,,true,9007199254740993,4000000000,-128,7,1,0.95,true,true,false",
    "102,,,de,,,,false,0,0,127,,,,false,false,true",
    '103,"",5.5,pics,,,,,-12,,,2,2048,1,,,',
  ]);
  assert.deepEqual(await columnOf(box, "known", "id", "--subreddit pics --author 1234 --id 101"), ["101"]);
}, WITH_PYTHON);

test("a column that arctic does not know keeps its own type", async (box: Sandbox) => {
  const columns = [
    ["(-5)::TINYINT", "-5"],
    ["4000000000::UINTEGER", "4000000000"],
    ["18446744073709551615::UBIGINT", "18446744073709551615"],
    ["0.1::FLOAT", "0.1"],
    ["'nan'::DOUBLE", "null"],
    ["(-0.05)::DECIMAL(4,2)", "-0.05"],
    ["12345678901234.5678::DECIMAL(18,4)", "12345678901234.5678"],
    ["'-1234567890123456789012345.678'::DECIMAL(38,3)", "-1234567890123456789012345.678"],
    ["true", "true"],
    ["TIMESTAMP_NS '2024-01-01 09:06:40'", '"2024-01-01T09:06:40Z"'],
    ["DATE '1969-12-31'", '"1969-12-31"'],
    ["TIME '09:06:40.25'", '"09:06:40.25"'],
    ["INTERVAL '14 months 3 days 4.5 seconds'", '"P14M3DT4.5S"'],
    ["UUID 'f81d4fae-7dec-11d0-a765-00a0c91e6bf6'", '"f81d4fae-7dec-11d0-a765-00a0c91e6bf6"'],
    ["'b'::ENUM('a', 'b')", '"b"'],
    ["'abc'::BLOB", '"abc"'],
    ["[1, NULL, 9007199254740993]", JSON.stringify("[1,null,9007199254740993]")],
    ["NULL::INT[]", "null"],
    ["{'a': 1.50, 'b': NULL::INT[], 'c': [{'d': []::INT[]}]}", JSON.stringify('{"a":1.5,"b":null,"c":[{"d":[]}]}')],
    ["MAP {1.5: TIMESTAMP '2024-01-01'}", JSON.stringify('{"1.5":"2024-01-01T00:00:00.000Z"}')],
    ["{'a': [1, 2]}::VARIANT", JSON.stringify('{"a":[1,2]}')],
  ];
  const select = `SELECT 'c1' AS id, 'x' AS body, ${columns.map(([sql], index) => `${sql} AS v${index}`)}`;
  const expected = `{"id":"c1","body":"x",${columns.map(([, json], index) => `"v${index}":${json}`)}}\n`;
  for (const version of ["v1", "v2"]) {
    await copyTo(box, version, select, `PARQUET_VERSION ${version}`);
    assert.equal((await box.ok(`query ./${version}.parquet`)).stdout, expected);
  }
});

test("pandas, Polars and fastparquet give the same rows, with any codec and encoding", async (box: Sandbox) => {
  await python(
    box,
    `
import pandas as pd, polars as pl
os.mkdir("same")
pd.options.future.infer_string = False  # fastparquet cannot write Arrow's strings.
frame = pd.DataFrame({"id": ["c1", "c2", "c3"], "body": ["é", None, "z"], "score": [-3, None, 50],
    "subreddit": pd.Categorical(["b", "a", "b"]), "created_utc": pd.to_datetime(TIMES, unit="s", utc=True).as_unit("ns")})
for codec in ["gzip", "brotli"]: frame.to_parquet(f"same/{codec}.parquet", compression=codec)
frame.to_parquet("same/split.parquet", use_dictionary=False, use_byte_stream_split=["score", "created_utc"],
    data_page_version="2.0")
frame.to_parquet("same/fastparquet.parquet", engine="fastparquet")
frame.to_parquet("same/spark.parquet", flavor="spark")
pl.from_pandas(frame).write_parquet("same/polars.parquet")`,
  );
  await assertEachFile(box, "same", "--subreddit b", [
    { id: "c1", body: "é", score: -3, subreddit: "b", created_utc: JANUARY },
    { id: "c3", body: "z", score: 50, subreddit: "b", created_utc: FEBRUARY },
  ]);
}, WITH_PYTHON);

test("a value that cannot mean its column is refused by name, and no column vanishes", async (box: Sandbox) => {
  await python(
    box,
    `
write("words", {"score": ["1", "many", None]})
write("huge", {"score": pa.array([2**63, 0, 0], pa.uint64())})
write("ambiguous", {"created_utc": ["01/02/2024"] * 3})
write("clock", {"created_utc": [dt.time(9, 6)] * 3})
write("nested", {"author": [{"name": "someone"}] * 3})
write("bytes", {"thumbnail": [b"\\xff\\xd8"] * 3})
write("lz4", {"author": ["a"] * 3}, compression={"id": "none", "body": "none", "author": "lz4"})
pq.write_table(pa.table([["c1"], ["x"], ["X"], [1], [2]], names=["id", "body", "BODY", "n", "n"]), "twice.parquet")`,
  );
  const refusals = {
    words: /score is "many", which is not a whole number/,
    huge: /score is 9223372036854775808/,
    ambiguous: /created_utc is "01\/02\/2024", which is not a time/,
    clock: /created_utc is "09:06:00", which is not a time/,
    nested: /author is a nested value, which is not text/,
    bytes: /thumbnail holds bytes that are not UTF-8/,
    lz4: /author is compressed with LZ4/,
  };
  for (const [name, message] of Object.entries(refusals)) {
    const { stderr } = await box.exits(1, `query ./${name}.parquet`);
    assert.match(stderr, message);
    assert.match(stderr, new RegExp(`${name}\\.parquet`));
    assert.doesNotMatch(stderr, /arctic check/);
  }
  assert.deepEqual(await columnOf(box, "bytes", "id"), ["c1", "c2", "c3"]);
  assert.deepEqual(await rowsOf(box, "twice"), [{ id: "c1", body: "x", BODY: "X", n: 1, n_1: 2 }]);
}, WITH_PYTHON);

test("lists, structs and maps are read as pyarrow reads them, however their pages are cut", async (box: Sandbox) => {
  await python(
    box,
    `
import json, random, polars as pl
random.seed(1)
def make(field):
    kind = field.type
    if field.nullable and random.random() < 0.2: return None
    count = random.randrange(4)
    if pa.types.is_map(kind): return {f"k{index}": make(kind.item_field) for index in range(count)}
    if pa.types.is_list(kind): return [make(kind.value_field) for _ in range(count)]
    if pa.types.is_struct(kind): return {member.name: make(member) for member in kind}
    return random.randrange(50) if pa.types.is_integer(kind) else "é" * count
def required(name, kind): return pa.field(name, kind, nullable=False)
number, text = pa.int32(), pa.string()
schema = pa.schema([
    ("id", text), ("body", text),
    ("lists", pa.list_(pa.list_(text))),
    ("awards", pa.list_(pa.struct([("name", text), ("sizes", pa.list_(number))]))),
    ("media", pa.struct([("inner", pa.struct([("width", number), required("url", text)])), ("tags", pa.list_(text))])),
    required("fixed", pa.struct([required("a", number), ("b", text), required("c", pa.list_(required("item", number)))])),
    ("gildings", pa.map_(text, pa.struct([("count", number)]))),
])
rows = [{**{field.name: make(field) for field in schema}, "id": f"c{index}"} for index in range(3000)]
json.dump(rows, open("rows.json", "w"))
table = pa.Table.from_pylist(rows, schema)
for version in ["1.0", "2.0"]:
    pq.write_table(table, version + ".parquet", data_page_version=version, data_page_size=100, write_batch_size=7)
pl.from_arrow(table.drop_columns("gildings")).write_parquet("polars.parquet")`,
  );
  const expected: Row[] = JSON.parse(box.read("rows.json"));
  for (const name of ["1.0", "2.0", "polars"]) {
    const rows = await rowsOf(box, name);
    const fields = ["lists", "awards", "media", "fixed", ...name === "polars" ? [] : ["gildings"]];
    for (const field of fields) {
      const texts = expected.map((row) => row[field] === null ? null : JSON.stringify(row[field]));
      assert.deepEqual(rows.map((row) => row[field]), texts, `${field} of ${name}`);
    }
  }
}, WITH_PYTHON);

const LARGE_ROWS = 1_200_000;
const LARGE_SELECT = `SELECT 'c' || range AS id, 's' || range % 7 AS subreddit,
  CASE WHEN range % 5 > 0 THEN 'text ' || range END AS body, (range % 1000)::DOUBLE AS score,
  ${JANUARY} + range AS created_utc, range % 3 = 0 AS stickied, [range, NULL][1:range % 3] AS list
  FROM range(${LARGE_ROWS})`;

function largeRow(row: number): Row {
  return {
    id: `c${row}`,
    subreddit: `s${row % 7}`,
    body: row % 5 > 0 ? `text ${row}` : null,
    score: row % 1000,
    created_utc: JANUARY + row,
    stickied: row % 3 === 0,
    list: JSON.stringify([row, null].slice(0, row % 3)),
  };
}

/** A few rows of every slice, and then every row around a late boundary between two. */
async function assertLargeFile(box: Sandbox, name: string): Promise<void> {
  const all = Array.from({ length: LARGE_ROWS }, (_, row) => row);
  const scattered = all.filter((row) => row % 7 === 3 && row % 1000 >= 990);
  assert.deepEqual(await rowsOf(box, name, "--subreddit s3 --min-score 990"), scattered.map(largeRow));
  const [from, to] = [7 * 131_072 - 500, 7 * 131_072 + 500];
  const period = `--after ${JANUARY + from} --before ${JANUARY + to}`;
  assert.deepEqual(await rowsOf(box, name, period), all.slice(from, to).map(largeRow));
}

function isSticky(path: string): boolean {
  return slicesOf(path, readFooter(path)).some((slice) => slice.isSticky);
}

test("a row group in giant pages is read in slices, on one worker", async (box: Sandbox) => {
  await copyTo(box, "giant", LARGE_SELECT, `ROW_GROUP_SIZE ${LARGE_ROWS}`);
  assert.equal(isSticky(box.path("giant.parquet")), true);
  await assertLargeFile(box, "giant");
});

test("pyarrow's large row groups are read in slices, on any worker", async (box: Sandbox) => {
  await copyTo(box, "source", LARGE_SELECT);
  await python(box, `pq.write_table(pq.read_table("source.parquet"), "large.parquet")`);
  const path = box.path("large.parquet");
  const slices = slicesOf(path, readFooter(path));
  assert.deepEqual(slices.slice(-2).map(({ firstRow, rows }) => [firstRow, rows]), [
    [2 ** 20, 131_072],
    [2 ** 20 + 131_072, LARGE_ROWS - 2 ** 20 - 131_072],
  ]);
  assert.equal(isSticky(path), false);
  await assertLargeFile(box, "large");
}, WITH_PYTHON);
