// What is forgotten or pseudonymized is gone from every byte that arctic writes.

import assert from "node:assert/strict";
import { createHmac, hash } from "node:crypto";
import { ApiServer, comments as apiComments, FAULTS } from "./support/api-server.ts";
import { assertNowhereIn, comment, comments, idsOf, JANUARY, useCases } from "./support/cases.ts";
import { HubServer } from "./support/hub-server.ts";
import { assertSoundHistory, bring, hubRows } from "./support/publishing.ts";
import { execute, jsonl, test, until } from "./support/sandbox.ts";

const NAME = /zed\W*_?alice/i;
const NAME_OR_TEXT = /zed\W*_?alice|private.words/i;
const FAST = "--kind comments -j 50";
const MENTIONS = [
  "/u/Zed\\_Alice and U/ZED_ALICE, or _u/Zed_Alice_",
  "plain Zed_Alice, and *zed\\_alice*",
  "https://old.reddit.com/user/Zed_Alice/comments/p1/private_words/",
  "https://reddit.com/message/compose/?subject=hi&amp;to=Zed_Alice",
  "https://www.reddit.com/search?q=author%3AZed_Alice u/Zed_Alice",
  "https://out.example/?url=https%3A%2F%2Freddit.com%2Fr%2Fpics%2Fcomments%2Fq%2Fby_uzed_alice%2F",
].map((body, index) => comment(`m${index}`, { body: index === 1 ? `u/Zed_Alice: ${body}` : body }));

test("pseudonyms leave no name in links, folders or manifests", async (box) => {
  useCases(box, "names_submissions.jsonl");
  box.write("key", "0123456789abcdef");
  const inputs = [
    box.write("Zed_Alice/Zed_Alice_submissions.jsonl", box.read("names_submissions.jsonl")),
    box.write("Zed_Alice/comments.jsonl", jsonl([...MENTIONS, '{"author":"Zed_Alice"'])),
  ];
  const flags = "--pseudonymize key --with permalink,crosspost_parent_list";
  const printed = await box.ok("extract", inputs, flags);
  assert.equal(printed.rows.length, 9);
  assert.doesNotMatch(printed.stdout, NAME);

  const selection = "--contains u/Zed_Alice --regex Zed_Alice --exclude-author Zed_Alice --threads";
  for (const [folder, format] of [["shards", "-q"], ["text", "-o csv"]]) {
    await box.ok("extract", inputs, selection, format, "--out", folder);
    for (const _ of [1, 2]) {
      const { rows, stdout } = await box.ok("extract", inputs, flags, selection, format, "--force --out", folder);
      assert.doesNotMatch(stdout, NAME);
      assert.equal(rows.length, 2);
    }
    await assertNowhereIn(box, folder, NAME);
  }
  assert.equal(await idsOf(box, "query shards"), "m0 m1 m2 m3 m4 m5 p2");
});

test("each of thousands of records gets its own author's pseudonym, also after a long run of none", async (box) => {
  const key = "0123456789abcdef";
  box.write("key", key);
  const authors = Array.from({ length: 5000 }, (_, row) => row >= 1000 && row < 3500 ? "[deleted]" : `user${row}`);
  box.write("a_comments.jsonl", jsonl(authors.map((author, row) => comment(`c${row}`, { author }))));
  const pseudonymOf = (name) =>
    `anon_${createHmac("sha256", hash("sha256", key, "buffer")).update(name).digest("hex").slice(0, 16)}`;
  const { rows } = await box.ok("extract a_comments.jsonl --pseudonymize key --fields author");
  assert.deepEqual(
    rows.map(({ author }) => author),
    authors.map((name) => name === "[deleted]" ? name : pseudonymOf(name)),
  );

  const long = "x".repeat(65);
  const odd = [null, "Zed_Alice", "zed_alice", "Zed\\_Alice", null, "Zoë", long, "[removed]", "a-B", "Zed_Alice"];
  box.write("b_comments.jsonl", jsonl(odd.map((author, row) => comment(`c${row}`, { author }))));
  const [zed, zoe, ofLong, ab] = ["zed_alice", "zoë", long, "a-b"].map(pseudonymOf);
  assert.deepEqual(
    (await box.ok("extract b_comments.jsonl --pseudonymize key --fields author")).rows.map(({ author }) => author),
    [null, zed, zed, zed, null, zoe, ofLong, "[removed]", ab, zed],
  );

  // Past 55 bytes, a name takes a second block of the hash. A short name follows a longer one.
  const ofEveryLength = Array.from({ length: 130 }, (_, row) => "q".repeat(130 - row));
  box.write("c_comments.jsonl", jsonl(ofEveryLength.map((author, row) => comment(`c${row}`, { author }))));
  assert.deepEqual(
    (await box.ok("extract c_comments.jsonl --pseudonymize key --fields author")).rows.map(({ author }) => author),
    ofEveryLength.map(pseudonymOf),
  );
});

