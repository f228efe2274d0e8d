import assert from "node:assert/strict";
import { corpus } from "../scripts/corpus.ts";
import { ApiServer, comments as apiComments } from "./support/api-server.ts";
import { assertNowhereIn, comment, comments, idsOf, JANUARY } from "./support/cases.ts";
import { discussions } from "./support/discussions.ts";
import { duckdb, readFolder } from "./support/readers.ts";
import { execute, jsonl, onTerminal, PYTHON, test } from "./support/sandbox.ts";

async function holdThread(box) {
  box.write(
    "in/comments.jsonl",
    jsonl([
      comment("c1", {
        author: "alice_1",
        body: "R&amp;D on the plague",
        _meta: { removal_type: "deleted" },
        gilded: 2,
        rank: 10,
      }),
      comment("c2", { author: "bob_22", parent_id: "t1_c1", body: "=a reply", rank: 9 }),
      comment("c3", { author: "testsub-ModTeam", parent_id: "t1_c2", body: "plague and pox", rank: "none" }),
      comment("c4", { author: "automoderator", parent_id: "t1_gone", link_id: "t3_gone" }),
    ]),
  );
  box.write(
    "in/submissions.jsonl",
    jsonl([{
      id: "p1",
      author: "carol_3",
      subreddit: "testsub",
      title: "A title",
      selftext: `${"word ".repeat(80)}pox here`,
      created_utc: JANUARY,
    }]),
  );
  await box.ok("process in");
}

const CONTEXT =
  "--kind comments --fields id,depth,parent_author,parent_text,submission_title -o csv --verbatim --no-header";

test("context comes from the whole scope, and a closing line counts what is not there", async (box) => {
  await holdThread(box);
  for (const command of ["query", "extract in"]) {
    const { stdout, stderr } = await box.ok(command, CONTEXT, "--id c2,c3,c4 --unescape");
    assert.equal(stdout, "c2,2,alice_1,R&D on the plague,A title\nc3,3,bob_22,=a reply,A title\nc4,,,,\n");
    assert.match(stderr, /the submission of 1, and the parent of 1, and the chain of parents of 1/);
    const threads = await box.ok(command, "--word plague --word pox --kind comments --threads --fields id,matched");
    assert.deepEqual(threads.rows.map(({ matched }) => matched), ["plague", null, "plague, pox", null]);
    assert.equal(await idsOf(box, command, "--word plague --word pox --where matched=pox"), "p1");
    assert.equal(await idsOf(box, command, "--drop-bots"), "c1 c2 p1");
  }
});

test("context is pseudonymized, and is gone where its record is forgotten", async (box) => {
  await holdThread(box);
  box.write("key", "0123456789abcdef");
  await box.ok("query --with parent_author,parent_text,submission_author --out plain");
  await box.ok("extract in --with parent_author,parent_text,submission_author --pseudonymize key --out hidden");
  await assertNowhereIn(box, "hidden", /alice|bob|carol/);
  const [first, second] = await readFolder(box.path("hidden/comments/selection"));
  assert.equal(second.parent_author, first.author);
  await box.ok("forget --author alice_1");
  for (const command of ["query", "query plain", "extract in"]) {
    assert.deepEqual((await box.ok(command, "--id c2 --fields parent_author,parent_text")).rows, [{
      parent_author: null,
      parent_text: null,
    }], command);
  }
});

test("dumps can be asked about any of their fields, nested ones too", async (box) => {
  await holdThread(box);
  assert.equal(await idsOf(box, "extract in --where _meta.removal_type=deleted --where gilded>1"), "c1");
  assert.equal((await box.ok("extract in/comments.jsonl --sort rank --template {{.id}}")).stdout, "c2\nc1\nc3\nc4\n");
  assert.deepEqual((await box.ok("count in/comments.jsonl --by _meta.removal_type")).rows.map(Object.values), [[
    null,
    3,
  ], ["deleted", 1]]);
  assert.match((await box.exits(3, "extract in --where domian=x")).stderr, /--where: no record had a value for domian/);
  await box.ok("process in/comments.jsonl --with _meta.removal_type");
  assert.equal((await box.ok("query --id c1")).rows[0]["_meta.removal_type"], "deleted");
});

