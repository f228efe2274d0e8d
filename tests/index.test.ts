// The index makes a query read less, and never changes what it gives.

import assert from "node:assert/strict";
import { cpSync } from "node:fs";
import { corpus } from "../scripts/corpus.ts";
import { Random } from "./fuzz/random.ts";
import { ApiServer, comments as apiComments } from "./support/api-server.ts";
import { assertNowhereIn, comment, comments, idsOf, JANUARY } from "./support/cases.ts";
import { HubServer } from "./support/hub-server.ts";
import { oddText, termNear, wordMatcher } from "./support/odd-text.ts";
import { bySubreddit } from "./support/oracle.ts";
import { assertSoundHistory, bring, hubRows } from "./support/publishing.ts";
import { jsonl, REAL_DATA, roundsOr, test } from "./support/sandbox.ts";

const ROUNDS = roundsOr(20);
const UNIT = "data/work/months/comments/2025-01";
const manifestOf = (box, unit = UNIT) => JSON.parse(box.read(`${unit}/_manifest.json`));
const textOf = (row) => row.body ?? `${row.title} ${row.selftext ?? ""}`;

/** Generated records, with odd text in some, and subreddits in two cases or missing. */
function writeDumps(box, rows = 9000) {
  const random = new Random(1, 0);
  const roughen = (line) => {
    const record = JSON.parse(line);
    if (random.oneIn(40)) record["body" in record ? "body" : "title"] = oddText(random);
    if (random.oneIn(9)) record.subreddit = random.oneIn(20) ? null : record.subreddit.toUpperCase();
    if (random.oneIn(300)) Object.assign(record, { created_utc: null, score: null, author: null, link_id: null });
    return record;
  };
  box.write("in/RC_2025-01.jsonl", jsonl([...corpus("comments", "2025-01", rows).map(roughen), "not json"]));
  box.write("in/RS_2025-01.jsonl", jsonl([...corpus("submissions", "2025-01", rows / 4).map(roughen)]));
}

function randomFlags(random, box, rows) {
  const texts = rows.map(textOf);
  const odd = texts.filter((text) => /[^ -~]/.test(text) && text.length < 60);
  const term = () => termNear(random, random.oneIn(2) ? odd : texts);
  const word = () => random.pick(random.pick(texts).match(/[a-z]{3,}/g) ?? ["none"]);
  const listed = (flag, make) => {
    const items = random.list(1, random.oneIn(5) ? 2000 : 3, () => make(random.pick(rows))).filter(Boolean);
    return [flag, `@${box.write(`${flag}.txt`, [...items, "nosuch"].join("\n"))}`];
  };
  const time = () => random.pick(rows).created_utc ?? JANUARY;
  const rules = [
    () => listed("--subreddit", (row) => row.subreddit),
    () => listed("--author", (row) => row.author),
    () => listed("--id", (row) => row.id),
    () => listed("--link-id", (row) => row.link_id),
    () => listed("--word", word),
    () => listed("--contains", word),
    () => [`--word=${term()}${random.pick(["", "*"])}`, `--word=${term()}`],
    () => [`--contains=${term()}`],
    () => [
      "--regex",
      `${random.pick(["", "(?i)"])}(${word()}|${word().slice(1)})s?\\b${random.pick(["", `|${word()} `])}`,
    ],
    (start = time()) => ["--after", `${start}`, "--before", `${start + 1 + random.below(200_000)}`],
    () => ["--min-score", `${random.pick(rows).score ?? 0}`],
  ];
  const chosen = new Set(random.list(1, 2, () => random.pick(rules)));
  return [...[...chosen].flatMap((rule) => rule()), ...random.oneIn(5) ? ["--threads"] : []];
}

