// Nothing is left out in silence.

import assert from "node:assert/strict";
import { gzipSync } from "node:zlib";
import { ApiServer, comments as apiComments } from "./support/api-server.ts";
import { comment, comments, idsOf, useCases } from "./support/cases.ts";
import { HubServer } from "./support/hub-server.ts";
import { bring } from "./support/publishing.ts";
import { jsonl, test, zstd } from "./support/sandbox.ts";

const DAY = 86_400;
const FAST = "--kind comments -j 50";

test("a folder's dumps are all read, and each other file is named with its reason", async (box) => {
  useCases(box, "folder");
  for (const clutter of ["_SUCCESS", ".a_comments.jsonl.crc", ".DS_Store", "._a_comments.jsonl"]) {
    box.write(`folder/${clutter}`, "x");
  }
  const others = {
    "notes.md": /not JSON/,
    "a_comments.csv": /a table/,
    "b_comments.jsonl.bak": /ends in \.bak/,
    ".old/c_comments.jsonl": /\.old is hidden/,
    "_temporary/0/comments.json": /Spark/,
  };
  for (const name of Object.keys(others)) {
    box.write(`folder/${name}`, name.endsWith(".md") ? "# notes" : jsonl(comments("x")));
  }
  box.write("elsewhere/d_comments.jsonl", jsonl(comments("c4")));
  for (const [link, target] of Object.entries({ one: "../elsewhere", two: "../elsewhere", round: ".", dead: "gone" })) {
    Deno.symlinkSync(target, box.path("folder", link));
  }
  for (const command of ["process folder", "extract folder"]) {
    const { stderr, rows } = await box.ok(command, "-q");
    assert.equal(rows.length, 4);
    const reasons = [
      ...Object.values(others),
      /zst_blocks.*get the \.zst edition/,
      /dead is a link that leads nowhere/,
    ];
    for (const reason of reasons) assert.match(stderr, reason);
    assert.equal(stderr.trim().split("\n").length, reasons.length, stderr);
  }
  assert.equal(await idsOf(box, "query"), "c1 c2 c3 c4");
  assert.match((await box.exits(1, "process folder/RC_2024-01.zst_blocks")).stderr, /get the \.zst edition/);
});

test("query reads every Parquet file of a folder, and names the rest", async (box) => {
  useCases(box, "folder");
  await box.ok("extract folder/_al__comments.jsonl --out o");
  assert.deepEqual([await idsOf(box, "query o"), (await box.ok("query o")).stderr], ["c2", ""]);

  await box.ok("process folder/a_comments.jsonl folder/b_comments --out p");
  Deno.copyFileSync(box.path("p/a_comments/000.parquet"), box.path("o/comments/_al__comments/mine.pq"));
  Deno.copyFileSync(box.path("p/b_comments/000.parquet"), box.path("o/000000_0"));
  box.write("o/more_comments.jsonl", jsonl(comments("x")));
  assert.equal(await idsOf(box, "query o"), "c1 c2 c3");
  assert.match((await box.ok("query o")).stderr, /^not read: .*more_comments.jsonl is not Parquet; arctic extract/);
  assert.match((await box.exits(3, "query o/more_comments.jsonl")).stderr, /arctic extract reads dumps/);

  // A crash between the two renames of a swap.
  Deno.renameSync(box.path("p/a_comments"), box.path("p/.arctic/a_comments.old"));
  assert.equal(await idsOf(box, "query p"), "c1 c3");
});

test("a folder's name tells the type, and an empty file among others is no failure", async (box) => {
  useCases(box, "spark", "rc_cars_submissions.zst");
  box.write("spark/comments/part-00002.json.gz", "");
  box.write("spark/comments/subreddit=Other%20One/part-00000", jsonl([comment("c4", { subreddit: undefined })]));
  assert.match((await box.ok("process spark")).stderr, /part-00001.json.gz: holds no records: it is empty/);
  assert.deepEqual((await box.ok("query")).rows.map(({ subreddit }) => subreddit).sort(), [
    "Other One",
    "testsub",
    "testsub",
    "testsub",
  ]);
  await box.exits(1, "process spark/comments/part-00001.json.gz");

  box.write("comment.json", jsonl(comments("a")));
  box.write("submission.json", jsonl([{ id: "p", title: "t" }]));
  const { rows } = await box.ok("process comment.json submission.json rc_cars_submissions.zst --out o");
  assert.deepEqual(Object.fromEntries(rows.map(({ file, type }) => [file, type])), {
    "comment.json": "comments",
    "submission.json": "submissions",
    "rc_cars_submissions.zst": "submissions",
  });
});

test("a range that is not all held says so in one line", async (box) => {
  using api = await ApiServer.start(box);
  api.records.comments = apiComments(3, 1_141_200_000, 60, { subreddit: "programming" });
  await box.ok("sub programming", FAST);
  const note = async (line) => (await box.ok(line, "-q")).stderr;
  assert.match(
    await note("query 2006-03"),
    /^not held in full: the comments of 2006-03, and the submissions of 2006-03;.*\n$/,
  );
  assert.equal(await note("query 2006-03 --subreddit programming --kind comments"), "");

  for (const month of ["2006-01", "2006-05"]) {
    await box.ok(
      "process",
      box.write(`RC_${month}.jsonl`, jsonl([comment(month, { created_utc: Date.parse(month) / 1000 })])),
    );
  }
  const gaps = /^not held in full: the comments of 2006-02\.\.2006-04, 2006-06;/;
  assert.match(await note("query 2006-01..2006-06 --kind comments"), gaps);
  assert.match(await note("query --after 2006 --before 2006-07 --kind comments"), gaps);
  assert.equal(await note("query 2006-01,2006-05 --kind comments"), "");
});

