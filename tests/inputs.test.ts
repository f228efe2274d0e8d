import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { corpus } from "../scripts/corpus.ts";
import { ALL_CASE_LINES, COMMENT_CASES, SKIPPED_CASES } from "./support/input-cases.ts";
import { expectedRows } from "./support/oracle.ts";
import { readFolder } from "./support/readers.ts";
import { execute, hasProgram, jsonl, parseJsonl, REAL_DATA, test, zstd } from "./support/sandbox.ts";

const hashes = (box, stem) => JSON.parse(box.read(`out/${stem}/_manifest.json`)).shards.map((shard) => shard.sha256);

test("each row of the input table holds", async (box) => {
  const { rows: [result], stderr } = await box.ok("process", box.write("RC_x.jsonl", ALL_CASE_LINES), "--out out -q");
  assert.deepEqual([result.records, result.skipped_lines], [COMMENT_CASES.length, SKIPPED_CASES.length]);
  assert.match(stderr, /skipped 8 lines/);
  const rows = await readFolder(box.path("out/RC_x"));
  COMMENT_CASES.forEach(([, values], index) => assert.deepEqual(rows[index], { ...rows[index], ...values }));
  const skipped = SKIPPED_CASES.map(([text, reason], index) => ({
    line: COMMENT_CASES.length + index + 1,
    reason,
    text,
  }));
  assert.deepEqual(parseJsonl(box.read("out/RC_x/_skipped.jsonl")), skipped);
});

test("every container and every way of saving gives the same shard bytes", async (box) => {
  const lines = [...corpus("comments", "2025-01", 6000)];
  const clean = Buffer.from(jsonl(lines));
  const halves = [clean.subarray(0, 1_000_001), clean.subarray(1_000_001)];
  const skippable = Buffer.from("502a4d1803000000616263", "hex");
  const forms = {
    "plain.jsonl": clean,
    "frames.zst": Buffer.concat([skippable, zstd(halves[0]), zstd(""), skippable, zstd(halves[1]), skippable]),
    "members.jsonl.GZ": Buffer.concat(halves.map((half) => gzipSync(half))),
    "windows.json": "\ufeff" + lines.join("\r\n\r\n"),
    "spaced.ndjson": jsonl(lines.map((line) => JSON.stringify(JSON.parse(line), null, 1).replaceAll("\n", ""))),
    "utf16.jsonl": Buffer.from("\ufeff" + clean, "utf16le"),
  };
  for (const [program, extension] of [["bzip2", "bz2"], ["xz", "xz"]].filter(([program]) => hasProgram(program))) {
    const streams = await Promise.all(halves.map((stdin) => execute([program, "-1"], { stdin })));
    forms[`${program}.${extension}`] = Buffer.concat(streams.map(({ bytes }) => bytes));
  }
  for (const [name, content] of Object.entries(forms)) box.write(`in/RC_${name}`, content);

  const { rows } = await box.ok("process in --out out --chunk-lines 2500 -j 3");
  await box.ok("process - --type comments --out out --chunk-lines 2500 -j 1", { stdin: clean });
  assert.equal(rows.length, Object.keys(forms).length);
  assert.deepEqual(await readFolder(box.path("out/stdin")), expectedRows(lines, "comments"));
  for (const name of Object.keys(forms)) {
    assert.deepEqual(hashes(box, `RC_${name.split(".")[0]}`), hashes(box, "stdin"), name);
  }
  assert.equal(hashes(box, "stdin").length, 3);
});

test("a line of 64 MiB is kept, and a longer one is skipped and counted", async (box) => {
  const line = (id, bytes) => `{"id":"${id}","x":"${"y".repeat(bytes - 17)}"}`;
  box.write(
    "RC_x.zst",
    zstd(jsonl([{ id: "a" }, line("b", 2 ** 26), line("c", 2 ** 26 + 1), "bad", { id: "d" }]) + line("e", 2 ** 27)),
  );
  await box.ok("process RC_x.zst --out out");
  assert.deepEqual((await readFolder(box.path("out/RC_x"))).map(({ id }) => id), ["a", "b", "d"]);
  const skipped = parseJsonl(box.read("out/RC_x/_skipped.jsonl")).map(({ line, reason }) => [line, reason]);
  assert.deepEqual(skipped, [[3, "longer than 64 MiB"], [4, "not a JSON object"], [6, "longer than 64 MiB"]]);
});

test("--with adds typed extras, text for the rest, and the line", async (box) => {
  const lines = [
    '{"id":"a","subreddit":"s","link_id":"t3_x","edited":1700000000.0,"upvote_ratio":0.5,"ups":"4","media":{ "k": [1, "é \\n"] }}',
    '{"id":"b","link_id":"t3_y","edited":false,"stickied":true,"media":false,"upvote_ratio":null}',
    '{"id":"c","permalink":"/given/","edited":true,"media":"text"}',
  ];
  await box.ok(
    "process",
    box.write("RC_x.jsonl", lines.join("\r\n")),
    "--out out --with permalink,Edited,upvote_ratio --with ups,stickied,media,raw,id",
  );
  const extras = (await readFolder(box.path("out/RC_x"))).map((row) => Object.values(row).slice(12));
  assert.deepEqual(extras, [
    ["/r/s/comments/x/_/a/", true, 1700000000, 0.5, 4, null, '{"k":[1,"é \\n"]}', lines[0]],
    ["/comments/y/_/b/", false, null, null, null, true, "false", lines[1]],
    ["/given/", true, null, null, null, null, "text", lines[2]],
  ]);
});

test("the real dumps convert exactly", async (box) => {
  const unpack = { zst: ["zstd", "-dc", "--long=31"], bz2: ["bzip2", "-dc"], jsonl: ["cat"] };
  const { rows } = await box.ok("process", [REAL_DATA]);
  assert.deepEqual(rows.map(({ records }) => records).sort((a, b) => a - b), [25, 27, 145, 1075, 16_336, 205_157]);
  assert.ok(rows.every(({ skipped_lines }) => skipped_lines === 0));
  for (const { file, type, path } of rows) {
    const { stdout } = await execute([...unpack[file.split(".").at(-1)], file]);
    assert.deepEqual(await readFolder(path), expectedRows(stdout.split("\n"), type));
  }
  await box.ok("process", [join(REAL_DATA, "RC_2005-12.zst")], "--data-dir alone");
  const { rows: [month] } = await box.ok("stats --data-dir alone");
  assert.deepEqual([month.month, month.records], ["2005-12", 1075]);
}, { ignore: !REAL_DATA });
