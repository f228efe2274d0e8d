import assert from "node:assert/strict";
import { comment, comments, JANUARY } from "./support/cases.ts";
import { discussions } from "./support/discussions.ts";
import { jsonl, onTerminal, test, zstd } from "./support/sandbox.ts";

const DAY = 86_400;
const [FEBRUARY, APRIL] = [JANUARY + 31 * DAY, JANUARY + 95 * DAY];
const lines = ({ stdout }) => stdout.trim().split(/\r?\n/);

/** January and April have the plague, February has not, and March is not held. */
function writeMonths(box) {
  const month = (name, records) => box.write(`dumps/RC_2024-${name}.zst`, zstd(jsonl(records)));
  const plague = { body: "The Plague, and the black  death" };
  month("01", [
    ...comments("a1 a2", plague),
    ...comments("a3 a4 a5"),
    comment("a6", { ...plague, subreddit: "Other", score: 9 }),
  ]);
  month("02", comments("b1 b2", { created_utc: FEBRUARY }));
  month("04", [
    comment("c1", { created_utc: APRIL, body: "plague" }),
    ...comments("c2 c3 c4", { created_utc: APRIL + DAY, subreddit: "Other" }),
  ]);
  box.write("terms.txt", "plague\nblack death\nnever\n");
}

const TREND = "--word @terms.txt -o csv --by month";
const RATES = ["month,records,total,per_million", "2024-01,3,6,500000", "2024-02,0,2,0", "2024-04,1,4,250000"];

test("a period that is held counts 0, and one that is not has no row, from any source", async (box) => {
  writeMonths(box);
  await box.ok("process dumps");
  await box.ok("process dumps --out shards");
  await box.ok("extract dumps --word @terms.txt --out study");
  await box.ok("query --word @terms.txt --out queried");
  await box.ok("extract dumps --word @terms.txt --sort score --with parent_text --out sorted");
  const byTerm = lines(await box.ok(`count ${TREND},term,subreddit`));
  assert.equal(byTerm.length, 1 + 3 * 3 * 2);
  assert.deepEqual(byTerm.slice(1, 3), ["2024-01,black death,testsub,2,5,400000", "2024-01,plague,testsub,2,5,400000"]);
  assert.ok(byTerm.includes("2024-02,never,Other,0,0,"));
  for (const scope of ["2024-01..2024-06", "shards", "dumps", "study", "study/comments", "queried", "sorted"]) {
    assert.deepEqual(lines(await box.ok("count", scope, TREND)), RATES, scope);
    assert.deepEqual(lines(await box.ok("count", scope, `${TREND},term,subreddit`)), byTerm, scope);
  }
  assert.equal((await box.ok("count --by day")).rows.length, 31 + 29 + 30);
  assert.deepEqual((await box.ok("count --word nothing")).rows, [{ records: 0, total: 12, per_million: 0 }]);
  assert.match(
    (await box.ok("count 2024-01..2024-04 --kind comments")).stderr,
    /not held in full: the comments of 2024-03/,
  );
});

test("an extraction gives its rates once the dumps are gone, or says why it cannot", async (box) => {
  writeMonths(box);
  await box.ok("extract dumps --word @terms.txt --max-score 100 --out study");
  await box.ok("extract dumps --word @terms.txt --threads --out threads");
  Deno.removeSync(box.path("dumps"), { recursive: true });
  const quiet = await box.ok("count study -o csv --by month");
  assert.deepEqual([lines(quiet), quiet.stderr], [RATES, ""]);
  assert.equal(
    (await box.ok("count study --by term")).rows.map(({ term, records, total }) => `${term} ${records}/${total}`)
      .join(),
    "plague 4/12,black death 3/12,never 0/12",
  );
  assert.deepEqual(
    (await box.ok("count study --subreddit other --after 2024-01-01 --before 2024-04-06 --max-score 100")).rows,
    [{ records: 1, total: 1, per_million: 1e6 }],
  );
  for (
    const [flags, reason] of [
      ["study --by author", /not by author/],
      ["study --by hour", /not by hour/],
      ["study --min-score 1", /narrowed only/],
      ["study --after 2024-01-01T03:00", /whole days/],
      ["threads", /has none/],
      [".", /not one extraction/],
    ]
  ) {
    const { rows, stderr } = await box.ok("count", flags);
    assert.ok(rows.every(({ total, per_million }) => total === null && per_million === null), flags);
    assert.match(stderr, reason);
  }
  await box.ok("query study --word death --out second");
  for (const narrower of ["study --word death", "study --contains plague", "study --search plague", "second"]) {
    assert.match((await box.ok("count", narrower)).stderr, /extracted by other rules on text/, narrower);
  }
  assert.equal((await box.ok("count study --word PLAGUE --max-score 100")).stderr, "");
  // A pattern for Parquet files must find records alone.
  assert.equal(box.files("study").filter((name) => name.endsWith(".parquet")).length, 2);
});

test("inputs that overlap give a rate only where they were extracted together", async (box) => {
  const inputs = ["a b c", "b c d", "c e"].map((ids, place) =>
    box.write(`${place}_comments.jsonl`, jsonl(comments(ids, { body: "plague" })))
  );
  for (const some of [inputs.slice(0, 2), inputs.slice(2)]) await box.ok("extract", some, "--word plague --out study");
  const apart = await box.ok("count study");
  assert.deepEqual(apart.rows, [{ records: 5, total: null, per_million: null }]);
  assert.match(apart.stderr, /extracted apart/);
  await box.ok("extract", inputs, "--word plague --out study");
  assert.deepEqual((await box.ok("count study")).rows, [{ records: 5, total: 5, per_million: 1e6 }]);
});

