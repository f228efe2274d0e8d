// A value is read as what it means, from any source, or the file is refused.

import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { gzipSync } from "node:zlib";
import { ApiServer, comments as apiComments } from "./support/api-server.ts";
import { comment, comments, idsOf, JANUARY, useCases } from "./support/cases.ts";
import { duckdb, readFolder } from "./support/readers.ts";
import { execute, hasProgram, jsonl, onTerminal, test } from "./support/sandbox.ts";

const column = ({ rows }, name) => rows.map((row) => row[name]);

test("an export's times, flags, ids and NaN are what they mean", async (box) => {
  useCases(box, "exported_comments.jsonl");
  const { rows: [{ path, skipped_lines }] } = await box.ok("process exported_comments.jsonl --with edited");
  assert.equal(skipped_lines, 0);
  assert.deepEqual(
    (await readFolder(path)).map(({ id, created_utc, created_at, edited }) => [id, created_utc, created_at, edited]),
    [
      ["c1", JANUARY, JANUARY * 1000, false],
      ...["c2", "c3", "c4"].map((id) => [id, JANUARY, JANUARY * 1000, null]),
    ],
  );
});

test("every spelling of a time gives the same second", async (box) => {
  const spellings = [
    "1704100000123",
    "1704100000123456",
    "1704100000123456789",
    "1.7041e12",
    '"1704100000000"',
    ...[
      "2024-01-01T09:06:40Z",
      "2024-01-01T09:06:40.999",
      "2024-01-01 09:06:40",
      "2024-01-01 09:06:40.000000 UTC",
      "2024-01-01 10:06:40+01:00",
      "2024-01-01 04:06:40-05",
      "2024-01-01T14:36:40.000+0530",
      "2024/01/01 09:06:40",
      "Mon, 01 Jan 2024 09:06:40 GMT",
    ].map((text) => `"${text}"`),
  ];
  const lines = spellings.map((time, id) =>
    `{"id":"t${id}x","created_utc":${time},"edited":${time},"retrieved_on":${time}}`
  );
  lines.push(
    '{"id":"own","created_at":"2024-01-01T09:06:40Z","edited":true,"edited_utc":1704100000,"retrieved_on":1704100000}',
  );
  const { rows } = await box.ok("extract", box.write("a_comments.jsonl", jsonl(lines)), "--with edited,retrieved_on");
  assert.deepEqual(
    rows.map((row) => [row.created_utc, row.edited, row.edited_utc, row.retrieved_on]),
    lines.map(() => [JANUARY, true, JANUARY, JANUARY]),
  );
});

test("a value that cannot mean its column refuses a file, unless it is a stray in a large one", async (box) => {
  const misfits = {
    created_utc: ["01/02/2024", "2024-02-30", 5e10, 1e30, [1]],
    score: ["many", "1,234", true, 1e19],
    author: [{ name: "user_a" }],
    stickied: [2, "maybe"],
  };
  const files = Object.entries(misfits).flatMap(([key, values]) =>
    values.map((
      value,
      index,
    ) => [key, box.write(`in/${key}${index}_comments.jsonl`, jsonl([comment("a"), comment("b", { [key]: value })]))])
  );
  files.push([
    "body",
    box.write("in/ansi_comments.jsonl", Buffer.from(jsonl([comment("a"), comment("b", { body: "café" })]), "latin1")),
  ]);
  const { stderr } = await box.exits(1, "process in --with stickied");
  for (const [key, file] of files) assert.match(stderr, new RegExp(`${file}: line 2: ${key} is .*not`));
  assert.deepEqual(box.files("data"), []);

  const many = Array.from({ length: 2000 }, (_, id) => comment(`c${id}`, { score: id === 7 ? "many" : 1 }));
  const stray = await box.ok("process -q", box.write("big_comments.jsonl", jsonl(many)));
  assert.match(stray.stderr, /line 8: score is "many", which is not a whole number/);
  assert.deepEqual([stray.rows[0].records, column(await box.ok("query --id c7"), "score")], [2000, [null]]);

  // The burst is more than one in 1,000 of the first block's records, though not of the file's.
  const burst = Array.from({ length: 90_000 }, (_, id) => comment(`d${id}`, { score: id < 80 ? "many" : 1 }));
  assert.equal((await box.ok("process", box.write("burst_comments.jsonl", jsonl(burst)))).rows[0].records, 90_000);
  await box.exits(1, "process", box.write("short_comments.jsonl", jsonl(burst.slice(0, 70_000))));
});