test("a random choice from each group is the same from any source, and differs by seed", async (box) => {
  const dumps = Object.entries(discussions(300)).map(([type, records]) =>
    box.write(`in/${type}.jsonl`, jsonl(records))
  );
  await box.ok("process --chunk-lines 300", dumps);
  await box.ok("process --index --out indexed", dumps);
  const flags = "--per subreddit,month --take 5 --fields type,id";
  const { stdout, rows } = await box.ok("query", flags);
  const groups = (await box.ok("count --by subreddit,month")).rows;
  assert.equal(rows.length, groups.reduce((sum, { records }) => sum + Math.min(records, 5), 0));
  for (const command of ["query indexed", "extract in"]) assert.equal((await box.ok(command, flags)).stdout, stdout);
  assert.notEqual((await box.ok("query --seed 1", flags)).stdout, stdout);
  assert.deepEqual((await box.ok("count --per subreddit,month --take 5")).rows, [{ records: rows.length }]);
  const threads = await box.ok("query --kind posts --take 3 --threads --fields type");
  assert.equal(threads.rows.filter(({ type }) => type === "submissions").length, 3);
});

test("sorts, groups and joins that outgrow their memory give the same answers", async (box) => {
  const rows = 150_000;
  const records = Array.from(corpus("comments", "2012-01", rows), (line, row) => {
    const { body, ...rest } = JSON.parse(line);
    return {
      ...rest,
      id: (1e6 + row).toString(36),
      parent_id: `t1_${(1e6 + row * 7919 % rows).toString(36)}`,
      body: `${row % 977} ${body}`.padEnd(900, "x"),
    };
  });
  await box.ok("process", box.write("RC_2012-01.jsonl", jsonl(records)));
  const shards = `'${box.path("data/work/months/comments/2012-01/*.parquet")}'`;
  const written = (name) => `read_parquet('${box.path(name, "comments/*/*.parquet")}')`;
  const digest = (select) =>
    duckdb(
      `SELECT count(*) AS n, md5(string_agg(line, '' ORDER BY place)) AS sum FROM (SELECT *, row_number() OVER () AS place FROM (${select}))`,
    );
  const same = async (ours, theirs) => assert.deepEqual(await digest(ours), await digest(theirs));
  await box.ok("query --sort body:desc --with parent_text --out sorted");
  await same(
    `SELECT id || md5(parent_text) AS line FROM ${written("sorted")}`,
    `SELECT c.id || md5(p.body) AS line FROM ${shards} c JOIN ${shards} p ON 't1_' || p.id = c.parent_id ORDER BY c.body DESC, c.id`,
  );
  // Each group is larger than a range of the sort.
  await box.ok("query --per month --take 70000 --sort score --out taken");
  await same(
    `SELECT id AS line FROM ${written("taken")}`,
    `SELECT id AS line FROM ${shards} ORDER BY score, id LIMIT 70000`,
  );
  box.write("counts.csv", (await box.ok("count --by body,id --fields id -o csv")).bytes);
  await same(
    `SELECT id AS line FROM read_csv('${box.path("counts.csv")}', all_varchar = true)`,
    `SELECT id AS line FROM ${shards} ORDER BY body, id`,
  );
  assert.deepEqual(box.files("data/work/scratch"), []);
});

test("query --out writes a dataset, and replaces nothing but its own", async (box) => {
  await holdThread(box);
  const { rows } = await box.ok("query --word plague --word pox --with matched,submission_title --out corpus");
  assert.deepEqual(rows.map(({ type, records }) => `${records} ${type}`), ["2 comments", "1 submissions"]);
  assert.deepEqual(
    (await box.ok("query corpus --fields id,matched,submission_title -o csv --no-header")).stdout,
    'c1,plague,A title\nc3,"plague, pox",A title\np1,pox,\n',
  );
  assert.deepEqual(JSON.parse(box.read("corpus/_extraction.json")).selection.words, ["plague", "pox"]);
  assert.match((await box.exits(2, "query --out corpus")).stderr, /another selection/);
  assert.match((await box.exits(2, "query corpus --out corpus --force")).stderr, /is an input/);
  await box.ok("query --sort author -n 4 --out corpus --force -o csv --fields id,title,depth");
  assert.deepEqual(box.files("corpus"), ["_extraction.json", "comments/selection.csv", "submissions/selection.csv"]);
  assert.equal(
    box.read("corpus/comments/selection.csv") + box.read("corpus/submissions/selection.csv"),
    "id,title,depth\nc1,,1\nc4,,\nc2,,2\nid,title,depth\np1,A title,\n",
  );
});

