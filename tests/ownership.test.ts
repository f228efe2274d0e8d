// arctic replaces only what it made from the same source.

import assert from "node:assert/strict";
import { comment, comments, idsOf, useCases } from "./support/cases.ts";
import { readFolder } from "./support/readers.ts";
import { execute, jsonl, test, until } from "./support/sandbox.ts";

for (const [command, query] of [["process", "query"], ["process --out o", "query o"], ["extract --out o", "query o"]]) {
  test(`${command} keeps two files of one name, and replaces each only from its own path`, async (box) => {
    useCases(box, "day1", "day2");
    for (const day of ["day1", "day2", "day1"]) await box.ok(command, `${day}/comments.jsonl`);
    assert.equal(await idsOf(box, query), "c1 c2 d1 d2 d3");
    box.write("day2/comments.jsonl", jsonl(comments("e1 e2 e3")));
    await box.ok(command, "day1 day2");
    assert.equal(await idsOf(box, query), "c1 c2 e1 e2 e3");

    // A copy is the same source, so a change to the original must not take the copy's records away.
    await box.ok(command, box.write("copy/comments.jsonl", box.read("day1/comments.jsonl")));
    assert.equal(box.files().filter((name) => name.endsWith(".parquet")).length, 2);
    await box.ok(command, box.write("day1/comments.jsonl", jsonl(comments("f1 f2"))));
    assert.equal(await idsOf(box, query), "c1 c2 e1 e2 e3 f1 f2");
  });
}

test("large files that differ only in the middle are two sources", async (box) => {
  const padding = (id) => comment(id, { body: "x".repeat(300_000) });
  for (const id of ["m1", "m2"]) {
    await box.ok("process", box.write(`${id}/comments.jsonl`, jsonl([padding("a"), comment(id), padding("z")])));
  }
  assert.equal(await idsOf(box, "query --fields id"), "a m1 m2 z");
});

test("a second pipe is refused, unless it is forced", async (box) => {
  for (const command of ["process - --type comments --out p", "extract - --type comments --out e"]) {
    const query = `query ${command.at(-1)}`;
    await box.ok(command, { stdin: jsonl(comments("a")) });
    assert.match((await box.exits(1, command, { stdin: jsonl(comments("b c")) })).stderr, /earlier pipe.*--force/);
    assert.equal(await idsOf(box, query), "a");
    await box.ok(command, "--force", { stdin: jsonl(comments("b c")) });
    assert.equal(await idsOf(box, query), "b c");
  }
});

test("extract never writes over its inputs", async (box) => {
  const input = box.write("mine/comments/RC_2024-01.jsonl", jsonl(comments("a b")));
  assert.match((await box.exits(2, "extract", input, "--contains x -o jsonl --out mine")).stderr, /is an input/);
  assert.deepEqual(box.files("mine"), ["comments/RC_2024-01.jsonl"]);
  assert.equal(box.read(input), jsonl(comments("a b")));

  await box.ok("extract", input, "-o jsonl --out study");
  Deno.symlinkSync(box.path("study"), box.path("alias"));
  for (const named of ["study", "alias/comments"]) {
    assert.match((await box.exits(2, "extract", named, "--id a -o csv --out study --force")).stderr, /is an input/);
  }
  assert.equal(await idsOf(box, "extract study"), "a b");
  // A folder's own output, further down, is no input.
  for (const _ of [1, 2]) assert.equal((await box.ok("extract mine -o jsonl --out mine/out")).rows.length, 1);
});

test("the user's files are not replaced, with or without --force", async (box) => {
  box.write("a_comments.jsonl", jsonl(comments("a")));
  const cases = [
    ["e/comments/a_comments/000.parquet", 2, "extract a_comments.jsonl --out e"],
    ["t/comments/a_comments.csv", 2, "extract a_comments.jsonl --out t -o csv"],
    ["m/_extraction.json", 2, "extract a_comments.jsonl --out m"],
    ["p/a_comments/000.parquet", 1, "process a_comments.jsonl --out p"],
    ["f/a_comments", 1, "process a_comments.jsonl --out f"],
  ];
  await Promise.all(cases.map(async ([theirs, code, command]) => {
    box.write(theirs, "theirs");
    for (const flags of ["-q", "--force"]) assert.match((await box.exits(code, command, flags)).stderr, /move it/);
    assert.equal(box.read(theirs), "theirs");
  }));

  await box.ok("process a_comments.jsonl --out o");
  box.write("o/a_comments/007.parquet", "theirs");
  await box.exits(1, "process", box.write("a_comments.jsonl", jsonl(comments("a b"))), "--out o");
  assert.equal(box.read("o/a_comments/007.parquet"), "theirs");
});