test("counts by month and subreddit need no shard, and take each record once", async (box) => {
  writeMonths(box);
  await box.ok(
    "process dumps",
    box.write("later_comments.jsonl", jsonl([...comments("a1 a3 new", { subreddit: "TestSub" })])),
  );
  const questions = [
    "--by month",
    "--by subreddit",
    "--by year,type,subreddit",
    "r/testsub --by month",
    "2024-02..2024-04",
    "--after 2024-02",
  ];
  const ask = (more) => Promise.all(questions.map(async (flags) => (await box.ok(`count ${flags}${more}`)).rows));
  const read = await ask(" --min-score 0");
  assert.deepEqual(read[1], [{ subreddit: "TestSub", records: 9 }, { subreddit: "Other", records: 4 }]);
  const folded = (rows) => JSON.stringify(rows).toLowerCase();
  assert.equal(folded(await ask("")), folded(read));
  for (const name of box.files("data").filter((name) => name.endsWith(".parquet"))) box.write(`data/${name}`, "");
  assert.equal(folded(await ask("")), folded(read));
});

test("a series is not 0 where only another was fetched", async (box) => {
  const file = (subreddit, times) =>
    box.write(
      `${subreddit}_comments.jsonl`,
      jsonl(times.map((created_utc, id) => comment(subreddit + id, { subreddit, created_utc }))),
    );
  await box.ok("process", file("aa", [JANUARY, APRIL]), file("bb", [FEBRUARY]));
  assert.deepEqual(lines(await box.ok("count --by month,subreddit -o csv --no-header")), [
    "2024-01,aa,1",
    "2024-02,bb,1",
    "2024-02,aa,0",
    "2024-03,aa,0",
    "2024-04,aa,1",
  ]);
});

test("no count is given of dumps that cannot all be read", async (box) => {
  writeMonths(box);
  box.write("dumps/RC_2024-05.zst", zstd(jsonl(comments("x y"))).subarray(0, 60));
  const { stdout, stderr } = await box.exits(1, "count dumps --by month");
  assert.equal(stdout, "");
  assert.match(stderr, /RC_2024-05.zst.*\n.*no count is given/);
  assert.match(
    (await box.exits(2, "count - --kind comments --by parent_author", { stdin: jsonl(comments("x")) })).stderr,
    /pipe/,
  );
  assert.deepEqual((await box.ok("count - --kind comments --word plain", { stdin: jsonl(comments("x")) })).rows, [{
    records: 1,
    total: 1,
    per_million: 1e6,
  }]);
});

test("a chart has a line for each series, a gap where nothing is held, and users' text as text", async (box) => {
  writeMonths(box);
  const hostile = `<script>&"{a|b}`;
  await box.ok(`count dumps ${TREND},term --chart trend.svg --word`, [hostile]);
  const svg = box.read("trend.svg");
  for (
    const label of ["Records per million", "Month (UTC)", "2024-03", "black death", "&lt;script&gt;&amp;&quot;{a|b}"]
  ) assert.ok(svg.includes(`>${label}</text>`), label);
  assert.doesNotMatch(svg, /<script/);
  assert.equal(svg.match(/<path d="M[^"ML]+L[^"ML]+M[^"ML]+" fill="none"/g).length, 4);
  await box.ok("count dumps --by subreddit --chart trend.svg");
  assert.match(box.read("trend.svg"), />testsub<\/text>/);
  assert.match(
    (await box.exits(2, "count dumps --by month --chart", box.write("mine.svg", "<svg/>"))).stderr,
    /is there already/,
  );
  assert.match((await box.exits(2, "count dumps --by month --chart no/a.svg")).stderr, /no folder/);
});

test("a terminal gets bars or sparklines that fit it", async (box) => {
  for (const [type, records] of Object.entries(discussions(200))) {
    await box.ok("process", box.write(`${type}.jsonl`, jsonl(records)));
  }
  for (const width of [80, 200]) {
    const shown = async (flags) => lines(await box.ok("count --color never -q", flags, { wrap: onTerminal(width) }));
    const [bars, sparks] = [
      await shown("--by month --word java"),
      await shown("--by day,term --word java --word code"),
    ];
    assert.match(bars[1], /^2016-01 +\d+ +\d+ +\d+ +█+/);
    assert.match(sparks[0], /^term +records +peak_per_million +2016-01-01 to 2016-04-2\d/);
    assert.match(sparks[1], /^(java|code) .* [▁-█_ ]+$/);
    for (const line of [...bars, ...sparks]) assert.ok(line.length <= width, line);
  }
});

test("a slip in a question is named", async (box) => {
  await box.ok("process", box.write("RC_2006-01.jsonl", jsonl(comments("a b"))));
  const slips = {
    "2 count --by auther": /unknown field "auther"; the fields are id, author/,
    "2 count --by term": /need a rule on text/,
    "2 query --fields matched": /need a rule on text/,
    "2 count --by month --sort score": /cannot sort by "score"; the columns are month, records/,
    "2 count r/a r/b": /--subreddit a,b/,
    "2 query --per month": /--per needs --take/,
    "2 query --sort -score": /FIELD:desc/,
    "2 query --where score": /put it in quotes/,
    "2 query --where score>many": /score is a number/,
    "2 query --where is_self=true": /unknown field "is_self".*--with/,
    "2 query --search (a": /not closed/,
    "2 query --author @- --word @-": /only one list/,
    "3 query --contains plain,words": /"plain,words" is one term.*--contains 'plain' --contains 'words'/,
    "3 query 2006": /for the year, write 2006-01\.\.2006-12/,
  };
  await Promise.all(
    Object.entries(slips).map(async ([line, message]) =>
      assert.match((await box.exits(Number(line[0]), line.slice(2))).stderr, message, line)
    ),
  );
});