test("a closing line names what no record had", async (box) => {
  await box.ok("process", box.write("a_comments.jsonl", jsonl(comments("a b", { ups: 1 }))));
  const slips = {
    "--subreddit testsub,tsetsub": /^--subreddit: no record .* tsetsub\n$/,
    "--author User_A,user_b,user_c": /^--author: no record .* user_b, user_c\n$/,
    "--id a,t1_b,t3_b9,zz": /^--id: no record .* b9, zz\n$/,
    "--link-id p1,p2": /^--link-id: no record .* p2\n$/,
    "--subreddit testsub --author user_a --id a": /^$/,
    "--subreddit testsub,tsetsub -n 1": /^$/,
  };
  await Promise.all(
    Object.entries(slips).map(async ([flags, line]) => {
      for (const command of ["query", "extract a_comments.jsonl"]) {
        assert.match((await box.ok(command, flags)).stderr, line);
      }
    }),
  );
  for (const command of ["process", "extract", "extract --out o", "extract -o csv"]) {
    const { stderr } = await box.ok(command, "a_comments.jsonl --with ups,upvote_raito -q");
    assert.match(stderr, /^--with: no record had a value for upvote_raito\n$/);
  }
});

test("the threads of a dump that has changed are found again", async (box) => {
  const write = (needle) =>
    box.write(
      "data/raw/reddit/comments/RC_2024-01.zst",
      zstd(jsonl(["a", "b", "c", "d"].map((id, index) =>
        comment(id, { link_id: `t3_p${index >> 1}`, body: id === needle ? "needle" : "hay" })
      ))),
    );
  const command = "extract 2024-01 --contains needle --threads --out o";
  box.write(
    "data/raw/reddit/submissions/RS_2024-01.zst",
    zstd(jsonl([{ id: "p0", title: "t" }, { id: "p1", title: "t" }])),
  );
  for (const [needle, ids] of [["a", "a b p0"], ["d", "c d p1"]]) {
    write(needle);
    await box.ok(command);
    assert.equal(await idsOf(box, "query o"), ids);
  }
});

test("a fragment of a month without a known count is not published", async (box) => {
  await using hub = await HubServer.start(box);
  bring(box, "comments", "2031-01", 1);
  await box.ok("process", box.write("RC_2031-02.jsonl", jsonl(comments("a"))));
  const { stderr } = await box.exits(1, "publish 2031-01..2031-02 --type comments --commit");
  assert.equal(stderr.match(/holds 1 records, and the last month with a known count has \d{9}.*--force/g).length, 2);
  assert.ok(![...hub.files("tester/arctic").keys()].some((path) => path.endsWith(".parquet")));
});

for (const flags of ["-q", "--no-import"]) {
  test(`sub ${flags} asks again for the time after the newest record, and --force for all`, async (box) => {
    using api = await ApiServer.start(box);
    const start = 1_577_836_800;
    const early = apiComments(3, start, 30 * DAY);
    const records = async (more = "-q") => (await box.ok("sub test", FAST, flags, more)).rows[0].records;
    api.records.comments = early;
    assert.equal(await records(), 3);
    api.records.comments = [...early, ...apiComments(1, start + 58 * DAY), ...apiComments(2, start + 90 * DAY)];
    assert.equal(await records(), 6);
    api.records.comments.push(...apiComments(1, start + DAY));
    assert.equal(await records(), 6);
    assert.equal(await records("--force"), 7);
  });
}

test("a --no-import file outlives the work directory, and never shrinks", async (box) => {
  using api = await ApiServer.start(box);
  api.records.comments = apiComments(3, 1_577_836_800);
  await box.ok("sub test --no-import", FAST);
  Deno.removeSync(box.path("data/work"), { recursive: true });
  api.records.comments = apiComments(1, 1_600_000_000);
  assert.equal((await box.ok("sub test --no-import", FAST)).rows[0].records, 4);
});

test("a store, an input and an output that are links to another disk work like any other", async (box) => {
  const dump = jsonl(comments("a b"));
  box.write("disk/in/a_comments.jsonl.gz", gzipSync(dump));
  for (const name of ["data", "in", "out"]) {
    Deno.mkdirSync(box.path("disk", name), { recursive: true });
    Deno.symlinkSync(box.path("disk", name), box.path(name));
  }
  await box.ok("process in");
  await box.ok("extract in/a_comments.jsonl.gz --out out");
  await box.ok("forget --id t1_a");
  await box.ok("check --deep");
  assert.deepEqual([await idsOf(box, "query"), await idsOf(box, "query out")], ["b", "b"]);
  // This store is yet to be made, below a link.
  await box.ok("process in --data-dir out/new/data");
  await box.ok("check --data-dir out/new/data");
});