test("the sample and the pseudonyms are those of 0.1.0", async (box) => {
  box.write("key", "0123456789abcdef\n");
  const ids = Array.from({ length: 40 }, (_, index) => (46_000 + index * 7919 ** (index % 4)).toString(36));
  box.write("a_comments.jsonl", jsonl(ids.map((id) => comment(id, { author: "Some_Body" }))));
  assert.equal(
    await idsOf(box, "extract a_comments.jsonl --sample 0.2"),
    "15lr 18cykb7tl 1u1n 5woz 65sstg54t 79kr j0etaihp qyrpqi zis",
  );
  assert.equal(
    await idsOf(box, "extract a_comments.jsonl --sample 0.2 --seed 7"),
    "22p71u 2n222cmhd 36xf 3vdb 5893 65sstg54t ade1a2 j0etaihp zhs zhw zi4 zis",
  );
  assert.equal((await box.ok("extract a_comments.jsonl --pseudonymize key")).rows[0].author, "anon_45ea62b1bca42384");
});

test("forget reaches nested copies, mentions, file names and the index", async (box) => {
  useCases(box, "names_submissions.jsonl");
  const hers = [
    comment("h", { author: "Zed_Alice", body: "private words" }),
    comment("o", { subreddit: "u_Zed_Alice" }),
  ];
  const inputs = [
    "names_submissions.jsonl",
    box.write("mentions_comments.jsonl", jsonl([...MENTIONS, '{"subreddit":"u_Zed_Alice","body":"private words"'])),
    box.write("Zed_Alice_comments.jsonl", jsonl(hers)),
  ];
  const flags = "--with raw,crosspost_parent_list,permalink";
  await box.ok("process", inputs, flags);
  await box.ok("process", inputs, flags, "--out before");
  await box.ok("extract", inputs, flags, "--exclude-author Zed_Alice --out study");
  await box.ok("stats --by subreddit");
  await box.ok("forget --author zed_alice");
  await assertNowhereIn(box, "data", NAME_OR_TEXT);
  const kept = "m0 m1 m2 m3 m4 m5 o p2 p3";
  assert.equal(await idsOf(box, "query"), kept);
  const { rows: [thanks, crosspost] } = await box.ok("query --id p2,p3");
  assert.deepEqual([thanks.title, thanks.title_length], ["Thanks u/[deleted] for this", 27]);
  assert.deepEqual([crosspost.crosspost_parent_list, JSON.parse(crosspost.raw).id], ["[]", "p3"]);

  for (const command of [["query before"], ["extract", inputs, flags]]) {
    assert.doesNotMatch((await box.ok(...command)).stdout, NAME_OR_TEXT);
    const conditions = ["body~Zed", "text~Zed", "subreddit=u_Zed_Alice", "raw~Zed"].map((each) => `--where ${each}`);
    for (const rule of ["--word zed_alice", "--regex Zed", "--subreddit u_zed_alice", ...conditions]) {
      await box.exits(3, ...command, rule);
    }
    for (const rule of ["--contains zed_alice --contains thanks", "--where raw~(?i)thanks --where score>=-9"]) {
      assert.equal(await idsOf(box, ...command, rule), await idsOf(box, "query", rule));
    }
  }
  await box.ok("process", inputs, flags);
  await box.ok("process", inputs, flags, "--out before");
  await box.ok("extract", inputs, flags, "--exclude-author Zed_Alice --out study");
  for (const folder of ["data", "before", "study"]) await assertNowhereIn(box, folder, NAME_OR_TEXT);
  for (const command of ["query", "query before", "query study"]) assert.equal(await idsOf(box, command), kept);
  await box.ok("check --deep");
});

test("forgetting a post takes it out of crossposts, and an ordinary word stays in prose", async (box) => {
  useCases(box, "names_submissions.jsonl");
  box.write(
    "a_comments.jsonl",
    jsonl([comment("a", { body: "plain words of u/plain" }), comment("b", { author: "plain" })]),
  );
  await box.ok("process names_submissions.jsonl a_comments.jsonl --with raw");
  await box.ok("forget --id t3_p1 --author plain");
  await assertNowhereIn(box, "data", /private words/);
  assert.deepEqual((await box.ok("query --kind comments")).rows.map(({ body }) => body), [
    "plain words of u/[deleted]",
  ]);
});

