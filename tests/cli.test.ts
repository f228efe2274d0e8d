import assert from "node:assert/strict";
import stringWidth from "string-width";
import { hasProgram, jsonl, onTerminal, test } from "./support/sandbox.ts";

const NAMES = ['a,"b"', "=cmd()", "esc\x1b[31m\u009b", "two\nlines", "日本語😂"];

async function withOddNames(box) {
  const records = NAMES.flatMap((name, rank) => Array(5 - rank).fill(name)).map((subreddit, id) => ({ id, subreddit }));
  await box.ok("process", box.write("RC_2020-01.jsonl", jsonl(records)));
  return async (...flags) => (await box.ok("stats --by subreddit --fields subreddit,records", ...flags)).stdout;
}

test("json is exact, and every other format keeps text as text", async (box) => {
  const print = await withOddNames(box);
  const exact = NAMES.map((subreddit, rank) => ({ subreddit, records: 5 - rank }));
  assert.deepEqual(JSON.parse(await print("-o json")), exact);
  assert.equal(await print("-n 3"), jsonl(exact.slice(0, 3)).replace("\u009b", "\\u009b"));
  assert.equal(
    await print("-o csv --bom"),
    '\ufeffsubreddit,records\n"a,""b""",5\n"\'=cmd()",4\n"esc␛[31m\ufffd",3\n"two\nlines",2\n日本語😂,1\n',
  );
  assert.equal(await print("-o tsv --verbatim --no-header -n 3"), '"a,""b"""\t5\n=cmd()\t4\n"esc\x1b[31m\u009b"\t3\n');
  assert.equal(
    await print("-n 3 --template", ["{{ .Records }}\\t{{.subreddit}}"]),
    '5\ta,"b"\n4\t=cmd()\n3\tesc␛[31m\ufffd\n',
  );
  assert.equal(
    await print("-o table"),
    [
      "subreddit  records",
      'a,"b"            5',
      "=cmd()           4",
      "esc␛[31m\ufffd        3",
      "two lines        2",
      "日本語😂         1",
      "",
    ].join("\n"),
  );
  assert.ok((await print("-o table --color always")).startsWith("\x1b[1msubreddit"));
});

test("a terminal gets a table that fits", async (box) => {
  await box.ok(
    "process",
    box.write("RC_2020-01.jsonl", jsonl([{ id: 1, subreddit: "語".repeat(90) }, { id: 2, subreddit: "x" }])),
  );
  const { stdout } = await box.ok("stats --by subreddit", { wrap: onTerminal(60), env: { NO_COLOR: "1" } });
  assert.match(stdout, /^subreddit +type +shards +records +bytes\r\n.*語…/s);
  assert.ok(stdout.split("\r\n").every((line) => stringWidth(line) <= 60));
}, { ignore: !hasProgram("script") || Deno.build.os !== "linux" });

test("usage errors exit 2 and name the flag", async (box) => {
  const cases = {
    "stats --nope": /--nope/,
    "stats -o xml": /--output.*table, json/,
    "stats --by year": /--by/,
    "stats --fields nope": /--fields.*month, type, shards/,
    "stats --template {{.nope}}": /--template/,
    "stats --template {{range}}": /--template/,
    "stats -n -1": /--limit/,
    "stats -o url": /--output url/,
    "info --engine spark": /--engine/,
    "info --timeout soon": /--timeout/,
    "process x --type links": /--type/,
    "process x --with a-b": /--with/,
    "process x --with parent_text": /parent_text is worked out when query/,
    "process x --chunk-lines 0": /--chunk-lines/,
    "process -": /--out/,
    "nope": /unknown command/,
  };
  await Promise.all(
    Object.entries(cases).map(async ([line, message]) => assert.match((await box.exits(2, line)).stderr, message)),
  );
  assert.match((await box.exits(2, "info", { env: { ARCTIC_CHUNK_LINES: "many" } })).stderr, /ARCTIC_CHUNK_LINES/);
  assert.match((await box.ok("process --help")).stdout, /Examples:\n {2}arctic process/);
});

test("a flag beats the environment, which beats the default", async (box) => {
  const info = async (flags, env) => (await box.ok(`info${flags}`, { env })).rows[0];
  assert.equal((await info("", { ARCTIC_DATA_DIR: "" })).index_path, box.path(".local/share/arctic/index.db"));
  assert.equal((await info("", { ARCTIC_DATA_DIR: "", XDG_DATA_HOME: "/x" })).raw_dir, "/x/arctic/raw");
  const chosen = await info(" --work-dir w --engine go -j 7", {
    ARCTIC_WORK_DIR: "/no",
    ARCTIC_RAW_DIR: "~/r",
    ARCTIC_ENGINE: "duckdb",
  });
  assert.deepEqual([chosen.work_dir, chosen.raw_dir, chosen.engine], [box.path("w"), box.path("r"), "native"]);
  assert.deepEqual([chosen.max_downloads, chosen.max_process, chosen.max_convert_workers], [7, 7, 7]);
  assert.deepEqual(Object.keys((await box.ok("version")).rows[0]), ["version", "commit", "date"]);
});

test("one core makes the run sequential", async (box) => {
  const { rows: [info] } = await box.ok("info", { wrap: ["taskset", "-c", "0"] });
  assert.deepEqual([info.cpus, info.sequential, info.max_convert_workers], [1, true, 1]);
}, { ignore: !hasProgram("taskset") });

test("a closed pipe ends a reader with 0, and a writer still finishes", async (box) => {
  const wrap = ["bash", "-c", 'set -o pipefail; "$@" | true', "bash"];
  for (const month of ["01", "02"]) box.write(`in/RC_2020-${month}.jsonl`, jsonl([{ id: "a" }]));
  await box.ok("process in", { wrap });
  await box.ok("stats", { wrap });
  assert.equal((await box.ok("stats")).rows.length, 2);
});

test("a terminal gets a bar with the rate and the time left", async (box) => {
  box.write("RC_x.jsonl", jsonl(Array.from({ length: 400 }, (_, id) => ({ id, body: "x".repeat(100_000) }))));
  const { stdout } = await box.ok("process RC_x.jsonl --chunk-lines 1", {
    wrap: onTerminal(100),
    env: { TERM: "xterm" },
  });
  assert.match(stdout, /RC_x.jsonl [█░]+ \d+% of 40 MB, [\d.]+ .?B\/s/);
}, { ignore: !hasProgram("script") || Deno.build.os !== "linux" });