async function assertSameAnswers(box, inputs, seed, rounds) {
  await box.ok("process", inputs, "--data-dir plain --chunk-lines 60000");
  cpSync(box.path("plain"), box.path("data"), { recursive: true });
  await box.ok("index");
  const rows = (await box.ok("query --sample 0.3 --data-dir plain")).rows.slice(-20_000);
  let matched = 0;
  for (let round = 0; round < rounds; round++) {
    const flags = [...randomFlags(new Random(seed, round), box, rows), "--fields", "type,id,subreddit,score,text"];
    const [plain, indexed] = await Promise.all([box.run("query --data-dir plain", flags), box.run("query", flags)]);
    const grouped = ({ rows }) => Object.values(Object.groupBy(rows, ({ type }) => type));
    assert.ok(plain.code === 0 || plain.code === 3, plain.stderr);
    assert.deepEqual(
      [indexed.code, grouped(indexed)],
      [plain.code, grouped(plain).map(bySubreddit)],
      JSON.stringify(flags),
    );
    assert.doesNotMatch(indexed.stderr, /index/);
    matched += Number(plain.code === 0);
  }
  assert.ok(matched > rounds / 3);
}

test("random selections give the same records with the index, on odd text", async (box) => {
  writeDumps(box);
  await assertSameAnswers(box, ["in"], 1, ROUNDS);
});

test("random selections give the same records with the index, on real text", async (box) => {
  const dumps = ["comments", "submissions"].map((type) => `${REAL_DATA}/sample2016_${type}.zst`);
  // A round takes twice as long on these.
  await assertSameAnswers(box, dumps, 2, ROUNDS / 2);
  const total = (folder) =>
    box.files(folder).reduce((sum, name) => sum + Deno.statSync(box.path(folder, name)).size, 0);
  assert.ok(total("data/files") < 1.15 * total("plain/files"));
  const { rows } = await box.ok("query --contains ai --kind comments --fields id,body");
  const matches = wordMatcher("AI");
  const expected = rows.filter(({ body }) => matches(body)).map(({ id }) => id).sort().join(" ");
  assert.equal(await idsOf(box, "query --word AI --kind comments"), expected);
}, { ignore: !REAL_DATA });

test("--word finds whole words in the text that a reader sees", async (box) => {
  const bodies = {
    a: "AI is here",
    b: "she said",
    c: "このAIは",
    d: "AT&amp;T and snake\\_case",
    e: "the Black\n\n Death’s toll",
    f: "[deleted]",
    g: "I deleted the vaccines",
    h: "naïve éai 東京タワー",
  };
  box.write("a_comments.jsonl", jsonl(Object.entries(bodies).map(([id, body]) => comment(id, { body }))));
  await box.ok("process a_comments.jsonl --index --chunk-lines 1");
  const expected = {
    ai: "a c",
    "at&t": "d",
    amp: "",
    snake_case: "d",
    "black death's": "e",
    deleted: "g",
    vaccin: "",
    "vaccin*": "g",
    ve: "",
    "京タ": "h",
  };
  for (const [term, ids] of Object.entries(expected)) {
    const found = await Promise.all(
      ["query", "extract a_comments.jsonl"].map((command) => idsOf(box, command, ["--word", term])),
    );
    assert.deepEqual(found, [ids, ids], term);
  }
  assert.match((await box.exits(2, "query --word *")).stderr, /has no word in it/);
});