test("links between records and names get their usual spelling", async (box) => {
  useCases(box, "parents");
  box.write(
    "parents/b_comments.jsonl",
    jsonl([
      comment("d1", { parent_id: 901 }),
      comment("d2", { link_id: "p1", parent_id: "p1" }),
      comment("d3", { link_id: 2176782337, parent_id: "c1", author: "u/user_a", subreddit: "r/testsub" }),
      '{"id":"d4","link_id":"t3_100234","parent_id":"100234"}',
      '{"id":"d5","link_id":"t3_p1","parent_id":41234567890.0}',
    ]),
  );
  await box.ok("process parents");
  for (const command of ["query", "extract parents"]) {
    const result = await box.ok(command, "--kind comments");
    assert.deepEqual(column(result, "parent_id"), [
      null,
      "t1_c1",
      "t1_c2",
      "t3_p1",
      "t3_p1",
      "t1_c1",
      "t3_100234",
      `t1_${(41234567890).toString(36)}`,
    ]);
    assert.equal(await idsOf(box, command, "--link-id 1000001 --author user_a --subreddit testsub"), "d3");
  }
});

test("replies with a decimal parent nest in a thread's tree", async (box) => {
  useCases(box, "parents");
  const { stdout } = await box.ok("extract parents --contains needle --threads --color never", {
    wrap: onTerminal(100),
  });
  const indents = stdout.split("\n").filter((line) => line.includes("user_a")).map((line) => line.indexOf("user_a"));
  assert.ok(indents.length === 3 && indents[0] < indents[1] && indents[1] < indents[2], stdout);
}, { ignore: !hasProgram("script") });

test("an archive is refused, whatever it is called", async (box) => {
  useCases(box, "packed_comments.tar.gz");
  Deno.copyFileSync(box.path("packed_comments.tar.gz"), box.path("renamed_comments.gz"));
  for (const name of ["packed_comments.tar.gz", "renamed_comments.gz"]) {
    for (const command of ["process", "extract"]) {
      assert.match((await box.exits(1, command, name)).stderr, /archive; unpack it/);
    }
  }
});

test("what APIs and their clients save is read as its records", async (box) => {
  useCases(box, "array_comments.json", "reply_comments.json");
  const three = comments("c1 c2 c3");
  const thing = (data) => ({ kind: "t1", data });
  const listing = (children) => ({ kind: "Listing", data: { after: null, children } });
  const forms = {
    array: box.read("array_comments.json"),
    reply: box.read("reply_comments.json"),
    pages: jsonl([{ data: three.slice(0, 2) }, { data: [] }, { error: null, data: three.slice(2) }]),
    things: jsonl(three.map(thing)),
    listing: JSON.stringify(listing(three.map(thing))),
    nested: JSON.stringify([
      listing([thing({ ...three[0], replies: listing([thing({ ...three[1], replies: "" })]) }), thing(three[2])]),
    ]),
    indented: three.map((record) => JSON.stringify(record, null, 2)).join("\r\n"),
    python: JSON.stringify(three.map((record) => ({ ...record, author_flair_text: 0 }))).replaceAll(":0", ": NaN"),
    marked: `\ufeff${JSON.stringify(three)}`,
    utf16: Buffer.from(`\ufeff${JSON.stringify(three, null, 1)}`, "utf16le"),
  };
  const clean = await box.ok("extract", box.write("clean_comments.jsonl", jsonl(three)));
  await Promise.all(
    Object.entries(forms).map(async ([name, content]) => {
      const { rows, stderr } = await box.ok("extract", box.write(`${name}/comments.json`, content));
      assert.deepEqual([rows.sort((a, b) => a.id < b.id ? -1 : 1), stderr], [clean.rows, ""], name);
    }),
  );

  const more = { kind: "more", data: { id: "c9", count: 2, children: ["c9", "c8"] } };
  const stub = await box.ok(
    "process",
    box.write("more_comments.json", JSON.stringify(listing([thing(three[0]), more]))),
  );
  assert.deepEqual([stub.rows[0].records, stub.rows[0].skipped_lines], [1, 1]);
  const cut = box.write("cut_comments.json", forms.array.slice(0, -30));
  assert.match((await box.exits(1, "process", cut)).stderr, /is truncated/);
});