test("a folder that was written before a forget does not give the forgotten text as context", async (box) => {
  await holdThread(box);
  await box.ok("query --id c2 --with parent_text,submission_title --out queried");
  await box.ok("extract in --id c2 --with parent_text,submission_title --out extracted");
  await box.ok("forget --author alice_1,carol_3");
  for (const folder of ["queried", "extracted"]) {
    const { rows } = await box.ok("query", folder, "--fields id,parent_text,submission_title");
    assert.deepEqual(rows, [{ id: "c2", parent_text: null, submission_title: null }], folder);
  }
});

test("a manifest's counts add up for each type, and the index changes no total", async (box) => {
  const lines = [...corpus("comments", "2020-01", 6000)];
  const { author } = JSON.parse(lines[3000]);
  box.write("in/RC_2020-01.jsonl", jsonl(lines));
  box.write("in/RS_2020-01.jsonl", jsonl([...corpus("submissions", "2020-01", 500)]));
  box.write("in/again_comments.jsonl", jsonl(lines.slice(0, 700)));
  await box.ok("process in --chunk-lines 500 --data-dir plain");
  await box.ok("process in --chunk-lines 500 --data-dir indexed --index");
  const questions = [
    `--author ${author}`,
    `--author ${author} --threads`,
    "--after 2020-01-20 --per subreddit --take 1",
    "--min-score 2 -n 5",
    "--word the --where depth=1",
  ];
  for (const [place, question] of questions.entries()) {
    const outcomes = [];
    for (const command of ["query --data-dir plain", "query --data-dir indexed", "extract in"]) {
      const out = `out-${place}-${outcomes.length}`;
      await box.ok(command, question, `--sort score --out ${out}`);
      const inputs = Object.values(JSON.parse(box.read(`${out}/_extraction.json`)).inputs);
      for (const { read, dropped, kept } of inputs) {
        assert.equal(Object.values(dropped).reduce((sum, count) => sum + count, kept), read, `${command} ${question}`);
      }
      assert.deepEqual(inputs.map(({ read, dropped }) => [read, dropped.repeat ?? 0]), [[6700, 700], [500, 0]]);
      outcomes.push(inputs.map(({ kept }) => kept).join());
    }
    assert.equal(new Set(outcomes).size, 1, question);
  }
  const { dumps } = JSON.parse(box.read("out-0-2/_extraction.json")).inputs["comments/selection"];
  assert.deepEqual(dumps.map(({ name }) => name).sort(), ["RC_2020-01.jsonl", "again_comments.jsonl"]);
});

test("a count gives no rate of a fixed number of each group, and no name in a term under pseudonyms", async (box) => {
  await holdThread(box);
  const { rows, stderr } = await box.ok("count --word plague --per subreddit --take 1");
  assert.deepEqual(rows, [{ records: 1, total: null, per_million: null }]);
  assert.match(stderr, /no share of anything/);
  box.write("key", "0123456789abcdef".repeat(4));
  const [{ author }] = (await box.ok("query --id c2 --pseudonymize key")).rows;
  const counted = await box.ok("count --word plague --word u/bob_22 --by term,month --pseudonymize key");
  assert.deepEqual(counted.rows.map(({ term }) => term), ["plague", `u/${author}`]);
});

test("a scope that is a file's name or a folder without Parquet is told apart", async (box) => {
  await holdThread(box);
  assert.deepEqual((await box.ok("index in/comments.jsonl")).rows.map(({ name }) => name), ["comments"]);
  await box.exits(3, "index r/comments");
  await box.ok("query -o csv --out tables");
  assert.match((await box.exits(3, "query tables")).stderr, /the folder tables holds no Parquet/);
});

