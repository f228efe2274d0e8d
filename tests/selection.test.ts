import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { corpus, seededRandom } from "../scripts/corpus.ts";
import { duckdb } from "./support/readers.ts";
import { jsonl, roundsOr, test, zstd } from "./support/sandbox.ts";

const ROUNDS = roundsOr(20);
const ODD_TEXTS = ["ÉCOLE Straße", "İstanbul ǅ", "ПРИВЕТ мир", "R&amp;D &lt;3", "R&D <3", "𐐀𐐁 K", "[removed]", null];
const TERMS = [
  "école",
  "STRAßE",
  "istanbul",
  "ǆ",
  "привет",
  "R&D",
  "<3",
  "𐐨𐐩 k",
  "東京",
  "😀",
  "PEOPLE",
  "good time",
  "ing s",
  "zzzz",
];
const PATTERNS = [
  "^the ",
  "(?i)привет|ÉCOLE",
  "\\bt[a-z]{6}\\b",
  "R&D",
  "time$",
  "[😀é]{1}\\w",
  "peoz?ple|(good|all) timex*",
  "goo{0,3}d|(?:th)+ey",
];

function records(type) {
  const field = type === "comments" ? "body" : "title";
  return [...corpus(type, "2025-01", 4000)].map((line, index) => {
    const record = JSON.parse(line);
    if (index % 9 === 0) record[field] = ODD_TEXTS[index / 9 % ODD_TEXTS.length];
    if (index % 13 === 0) record[["score", "author", "subreddit", "created_utc"][index % 4]] = null;
    return record;
  });
}

/** Some flags, and for each type the same condition in SQL. */
function randomSelection(random, all) {
  const pick = (items) => items[Math.floor(random() * items.length)];
  const some = (field, count) => Array.from({ length: count }, () => pick(all)[field]).filter(Boolean);
  const list = (items) => `(${items.map((item) => `'${item}'`)})`;
  const texts = (type) => type === "comments" ? ["body"] : ["title", "selftext"];
  const unescaped = (text) => `replace(replace(replace(${text}, '&lt;', '<'), '&gt;', '>'), '&amp;', '&')`;
  const inText = (items, test) => (type) =>
    texts(type).flatMap((text) => items.flatMap((item) => [test(text, item), test(unescaped(text), item)])).join(
      " OR ",
    );
  const named = (flag, field, count) => {
    const names = some(field, count);
    return [[flag, names.join().toUpperCase()], () => `lower(${field}) IN ${list(names).toLowerCase()}`];
  };
  const rules = [
    () => named("--subreddit", "subreddit", 30),
    () => named("--author", "author", 200),
    () => named("--id", "id", 900),
    (
      names = some("author", 300),
    ) => [["--exclude-author", names.join()], () => `coalesce(author NOT IN ${list(names)}, true)`],
    (
      ids = some("link_id", 900),
    ) => [["--link-id", ids.join()], (type) => `${type === "comments" ? "link_id" : "'t3_' || id"} IN ${list(ids)}`],
    (score = pick([-5, 0, 2, 40])) => [["--min-score", `${score}`], () => `score >= ${score}`],
    ([time] = some("created_utc", 9)) => [["--after", `${time}`], () => `created_utc >= ${time}`],
    (
      [time] = some("created_utc", 9),
    ) => [["--before", new Date(time * 1000).toISOString()], () => `created_utc < ${time}`],
    () => [
      ["--drop-deleted"],
      (type) =>
        ["author", ...texts(type)].map((name) => `coalesce(${name} NOT IN ('[deleted]', '[removed]'), true)`).join(
          " AND ",
        ),
    ],
    ...Array(3).fill((
      terms = [pick(TERMS), pick(TERMS)],
    ) => [
      terms.flatMap((term) => ["--contains", term]),
      inText(terms, (text, term) => `contains(lower(${text}), lower('${term}'))`),
    ]),
    (
      pattern = pick(PATTERNS),
    ) => [["--regex", pattern], inText([pattern], (text) => `regexp_matches(${text}, '${pattern}')`)],
  ];
  const chosen = [...new Set([pick(rules), pick(rules), pick(rules)].slice(Math.floor(random() * 3)))].map((rule) =>
    rule()
  );
  return {
    flags: chosen.flatMap(([flags]) => flags),
    where: (type) => chosen.map(([, sql]) => `(${sql(type)})`).join(" AND "),
  };
}

test("query and extract give DuckDB's rows for seeded random selections", async (box) => {
  const held = { comments: records("comments"), submissions: records("submissions") };
  box.write("in/RC_2025-01.zst", zstd(jsonl(held.comments)));
  box.write("in/RS_2025-01.zst", zstd(jsonl(held.submissions)));
  await box.ok("process in --chunk-lines 1500");
  const random = seededRandom(5);
  let matched = 0;
  for (let round = 0; round < ROUNDS; round++) {
    const { flags, where } = randomSelection(random, [...held.comments, ...held.submissions]);
    const sql = (type) =>
      `SELECT '${type}' AS type, id FROM '${box.path("data/work/months", type, "2025-01/*.parquet")}' WHERE ${
        where(type)
      }`;
    const expected = [
      ...await duckdb(sql("comments") + " ORDER BY id"),
      ...await duckdb(sql("submissions") + " ORDER BY id"),
    ];
    const results = await Promise.all(
      ["query", "extract in"].map((command) => box.exits(expected.length ? 0 : 3, command, "--fields type,id", flags)),
    );
    for (const { rows } of results) assert.deepEqual(rows, expected, flags.join(" ").slice(0, 300));
    matched += Number(expected.length > 0);
  }
  assert.ok(matched > ROUNDS * 2 / 3);
});