test("a large array is streamed, with its text and digits exact across chunks", async (box) => {
  const records = Array.from(
    { length: 9000 },
    (_, id) => comment(`c${id}`, { body: `NaN -Infinity é😂 "${id}"\n`.repeat(id % 9) }),
  );
  const text = JSON.stringify({ data: records.map((record) => ({ ...record, score: "BIG", distinguished: "NAN" })) })
    .replaceAll('"BIG"', "9007199254740993").replaceAll('"NAN"', "NaN");
  const { rows: [{ path }] } = await box.ok("process", box.write("a_comments.json.gz", gzipSync(text)));
  const rows = await readFolder(path);
  assert.deepEqual(
    rows.map(({ body, score, distinguished }) => [body, score, distinguished]),
    records.map(({ body }) => [body, 9007199254740993n, null]),
  );
});

test("a file of both types is read with --type both, and the refusal says so", async (box) => {
  useCases(box, "mixed.jsonl");
  for (const command of ["process mixed.jsonl", "process mixed.jsonl --type comments", "extract mixed.jsonl"]) {
    assert.match((await box.exits(1, command)).stderr, /--type both/);
  }
  const types = async (command) =>
    (await box.ok(command, "--fields type,id")).rows.map(({ type, id }) => `${type} ${id}`).sort().join();
  const expected = "comments c1,comments c2,comments c3,submissions p1";
  for (const _ of [1, 2]) {
    for (const command of ["process", "process --out p", "extract --out e"]) {
      await box.ok(command, "mixed.jsonl --type both");
    }
  }
  for (const command of ["query", "query p", "query e", "extract mixed.jsonl --type both"]) {
    assert.equal(await types(command), expected, command);
  }
  assert.equal(await types("extract mixed.jsonl --kind posts --contains title --threads"), expected);
  assert.match((await box.ok("extract mixed.jsonl --kind posts")).stderr, /passed over its 3 comments/);

  // A table of both types has every column in every row.
  await duckdb(`COPY (FROM read_json('${box.path("mixed.jsonl")}')) TO '${box.path("table.parquet")}'`);
  await duckdb(`COPY (FROM '${box.path("table.parquet")}') TO '${box.path("table.jsonl")}'`);
  for (const command of ["query table.parquet", "extract table.jsonl --type both"]) {
    assert.equal(await types(command), expected, command);
  }
});

test("partition folders give their column, and no file's columns vanish", async (box) => {
  useCases(box, "foreign");
  assert.equal(await idsOf(box, "query foreign/hive --subreddit testsub"), "c1 c2 c3");
  assert.equal(await idsOf(box, "query foreign/hive/subreddit=testsub --subreddit other"), "");
  Deno.mkdirSync(box.path("parts"));
  await duckdb(`COPY (SELECT 'a' AS id, 'x' AS body) TO '${box.path("parts/0.parquet")}'`);
  await duckdb(`COPY (SELECT 'b' AS id, 'y' AS body, 7 AS score, 'z' AS label) TO '${box.path("parts/1.parquet")}'`);
  assert.equal((await box.ok("query parts -o csv")).stdout, "id,body,score,label\na,x,,\nb,y,7,z\n");
});

test("words know every script, and either apostrophe finds both", async (box) => {
  useCases(box, "text_comments.jsonl");
  box.write("more_comments.jsonl", jsonl([comment("d1", { body: "don't" }), comment("d2", { body: "привет, мир" })]));
  const cases = [
    ["--regex", "(?i)\\büber\\b", "c4"],
    ["--regex", "\\Büber", "c5"],
    ["--regex", "^\\w+, [\\w]+$", "d2"],
    ["--regex", "^[^\\W\\d_]{5}$", "c5"],
    ["--regex", "^т?[t\\W]ber", ""],
    ["--regex", "т[\\Wx]{2}м", "d2"],
    ["--contains", "don't", "c7 d1"],
    ["--contains", "DON’T", "c7 d1"],
  ];
  await Promise.all(
    cases.map(async ([flag, term, ids]) =>
      assert.equal(await idsOf(box, "extract text_comments.jsonl more_comments.jsonl", [flag, term]), ids, term)
    ),
  );
});

