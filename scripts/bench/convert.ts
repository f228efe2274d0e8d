import { basename, dirname, join } from "node:path";
import { parseDumpName } from "../../src/records/dump-names.ts";
import { type Field, schemaOf } from "../../src/records/schema.ts";
import { currentBundle } from "../current-bundle.ts";
import { fromBundle } from "../launch.ts";
import { clickhouse } from "./clickhouse.ts";
import {
  arctic,
  assertSameRows,
  duckdb,
  dumpOf,
  printHeader,
  printRow,
  quote,
  race,
  ratio,
  SCRATCH,
  seconds,
  shell,
} from "./harness.ts";
import { realDumps } from "./real-dumps.ts";

const RAM_FILE = "/dev/shm/arctic-bench.jsonl";
const CLICKHOUSE_TYPES: Record<string, string> = { text: "String", int64: "Int64", boolean: "Bool" };
const SQL_TYPES: Record<string, string> = { text: "VARCHAR", int64: "BIGINT", boolean: "BOOLEAN" };

/** DuckDB cannot open a 2 GiB window, and is faster from a RAM disk than from a pipe. */
function peer(dump: string, fields: Field[]): string {
  const columns = fields.filter((field) => !field.derivation).map(({ name, type }) => `${name}: ${SQL_TYPES[type]}`);
  const select = fields.map(({ name, key, derivation }) =>
    derivation === "length"
      ? `length(${key})::INT AS ${name}`
      : derivation
      ? `epoch_ms(${key} * 1000) AS ${name}`
      : name
  );
  const source = `read_json('${RAM_FILE}', format = 'newline_delimited', columns = {${columns}})`;
  const copy = duckdb(`COPY (SELECT ${select} FROM ${source}) TO 'out.parquet' (COMPRESSION zstd)`);
  return `zstd -qdf --long=31 ${quote(dump)} -o ${RAM_FILE}; ${copy}; rm ${RAM_FILE}`;
}

/** ClickHouse reads from a RAM disk too, and is told the same columns. */
function secondPeer(house: Awaited<ReturnType<typeof clickhouse>>, dump: string, fields: Field[]): string {
  const columns = fields.filter((field) => !field.derivation)
    .map(({ name, type }) => `${name} Nullable(${CLICKHOUSE_TYPES[type]})`);
  const select = fields.map(({ name, key, derivation }) => {
    if (derivation === "length") return `toInt32(lengthUTF8(${key})) AS ${name}`;
    return derivation ? `toDateTime64(${key}, 3) AS ${name}` : name;
  });
  const source = `file('${RAM_FILE}', JSONEachRow, '${columns}')`;
  const insert = `INSERT INTO FUNCTION file('out.parquet', Parquet) SELECT ${select} FROM ${source}
    SETTINGS output_format_parquet_compression_method = 'zstd'`;
  return `zstd -qdf --long=31 ${quote(dump)} -o ${RAM_FILE}; ${house("database", "CSV", insert)}; rm ${RAM_FILE}`;
}

/** The peers touch this much memory: the dump's text on the RAM disk, its window, and their own. */
async function peerGigabytes(dump: string): Promise<number> {
  const textBytes = Number(await shell(`zstd -dc --long=31 ${quote(dump)} | wc -c`));
  return Math.ceil(textBytes / 2 ** 30) + 3;
}

/** Races on the given dumps, or on generated ones and the real sample. */
export async function convert(given: string[]): Promise<void> {
  const dumps = given.length ? given : [
    await dumpOf("comments", "2025-01", 1_500_000),
    await dumpOf("comments", "2025-01", 5_000_000),
    await dumpOf("submissions", "2025-01", 400_000),
    await dumpOf("comments", "2012-01", 2_000_000),
    ...await realDumps(),
  ];
  const house = await clickhouse();
  printHeader(
    "Input",
    "arctic",
    "DuckDB",
    "Speed-up",
    "ClickHouse",
    "`zstd -t`",
    "Of that",
    "Size to DuckDB's",
    "Peak over `zstd -t`",
  );
  for (const dump of dumps) {
    const fields = schemaOf(parseDumpName(dump).type!);
    const { ours, theirs, click, floor } = await race({
      ours: arctic(`process ${quote(dump)} --out .`),
      theirs: peer(dump, fields),
      click: secondPeer(house, dump, fields),
      floor: `zstd -qt --long=31 ${quote(dump)}`,
    }, { warmGb: await peerGigabytes(dump) });
    const files = [join(SCRATCH, "ours", "*", "*.parquet"), join(SCRATCH, "theirs", "out.parquet")];
    const [first, second] = files.map((path) =>
      `(SELECT * REPLACE (epoch_ms(created_at) AS created_at) FROM '${path}')`
    );
    await assertSameRows(first, second);
    const [ourBytes, theirBytes] = await Promise.all(
      files.map(async (path) => Number(await shell(`cat ${path} | wc -c`))),
    );
    printRow(
      join(basename(dirname(dump)), basename(dump)),
      seconds(ours),
      seconds(theirs),
      ratio(theirs.seconds, ours.seconds),
      seconds(click),
      seconds(floor),
      ratio(ours.seconds, floor.seconds),
      ratio(ourBytes, theirBytes),
      `${ours.peakMb - floor.peakMb} MB`,
    );
  }
}

export async function scale(): Promise<void> {
  printHeader("Comments", "arctic", "`zstd -t`", "Of that", "Peak memory");
  for (const rows of [1_500_000, 12_000_000]) {
    const dump = quote(await dumpOf("comments", "2025-01", rows));
    const { ours, floor } = await race(
      { ours: arctic(`process ${dump} --out .`), floor: `zstd -qt --long=31 ${dump}` },
      { rounds: 1 },
    );
    printRow(
      rows.toLocaleString("en"),
      seconds(ours),
      seconds(floor),
      ratio(ours.seconds, floor.seconds),
      `${ours.peakMb} MB`,
    );
  }
}

export async function duckdbEngine(): Promise<void> {
  const dump = await dumpOf("comments", "2025-01", 1_500_000);
  const build = fromBundle(await currentBundle("duckdb"), "duckdb").map(quote).join(" ");
  const { ours, theirs } = await race({
    ours: `${build} -q process ${quote(dump)} --engine duckdb --out .`,
    theirs: peer(dump, schemaOf("comments")),
  });
  printHeader("`--engine duckdb`", "DuckDB alone", "Of that");
  printRow(seconds(ours), seconds(theirs), ratio(ours.seconds, theirs.seconds));
}