test("list files work as people save them, or say what is wrong", async (box) => {
  await box.ok(
    "process",
    box.write(
      "RC_x.jsonl",
      jsonl(["Aa", "u_Bb", "cc"].map((subreddit, id) => ({ id, subreddit, body: `${subreddit}, "café"` }))),
    ),
  );
  const found = async (flag, content) =>
    (await box.ok(`query ${flag} @${box.write(`${crypto.randomUUID()}.txt`, content)}`)).rows.map(({ id }) => id)
      .join();
  const forms = [
    "aa\nu_bb",
    "\ufeffr/AA\r\n\r\n /r/U_bb/ \r\n",
    "aa\ru_bb\r",
    '# mine\n"aa",,\n"u_bb";\n',
    "aa, u_bb",
    "https://old.reddit.com/r/Aa/top/?t=all\nu_bb\u00a0",
    Buffer.from("\ufeffaa\r\nu_bb", "utf16le"),
  ];
  assert.deepEqual(await Promise.all(forms.map((form) => found("--subreddit", form))), forms.map(() => "0,1"));
  assert.equal(await found("--contains", '\ufeff"AA, ""CAFÉ"""\r\n\r\ncc, "cafe\u0301 \r\n'), "0,2");
  const refused = { "aa,12\nbb,7": /line 1 has 2 columns/, "aa\nnot a name": /line 2: "not a name"/, "\n": /empty/ };
  for (const [content, message] of Object.entries(refused)) {
    assert.match((await box.exits(2, `query --subreddit @${box.write("bad.txt", content)}`)).stderr, message);
  }
  assert.match(
    (await box.exits(2, `query --contains @${box.write("ansi.txt", Buffer.from("caf\xe9", "latin1"))}`)).stderr,
    /not UTF-8/,
  );
  for (
    const line of [
      "--regex (",
      "--after 2024-02-30",
      "--after 1700000000000",
      "--sample 5",
      "--seed 1",
      "--fields nope",
      "2024-03..2024-01",
    ]
  ) await box.exits(2, `query ${line}`);
});

test("a sample is seeded, stable by id and nested, and takes whole threads", async (box) => {
  box.write("in/RC_2025-01.zst", zstd(jsonl([...corpus("comments", "2025-01", 8000)])));
  await box.ok("process in --chunk-lines 999");
  const ids = async (line) => (await box.ok(line, "--fields id,link_id")).rows.map(({ id }) => id);
  const [tenth, extracted, fifth, other] = await Promise.all(
    ["query --sample 0.1", "extract in --sample 0.1", "query --sample 0.2", "query --sample 0.1 --seed 1"].map(ids),
  );
  assert.deepEqual(extracted, tenth);
  assert.ok(Math.abs(tenth.length - 800) < 90 && tenth.every((id) => fifth.includes(id)));
  assert.ok(Math.abs(other.filter((id) => tenth.includes(id)).length - 80) < 35);

  const { rows: all } = await box.ok("query --fields id,link_id");
  const { rows: sampled } = await box.ok("query --sample 0.1 --threads --fields id,link_id");
  const threads = new Set(sampled.map(({ link_id }) => link_id));
  assert.deepEqual(sampled, all.filter(({ link_id }) => threads.has(link_id)));
  assert.ok(Math.abs(threads.size / new Set(all.map(({ link_id }) => link_id)).size - 0.1) < 0.04);
});

test("pseudonyms replace a name wherever it is spelled, and depend on the key", async (box) => {
  const post = {
    id: "p",
    author: "Some_Body",
    subreddit: "u_Some_Body",
    title: "by u/some_body",
    author_flair_text: "I am Some_Body!",
    selftext: "/u/Some\\_Body https://reddit.com/user/SOME_BODY/ you/some_thing u/other",
    url: "https://www.reddit.com/r/u_Some_Body/comments/p/",
    author_fullname: "t2_secret",
    domain: "self.u_Some_Body",
    mod_reports: [["spam", "Some_Body"]],
    crosspost_parent_list: [{
      author: "Some_Body",
      selftext: "x\nu/Some_Body",
      subreddit_name_prefixed: "u/Some_Body",
    }],
  };
  box.write("RS_x.jsonl", jsonl([post, { id: "q", author: "[deleted]", title: "t" }, '{"author":"Some_Body"']));
  const extract = (key, more = "") =>
    box.run(
      `extract RS_x.jsonl --with permalink,author_fullname,domain,mod_reports,crosspost_parent_list${more} --pseudonymize ${
        box.write("key", key)
      }`,
    );
  const { stdout, rows: [row, deleted] } = await extract("0123456789abcdef");
  assert.doesNotMatch(stdout, /some\\*_body|t2_secret|u\/other/i);
  assert.match(row.author, /^anon_[0-9a-f]{16}$/);
  assert.equal(stdout.split(row.author).length - 1, 13);
  assert.deepEqual([row.title, row.title_length, deleted.author], [`by u/${row.author}`, 26, "[deleted]"]);
  assert.match(row.selftext, /you\/some_thing/);
  assert.equal((await extract("0123456789abcdef\r\n")).rows[0].author, row.author);
  assert.notEqual((await extract("0123456789abcdeg")).rows[0].author, row.author);
  assert.deepEqual([(await extract("short")).code, (await extract("0123456789abcdef", ",raw")).code], [2, 2]);

  assert.equal((await extract("0123456789abcdef", " --author some_body --out out")).code, 0);
  for (const name of box.files("out").filter((name) => !name.endsWith(".parquet"))) {
    assert.doesNotMatch(box.read(`out/${name}`), /some_body|0123456789abcdef/i);
  }
});