test("arctic reads the lists that it writes", async (box) => {
  useCases(box, "excel_comments.jsonl");
  await box.ok(
    "process excel_comments.jsonl",
    box.write("other_comments.jsonl", jsonl([comment("o", { author: "author", link_id: "t3_q" })])),
  );
  const all = "12e345 1e5 c6 dec1";
  const forms = ["-o csv", "-o csv --bom", "-o tsv", "-o jsonl", "-o json"];
  const lists = [
    ...[...forms, "-o csv --no-header", "-o table", "-o raw"].map((form) => ["--author", `--fields author ${form}`]),
    ...forms.flatMap((form) => [["--author", form], ["--id", form], ["--link-id", form]]),
    ["--id", "--fields id -o csv"],
    ["--id", "-o url"],
  ];
  for (const [flag, form] of lists) {
    box.write("list.csv", (await box.ok("query --link-id p1", form)).stdout);
    assert.equal(await idsOf(box, "query", flag, "@list.csv"), all, `${flag} ${form}`);
  }
  box.write("list.csv", (await box.ok("stats --by subreddit -o csv")).stdout);
  assert.equal(await idsOf(box, "query --subreddit @list.csv"), `${all} o`);
  assert.match((await box.exits(2, "query --author @list.csv")).stderr, /head one column "author"/);
});

test("a table without rows is an empty list, and its header names nobody", async (box) => {
  for (const header of ["author\n", "author,score\r\n"]) {
    assert.match((await box.exits(2, `forget --author @${box.write("a.csv", header)}`)).stderr, /the list is empty/);
  }
});

test("[deleted] in a list of people is left out, and alone is taken as meant", async (box) => {
  using api = await ApiServer.start(box);
  api.records.comments = apiComments(1, JANUARY, 1, { author: "user_a" });
  await box.ok("process", box.write("a_comments.jsonl", jsonl([comment("a"), comment("d", { author: "[deleted]" })])));
  box.write("cohort.txt", "[deleted]\nuser_a\n");
  box.write("alone.txt", "[deleted]\n");
  const { rows, stderr } = await box.ok("query --author @cohort.txt -q");
  assert.deepEqual(rows.map(({ id }) => id), ["a"]);
  assert.match(stderr, /left out \[deleted\]/);
  for (const list of ["@alone.txt", "[deleted]"]) assert.equal(await idsOf(box, "query --author", list), "d");
  assert.equal(await idsOf(box, "query --exclude-author @cohort.txt"), "");
  assert.match((await box.ok("user @cohort.txt --kind comments -j 50")).stderr, /left out \[deleted\]/);
  assert.deepEqual([...new Set(api.requests.map(({ author }) => author))], ["user_a"]);
});

test("the index column of a list from pandas or R is no part of it", async (box) => {
  box.write("a_comments.jsonl", jsonl([comment("c1"), comment("c2", { author: "100" })]));
  for (const list of [",author\n100,user_a\n", '"","author"\n"100","user_a"\n"101","user_b"\n', "author,\nuser_a,\n"]) {
    assert.equal(await idsOf(box, `extract a_comments.jsonl --author @${box.write("a.csv", list)}`), "c1", list);
  }
});

test("a one-record file is read in every compression", async (box) => {
  for (const [program, extension] of [["gzip", "gz"], ["bzip2", "bz2"], ["xz", "xz"]]) {
    const { bytes } = await execute([program], { stdin: jsonl(comments("c1")) });
    assert.equal(await idsOf(box, "extract", box.write(`a_comments.${extension}`, bytes)), "c1");
  }
}, { ignore: !hasProgram("bzip2") || !hasProgram("xz") });

test("the times in another writer's edited column are kept", async (box) => {
  const rows = "VALUES ('c1', 'x', 1704100500), ('c2', 'x', 0)";
  await duckdb(`COPY (FROM (${rows}) AS rows(id, body, edited)) TO '${box.path("a.parquet")}'`);
  assert.deepEqual((await box.ok("query a.parquet --fields edited,edited_utc")).rows, [
    { edited: true, edited_utc: 1704100500 },
    { edited: false, edited_utc: null },
  ]);
});
