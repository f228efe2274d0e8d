import { basename, join } from "node:path";
import { parseDumpName } from "../../src/records/dump-names.ts";
import { type Field, schemaOf } from "../../src/records/schema.ts";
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

const RAM_FILE = "/dev/shm/arctic-bench.jsonl";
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

/** Races on the given dumps, or on generated ones. */
export async function convert(given: string[]): Promise<void> {
  const dumps = given.length ? given : [
    await dumpOf("comments", "2025-01", 1_500_000),
    await dumpOf("submissions", "2025-01", 400_000),
    await dumpOf("comments", "2012-01", 2_000_000),
  ];
  printHeader(
    "Input",
    "arctic",
    "DuckDB",
    "Speed-up",
    "`zstd -t`",
    "Of that",
    "Size to DuckDB's",
    "Peak over `zstd -t`",
  );
  for (const dump of dumps) {
    const { ours, theirs, floor } = await race({
      ours: arctic(`process ${quote(dump)} --out .`),
      theirs: peer(dump, schemaOf(parseDumpName(dump).type!)),
      floor: `zstd -qt --long=31 ${quote(dump)}`,
    });
    const files = [join(SCRATCH, "ours", "*", "*.parquet"), join(SCRATCH, "theirs", "out.parquet")];
    const [first, second] = files.map((path) =>
      `(SELECT * REPLACE (epoch_ms(created_at) AS created_at) FROM '${path}')`
    );
    await assertSameRows(first, second);
    const [ourBytes, theirBytes] = await Promise.all(
      files.map(async (path) => Number(await shell(`cat ${path} | wc -c`))),
    );
    printRow(
      basename(dump),
      seconds(ours),
      seconds(theirs),
      ratio(theirs.seconds, ours.seconds),
      seconds(floor),
      ratio(ours.seconds, floor.seconds),
      ratio(ourBytes, theirBytes),
      `${ours.peakMb - floor.peakMb} MB`,
    );
  }
}

export async function scale(): Promise<void> {
  printHeader("Comments", "arctic", "`zstd -t`", "Of that", "Peak memory");
  for (const rows of [1_500_000, 15_000_000]) {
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