test("a workbook keeps ids and formulas as text and dates as dates, and says what it cut", async (box) => {
  const bodies = ["=1+1", "_x000D_ \u0001 <b> _x0041\r \ufffe\uffff", "😀".repeat(20_000), " 007"];
  await box.ok(
    "process",
    box.write("comments.jsonl", jsonl(bodies.map((body, place) => comment(`1e${place}`, { body })))),
  );
  const { bytes, stderr } = await box.ok("query -o xlsx --fields id,created_at,score,body");
  assert.match(stderr, /cut 1 cells/);
  const read = `import json, openpyxl
from openpyxl.utils.escape import unescape
rows = openpyxl.load_workbook("${box.path(box.write("a.xlsx", bytes))}").active.iter_rows()
print(json.dumps([[(c.data_type, unescape(c.value) if c.data_type == "s" else str(c.value)) for c in row] for row in rows]))`;
  const [header, ...rows] = JSON.parse((await execute([PYTHON, "-c", read])).stdout);
  assert.deepEqual(header.map(([, name]) => name), ["id", "created_at", "score", "body"]);
  assert.deepEqual(rows[0], [["s", "1e0"], ["d", "2024-01-01 09:06:40"], ["n", "1"], ["s", "=1+1"]]);
  assert.deepEqual(rows.slice(1).map((row) => row[3][1]), [bodies[1], "😀".repeat(16_383), " 007"]);
  assert.match((await box.ok("query -o csv")).stderr, /put ' before 1 cells/);
  assert.match((await box.exits(2, "query -o xlsx", { wrap: onTerminal(80) })).stdout, /add > FILE.xlsx/);
}, { ignore: !PYTHON });

test("a table shows the part that matched, and notes come after it", async (box) => {
  await holdThread(box);
  for (const width of [80, 200]) {
    const { stdout } = await box.ok("query --word pox", { wrap: onTerminal(width), env: { TERM: "xterm" } });
    assert.ok(stdout.includes("word \x1b[1;31mpox\x1b[22;39m here") && stdout.includes("and \x1b[1;31mpox"), stdout);
  }
  const many = comments(Array.from({ length: 300 }, (_, id) => `m${id}`).join(" "));
  const inputs = [
    box.write("a_comments.jsonl", `${jsonl(many)}${jsonl(many)}`),
    box.write("b_comments.jsonl", jsonl(comments("last"))),
  ];
  const { stdout } = await box.ok("extract --fields id --color never", inputs, { wrap: onTerminal(80) });
  assert.match(stdout, /m299\r\nlast\r\n.*dropped 300 repeats/);
});

test("a list can come through a pipe", async (box) => {
  await holdThread(box);
  for (const format of ["jsonl", "csv", "raw --fields author"]) {
    const { stdout: stdin } = await box.ok(`count --word plague --by author -o ${format}`);
    assert.equal(await idsOf(box, "query --author @-", { stdin }), "c1 c3", format);
  }
});

test("sub --with fetches what is held again for the new columns, and keeps them", async (box) => {
  using api = await ApiServer.start(box);
  api.records.comments = apiComments(30, JANUARY, 86_400, { subreddit: "testsub", gilded: 3 });
  await box.ok("sub testsub --kind comments");
  await box.ok("sub testsub --kind comments --with gilded");
  api.records.comments.push(...apiComments(1, JANUARY + 40 * 86_400, 1, { subreddit: "testsub", gilded: 3 }));
  await box.ok("sub testsub --kind comments");
  assert.deepEqual((await box.ok("count --by gilded")).rows, [{ gilded: 3, records: 31 }]);
});

test("sql makes its views of any scope", async (box) => {
  await box.useDuckdb();
  await holdThread(box);
  await box.ok(
    "process",
    box.write("other_comments.jsonl", jsonl([comment("d1", { subreddit: "Other", created_utc: JANUARY + 4e6 })])),
  );
  await box.ok("query --min-score 0 --out study");
  await duckdb(`COPY (SELECT 'x' AS id, 'text' AS body, '7' AS score) TO '${box.path("foreign.parquet")}'`);
  const ids = async (scope) =>
    (await box.ok(
      "sql",
      ["SELECT string_agg(id, ' ' ORDER BY id) AS ids, sum(score)::INT AS score FROM comments"],
      scope,
    )).rows[0];
  assert.deepEqual(
    [await ids("r/other"), await ids("2024-02"), await ids("u/bob_22"), await ids("foreign.parquet")].map(
      Object.values,
    ),
    [["d1", 1], ["d1", 1], ["c2", 1], ["x", 7]],
  );
  await box.ok("forget --author bob_22");
  assert.equal((await ids("study")).ids, "c1 c3 c4 d1");
});