test("an extracted file that the user has edited is not written again", async (box) => {
  await box.ok("extract", box.write("a_comments.jsonl", jsonl(comments("a"))), "-o csv --out o");
  const annotated = box.read("o/comments/a_comments.csv").replace("plain", "PLAIN");
  box.write("o/comments/a_comments.csv", annotated);
  box.write("a_comments.jsonl", jsonl(comments("a b")));
  for (const flags of ["-q", "--min-score 1 --force"]) {
    assert.match((await box.exits(2, "extract a_comments.jsonl -o csv --out o", flags)).stderr, /has been changed/);
  }
  assert.equal(box.read("o/comments/a_comments.csv"), annotated);
});

test("an import and an extract of one file do not replace each other, nor a fragment its month", async (box) => {
  box.write("RC_2024-01.jsonl", jsonl(comments("a b c")));
  await box.ok("process RC_2024-01.jsonl --out o/comments");
  await box.ok("extract RC_2024-01.jsonl --id a --out o");
  assert.equal((await readFolder(box.path("o/comments/RC_2024-01"))).length, 3);

  await box.ok("extract RC_2024-01.jsonl --out e");
  const fragment = box.write("part/RC_2024-01.jsonl", jsonl(comments("z")));
  assert.match((await box.exits(1, "extract", fragment, "--out e")).stderr, /already has 3.*--force/);
  assert.equal(await idsOf(box, "query e"), "a b c");
});

test("--force is refused while another extraction runs in the folder", async (box) => {
  await execute(["mkfifo", box.path("slow_comments.jsonl")]);
  const running = box.ok("extract slow_comments.jsonl --out o");
  await until(() => box.files("o").includes("_extraction.json"));
  {
    using pipe = await Deno.open(box.path("slow_comments.jsonl"), { write: true });
    const other = box.write("b_comments.jsonl", jsonl(comments("b")));
    assert.match((await box.exits(2, "extract", other, "--min-score 1 --out o --force")).stderr, /another arctic/);
    await pipe.write(new TextEncoder().encode(jsonl(comments("a"))));
  }
  await running;
  assert.equal(await idsOf(box, "query o"), "a");
});

test("only --force drops a column", async (box) => {
  const write = (ids) => box.write("a_comments.jsonl", jsonl(comments(ids, { edited: false, ups: 2 })));
  const extras = async () => Object.keys((await box.ok("query")).rows[0]).slice(12).join();
  await box.ok("process", write("a"), "--with edited");
  assert.match((await box.ok("process a_comments.jsonl")).stderr, /already converted/);
  await box.ok("process", write("a b"), "--with ups --chunk-lines 1");
  assert.equal(await extras(), "edited,edited_utc,ups");
  await box.ok("process a_comments.jsonl --force");
  assert.equal(await extras(), "");
});

test("a file's name cannot lead out of the folder", async (box) => {
  await box.ok("process", box.write("...jsonl", jsonl(comments("a"))), "--type comments --out o/p");
  assert.equal(await idsOf(box, "query o/p"), "a");
});

test("an earlier extraction passes neither for a source nor for a whole month", async (box) => {
  box.write("d/RC_2024-01.jsonl", jsonl(comments("c1 c2")));
  await box.ok("extract d --id c1 --fields id,body -o jsonl --out d/small");
  const { rows, stderr } = await box.ok("extract d");
  assert.deepEqual(rows.map(({ author }) => author), ["user_a", "user_a"]);
  assert.match(stderr, /not read: d.small is what an earlier extract wrote/);
  for (const input of ["d/small", "d/small/comments", "d/small/comments/RC_2024-01.jsonl"]) {
    assert.match((await box.ok("process", input)).rows[0].path, /files.comments.RC_2024-01_extract$/);
  }
});

test("extract says when another file of a month replaces the first", async (box) => {
  await box.ok("extract --out o", box.write("a/RC_2024-01.jsonl", jsonl(comments("c1"))));
  const { stderr } = await box.ok("extract --out o", box.write("b/RC_2024-01.jsonl", jsonl(comments("c2"))));
  assert.match(stderr, /replaces the 1 records that another RC_2024-01.jsonl gave/);
});

test("a monthly dump's threads are extracted before there is any store", async (box) => {
  box.write("RC_2024-01.jsonl", jsonl(comments("c1 c2")));
  box.env.ARCTIC_DOWNLOAD_FLOOR_GB = "1";
  assert.equal(await idsOf(box, "extract RC_2024-01.jsonl --id c1 --threads"), "c1 c2");
});
