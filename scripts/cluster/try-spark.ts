// Publishes to the test Hub, and checks what Spark reads from that dataset against the source lines.
// With Java 17 and a Python that has pyspark: deno run -P=scripts scripts/cluster/try-spark.ts PYTHON

import assert from "node:assert/strict";
import { join } from "node:path";
import { RECORD_TYPES, schemaOf } from "../../src/records/schema.ts";
import { HubServer } from "../../tests/support/hub-server.ts";
import { COMMENT_CASES } from "../../tests/support/input-cases.ts";
import { expectedRows } from "../../tests/support/oracle.ts";
import { bring, dumpPath, REPO } from "../../tests/support/publishing.ts";
import { plain } from "../../tests/support/readers.ts";
import { execute, jsonl, Sandbox, zstd } from "../../tests/support/sandbox.ts";

const SPARK_TYPES = {
  text: "string",
  int64: "bigint",
  int32: "int",
  double: "double",
  boolean: "boolean",
  timestamp: "timestamp",
};
const [python = "python3"] = Deno.args;

/** `JSON.parse` would round the widest integers. */
function exactly(_: string, value: unknown, context?: { source: string }): unknown {
  return typeof value === "number" ? BigInt(context!.source) : value;
}

using box = new Sandbox();
await using hub = await HubServer.start(box);
const odd = COMMENT_CASES.map(([line]) => line).filter((line) => typeof line === "string");
box.write(`data/raw/reddit/${dumpPath("comments", "2032-02")}`, zstd(jsonl(odd)));
const [comments, submissions] = RECORD_TYPES.map((type) =>
  ["2031-12", "2032-01"].flatMap((month) => bring(box, type, month, 3000))
);
const expected = { comments: [...comments, ...expectedRows(odd, "comments")], submissions };
await box.ok("publish 2031-12..2032-02 --commit --chunk-lines 2000");
for (const [path, bytes] of hub.files(REPO)) box.write(join("dataset", path), bytes);

const reader = [python, join(import.meta.dirname!, "spark-read.py"), box.path("dataset"), ...RECORD_TYPES];
const env = { SPARK_LOCAL_IP: "127.0.0.1", SPARK_LOCAL_DIRS: box.dir, PYSPARK_PYTHON: python };
const { code, stdout, stderr } = await execute(reader, { cwd: box.dir, env });
assert.equal(code, 0, stderr);

const lines = stdout.trim().split("\n");
for (const [index, type] of RECORD_TYPES.entries()) {
  const { version, types, count, popular, rows } = JSON.parse(lines[index], exactly);
  assert.deepEqual(Object.entries(types), schemaOf(type).map(({ name, type }) => [name, SPARK_TYPES[type]]));
  assert.equal(Number(count), expected[type].length);
  // Spark answers a filter with the help of the shards' statistics.
  assert.equal(Number(popular), expected[type].filter(({ score }) => score >= 10).length);
  assert.deepEqual(rows.map(plain), expected[type]);
  console.log(`Spark ${version} read ${count} ${type}, with the expected types and values`);
}