test("every kind of look-up leaves the other shards unopened", async (box) => {
  const names = ["aa", "bb", "cc", "dd"];
  const records = names.flatMap((name, place) =>
    Array.from({ length: 400 }, (_, row) =>
      comment(`${name}${row}`, {
        subreddit: name,
        author: `by_${name}`,
        link_id: `t3_on${name}`,
        body: `plain only${name}here Привет${name}`,
        created_utc: JANUARY + place * 1000,
      }))
  );
  await box.ok("process", box.write("RC_2025-01.jsonl", jsonl(records.reverse())), "--index --chunk-lines 400");
  for (const shard of [0, 1, 3]) Deno.removeSync(box.path(UNIT, `00${shard}.parquet`));
  const lookUps = [
    "r/cc",
    "--author by_cc",
    "--link-id oncc",
    "--word onlycchere",
    "--word ПРИВЕТCC",
    "--word onlycc*",
    "--contains lycch",
    "--regex (nlycc|nosuch)here",
    "--word onlycchere --threads",
    `--after ${JANUARY + 2000} --before ${JANUARY + 2001}`,
  ];
  for (const lookUp of lookUps) assert.equal((await box.ok("query", lookUp)).rows.length, 400, lookUp);
  await box.exits(1, "query --word plain");

  const { stderr } = await box.ok("query --subreddit aa,cc,typo --word onlycchere");
  assert.match(stderr, /--subreddit: no record that was searched had typo\n/);
});

test("index takes the units that are named, once, and stats shows them", async (box) => {
  writeDumps(box, 400);
  await box.ok("process in", box.write("Some_comments.jsonl", jsonl(comments("a b"))));
  const indexed = async () => (await box.ok("stats --by type")).rows.map((row) => row.indexed);
  assert.deepEqual(await indexed(), [undefined, undefined]);
  const { rows } = await box.ok("index 2025-01 --type comments");
  const { shards, index, skippedLines, format } = manifestOf(box);
  assert.deepEqual(rows, [{
    name: "2025-01",
    type: "comments",
    records: 400,
    bytes: shards[0].bytes,
    index_bytes: index.bytes,
  }]);
  assert.deepEqual([await indexed(), skippedLines, format], [[400, 0], 1, 2]);
  assert.match((await box.ok("index some_comments 2025-01")).stderr, /2025-01 comments: already indexed/);
  assert.deepEqual(await indexed(), [402, 100]);
  assert.match((await box.exits(3, "index 2019-01")).stderr, /2019-01: no unit/);

  await box.ok("process in/RC_2025-01.jsonl --with edited");
  assert.equal(manifestOf(box).format, 2);
  await box.ok("process in/RC_2025-01.jsonl --force");
  assert.deepEqual([manifestOf(box).format, box.files(UNIT).includes("_index.bin")], [1, false]);

  await box.ok("extract in --min-score 2 --out study");
  const before = await idsOf(box, "query study --word the");
  assert.equal((await box.ok("index study/comments/RC_2025-01")).rows.length, 1);
  assert.equal((await box.ok("index study")).rows.length, 2);
  assert.equal(await idsOf(box, "query study --word the"), before);
});

test("the same records give the same index, whatever the workers and the room on disk", async (box) => {
  const wide = (_, row) =>
    comment(`c${row}`, { subreddit: `s${row % 7 ? row % 50 : "large"}`, body: `w${row} `.repeat(400) });
  box.write("RC_2025-01.jsonl", jsonl(Array.from({ length: 15_000 }, wide)));
  await box.ok("process RC_2025-01.jsonl --index -j 3");
  await box.ok("process RC_2025-01.jsonl --data-dir tight");
  const withFree = (bytes) => {
    box.usePrelude(`process.getBuiltinModule("node:fs").statfsSync = () => ({ bavail: ${bytes}, bsize: 1 });`);
  };
  withFree(5e6);
  assert.match((await box.exits(1, "index --data-dir tight")).stderr, /too little disk/);
  withFree(20e6);
  assert.match((await box.ok("index --data-dir tight -j 1 -v")).stderr, /in [3-9] rounds/);
  const [roomy, tight] = [UNIT, UNIT.replace("data", "tight")].map((unit) => manifestOf(box, unit));
  assert.deepEqual([tight.shards, tight.index], [roomy.shards, roomy.index]);
  assert.deepEqual(box.files(UNIT), ["000.parquet", "_index.bin", "_manifest.json", "_subreddits.json"]);
});