test("forget reaches what came from the API, and no later fetch brings it back", async (box) => {
  using api = Object.assign(await ApiServer.start(box), { autoLimit: () => 100 });
  const hers = { author: "Zed_Alice", body: "private words" };
  api.records.comments = [
    ...apiComments(2, JANUARY, 60, hers),
    ...apiComments(300, JANUARY + 1),
    ...apiComments(1, JANUARY + 2, 1, {
      subreddit: "u_Zed_Alice",
      link_author: "Zed_Alice",
      link_title: "private words",
    }),
  ];
  const fetches = ["user Zed_Alice", "sub test", "sub u_Zed_Alice", "user someone"];
  for (const fetch of fetches) await box.ok(fetch, "--no-import", FAST);
  for (const fetch of ["user Zed_Alice", "sub u_Zed_Alice"]) await box.ok(fetch, FAST);
  // A killed fetch leaves its journal.
  Object.assign(api, { requests: [], fault: (number) => number === 3 ? FAULTS.silence() : undefined });
  const killed = box.run("sub test", FAST);
  await until(() => api.requests.length === 3);
  killed.kill();
  await killed;

  await box.ok("forget --author zed_alice");
  await assertNowhereIn(box, "data", NAME_OR_TEXT);
  for (const flags of ["-q", "--no-import", "--no-import --force"]) {
    assert.equal((await box.ok("sub test", flags, FAST)).rows[0].records, 300);
    assert.match((await box.exits(3, "user Zed_Alice", flags, FAST)).stderr, /removal list/);
  }
  await assertNowhereIn(box, "data", NAME_OR_TEXT);
  assert.equal((await box.ok("query")).rows.length, 301);
});

test("forget during a first import holds for it, and for the files after it", async (box) => {
  const records = (id) => jsonl([comment(id), comment(`${id}z`, { author: "Zed_Alice", body: "private words" })]);
  await execute(["mkfifo", box.path("Zed_Alice_comments.jsonl")]);
  const running = box.ok("process -j 1 Zed_Alice_comments.jsonl", box.write("b_comments.jsonl", records("b")));
  {
    using pipe = await Deno.open(box.path("Zed_Alice_comments.jsonl"), { write: true });
    assert.match((await box.ok("forget --author zed_alice")).stderr, /another arctic is writing/);
    await pipe.write(new TextEncoder().encode(records("a")));
  }
  await running;
  await assertNowhereIn(box, "data", NAME_OR_TEXT);
  assert.equal(await idsOf(box, "query"), "a b");
});

test("forget during a publish holds for the month that is going up", async (box) => {
  await using hub = await HubServer.start(box);
  const rows = bring(box, "comments", "2031-01", 600);
  const running = box.ok("publish 2031-01 --type comments --commit --force --chunk-lines 10 --commit-every 1 -j 1");
  await until(() => hub.repo("tester/arctic")?.commits.length > 2);
  await box.ok(`forget --id t1_${rows.at(-1).id}`);
  assert.match((await running).stderr, /starts again/);
  assert.deepEqual(await hubRows(hub, "comments", "2031-01"), rows.slice(0, -1));
  assertSoundHistory(hub);
});

test("forget leaves nothing behind a unit that is a link to another disk", async (box) => {
  await box.ok(
    "process",
    box.write("a_comments.jsonl", jsonl([...comments("a"), comment("z", { author: "Zed_Alice" })])),
  );
  const unit = box.path("data/files/comments/a_comments");
  Deno.renameSync(unit, box.path("disk"));
  Deno.symlinkSync(box.path("disk"), unit);
  await box.ok("forget --author zed_alice");
  assert.deepEqual([box.files("disk"), await idsOf(box, "query")], [[], "a"]);
});

test("forget takes the copy that no longer names its author", async (box) => {
  box.write("RC_2024-01.jsonl", jsonl([comment("c1", { author: "Zed_Alice", body: "secret" }), comment("c2")]));
  box.write("a_comments.jsonl", jsonl(comments("c1 c3", { author: "[deleted]" })).replace("plain words", "secret"));
  await box.ok("process RC_2024-01.jsonl a_comments.jsonl");
  await box.ok("forget --author zed_alice");
  await box.ok("process a_comments.jsonl --force");
  assert.equal(await idsOf(box, "query"), "c2 c3");
  await assertNowhereIn(box, "data", /secret|zed_alice/i);
});

test("a name goes from the rarer places too", async (box) => {
  const extras = {
    awarders: ["Zed_Alice"],
    sr_detail: { display_name: "u_Zed_Alice", title: "Zed_Alice" },
    rtjson: { document: [{ e: "u/", t: "Zed_Alice" }] },
    as_text: JSON.stringify([{ author: "Zed_Alice", title: "secret" }]),
    as_python: "[{'author': 'Zed_Alice', 'title': 'secret'}]",
    collections: [{ author_id: "t2_secret", author_name: "Zed_Alice" }],
  };
  box.write("a_comments.jsonl", jsonl([comment("c1", { body: "see reddit.com/user/Zed%5FAlice", ...extras })]));
  const key = box.write("key", "0123456789abcdef".repeat(4));
  const { stdout } = await box.ok(`extract a_comments.jsonl --with ${Object.keys(extras)} --pseudonymize ${key}`);
  assert.doesNotMatch(stdout, /alice/i);
  assert.equal(new Set(stdout.match(/anon_\w+/g)).size, 3);
  await box.ok("process a_comments.jsonl --with raw");
  await box.ok("forget --author zed_alice");
  await assertNowhereIn(box, "data", /secret|zed.{1,3}alice/i);
});