test("a damaged, missing or stale index is never trusted, and is found and built again", async (box) => {
  writeDumps(box, 3000);
  await box.ok("process in --index");
  const path = box.path(UNIT, "_index.bin");
  const sound = Deno.readFileSync(path);
  const query = "query --kind comments --contains good --regex time";
  const expected = (await box.ok(query)).stdout;
  const flipped = (at) => sound.with(at, sound.at(at) ^ 1);
  const damages = {
    missing: undefined,
    empty: new Uint8Array(),
    cut: sound.subarray(0, -100),
    "in a directory": flipped(20),
    "in the vocabulary": flipped(3000),
    "in the offsets": flipped(-13),
    stale: Deno.readFileSync(box.path(UNIT.replace("comments", "submissions"), "_index.bin")),
  };
  for (const [damage, bytes] of Object.entries(damages)) {
    if (bytes) Deno.writeFileSync(path, bytes);
    else Deno.removeSync(path);
    const { stdout, stderr } = await box.ok(query);
    assert.equal(stdout, expected, damage);
    assert.match(stderr, /^.*its index is not used.*check --repair.*\n$/, damage);
    assert.match((await box.exits(1, "check")).rows[0].problem, /its index cannot be used/, damage);
    await box.ok("check --repair");
    assert.deepEqual(Deno.readFileSync(path), sound, damage);
  }
});

test("forget makes the index again, and leaves nothing of the record in it", async (box) => {
  const hers = comment("h", { author: "Zed_Alice", body: "privatewords" });
  const others = [comment("a"), comment("p", { subreddit: "u_Zed_Alice" }), comment("z", { subreddit: "u_a" })];
  await box.ok("process", box.write("RC_2025-01.jsonl", jsonl([hers, ...others])), "--index");
  await box.ok("forget --author zed_alice");
  await assertNowhereIn(box, "data", /zed_alice|privatewords/i);
  const cleared = manifestOf(box);
  await box.ok("process RC_2025-01.jsonl --index --force");
  assert.deepEqual([cleared.shards, cleared.index], [manifestOf(box).shards, manifestOf(box).index]);
  assert.deepEqual((await box.ok("query --word plain")).rows.map(({ id }) => id), ["a", "p", "z"]);
});

test("an update of an indexed subreddit keeps the index for the shards that stay", async (box) => {
  using api = await ApiServer.start(box);
  const fetch = "sub test --kind comments -j 50 --chunk-lines 10 --before 2030";
  const unit = "data/subreddits/comments/test";
  const all = apiComments(48, 1_577_836_800, 2 * 86_400, { body: "old words" });
  api.records.comments = all.slice(0, 41);
  all[39].body = "privatewords";
  await box.ok(fetch);
  await box.ok("index r/test");
  const { index } = manifestOf(box, unit);
  for (const row of [39, 45]) all[row].body = "new words";
  api.records.comments = all;
  await box.ok(fetch);
  assert.deepEqual(manifestOf(box, unit).index, { ...index, shards: 3 });
  assert.deepEqual((await box.ok("stats --by type")).rows.map((row) => [row.records, row.indexed]), [[48, 30]]);
  assert.deepEqual([(await box.ok("query --word new")).rows.length, (await box.ok("query --word old")).rows.length], [
    2,
    46,
  ]);
  await box.ok("check --deep");

  // Nothing in the shards is forgotten, but the index may know what they have lost.
  await box.ok("forget --author nobody_at_all");
  assert.equal(manifestOf(box, unit).index.shards, 5);
  await assertNowhereIn(box, "data", /privatewords/);
});

test("publish --index uploads the ordered shards", async (box) => {
  await using hub = await HubServer.start(box);
  const rows = bring(box, "comments", "2031-01", 600);
  await box.ok("publish 2031-01 --type comments --commit --force --index --chunk-lines 100 --commit-every 2");
  assert.deepEqual(await hubRows(hub, "comments", "2031-01"), bySubreddit(rows));
  assertSoundHistory(hub);
  assert.deepEqual(box.files("data/work"), []);
});
