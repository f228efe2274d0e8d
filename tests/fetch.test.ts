import assert from "node:assert/strict";
import { ApiServer, comments, FAULTS } from "./support/api-server.ts";
import { readFolder } from "./support/readers.ts";
import { jsonl, parseJsonl, test, until, zstd } from "./support/sandbox.ts";
import { NEEDS_ARIA2, seed } from "./support/swarm.ts";

const DAY = 86_400;
const Y2020 = 1_577_836_800;
const NOW = Math.floor(Date.now() / 1000);
const FAST = "--kind comments -j 50";
const ids = (records) => records.map(({ id }) => id);
const held = (box) => readFolder(box.path("data/subreddits/comments/test"));

test("a small account takes six polite requests, and query prints it", async (box) => {
  using api = await ApiServer.start(box);
  api.records.comments = comments(60, Y2020, 30 * DAY);
  api.records.posts = [{
    id: "p",
    author: "Someone",
    subreddit: "u_Someone",
    title: "Hi",
    over_18: false,
    created_utc: Y2020,
  }];
  const { rows } = await box.ok("user https://www.reddit.com/user/SOMEONE/comments/");
  assert.deepEqual(rows.map(({ name, type, records }) => [name, type, records]), [["someone", "comments", 60], [
    "someone",
    "submissions",
    1,
  ]]);
  assert.equal(api.requests.length, 6);
  assert.ok(api.requests.at(-1).time - api.requests[0].time > 2000);
  assert.match(api.requests[0].agent, /^arctic\/\d/);

  assert.deepEqual(ids((await box.ok("query u/someone")).rows), [...ids(api.records.comments), "p"]);
  assert.deepEqual(ids((await box.ok("query r/u_someone")).rows), ["p"]);
  const { rows: [info] } = await box.ok("user info Someone");
  assert.deepEqual(info, {
    name: "someone",
    type: "comments",
    shards: 1,
    records: 60,
    bytes: rows[0].bytes,
    first: "2020-01-01T00:00:00Z",
    last: "2024-11-05T00:00:00Z",
  });
  await box.exits(3, "user info nobody");
  await box.exits(3, "user nobody -j 50");
});

test("passing faults are retried with smaller pages, and a rate limit is waited out", async (box) => {
  using api = await ApiServer.start(box);
  api.records.comments = comments(900, Y2020, 0.3);
  const faults = [
    FAULTS.timeout,
    FAULTS.errorAt200,
    undefined,
    FAULTS.gateway,
    FAULTS.cut,
    undefined,
    FAULTS.silence,
    () => FAULTS.limited(1),
  ];
  api.fault = (number) => faults[number - 1]?.();
  assert.match((await box.ok("sub r/Test --timeout 500ms", FAST)).stderr, /no torrent in the catalog; using the API/);
  assert.deepEqual(ids(await held(box)), ids(api.records.comments));
  assert.deepEqual(api.requests.slice(0, 3).map(({ limit }) => limit), ["auto", "100", "50"]);
  assert.ok(api.requests[8].time - api.requests[7].time > 900);
});

const LASTING = [["a refusal", 5, FAULTS.forbidden], ["an hour's limit", 5, () => FAULTS.limited(3600)], [
  "endless limits",
  5,
  FAULTS.limited,
], ["endless timeouts", 1, FAULTS.timeout]];
for (const [name, code, fault] of LASTING) {
  test(`what came before ${name} is imported, and a re-run goes on`, async (box) => {
    using api = Object.assign(await ApiServer.start(box), { autoLimit: () => 100 });
    api.records.comments = comments(500, Y2020);
    api.fault = (number) => number > 2 ? fault() : undefined;
    await box.exits(code, "sub test", FAST);
    assert.ok(api.requests.length <= 10);
    assert.deepEqual(ids(await held(box)), ids(api.records.comments.slice(0, 198)));
    Object.assign(api, { fault: () => {}, requests: [] });
    await box.ok("sub test", FAST);
    assert.equal(Number(api.requests[0].after), Y2020 + 198 * 60 - 1);
    assert.deepEqual(ids(await held(box)), ids(api.records.comments));
  });
}

test("a killed fetch goes on where it was", async (box) => {
  using api = Object.assign(await ApiServer.start(box), { autoLimit: () => 100 });
  api.records.comments = comments(500, Y2020);
  api.fault = (number) => number === 4 ? FAULTS.silence() : undefined;
  const running = box.run("sub test", FAST);
  await until(() => api.requests.length === 4);
  running.kill();
  await running;
  Deno.writeTextFileSync(box.path("data/work/fetching/subreddits/test_comments.jsonl"), '{"id":"torn', {
    append: true,
  });
  await box.ok("sub test", FAST);
  assert.equal(api.requests[4].after, api.requests[3].after);
  assert.deepEqual(ids(await held(box)), ids(api.records.comments));
});

test("a re-run fetches only the gaps and the last week, the newer copy wins, and nothing shrinks", async (box) => {
  using api = await ApiServer.start(box);
  const [old, middle, recent] = [comments(5, Y2020 - 99 * DAY), comments(5, Y2020), comments(5, NOW - 2 * DAY)];
  middle.push(...comments(1, Y2020 + 60 * DAY));
  api.records.comments = [...old, ...middle, ...recent];
  await box.ok("sub test --after 2020 --before 2021", FAST);
  assert.deepEqual(ids(await held(box)), ids(middle));
  middle[0].score = 50;
  await box.ok("sub test", FAST);

  const late = { ...recent[0], id: "late", created_utc: NOW - 3 * DAY };
  recent[1].score = 99;
  Object.assign(api, { requests: [], records: { comments: [...old, ...middle, late, ...recent.slice(1)] } });
  await box.ok("sub test", FAST);
  assert.ok(api.requests.every(({ after }) => after > NOW - 10 * DAY));
  api.requests = [];
  await box.ok("sub test --after 2020-01 --before 2020-02", FAST);
  assert.equal(api.requests.length, 0);
  const rows = await held(box);
  assert.deepEqual(ids(rows), ids([...old, ...middle, late, ...recent]));
  assert.deepEqual(rows.filter(({ score }) => score !== 1).map(({ id, score }) => [id, score]), [[recent[1].id, 99]]);
});

test("a second that no page can hold is reported, and the rest is fetched", async (box) => {
  using api = Object.assign(await ApiServer.start(box), { autoLimit: () => 100 });
  api.records.comments = [...comments(150, Y2020, 0), ...comments(300, Y2020 + 5, 0), ...comments(3, Y2020 + 9)];
  const { stderr, rows } = await box.ok("sub test -q", FAST);
  assert.match(stderr, new RegExp(`second ${Y2020 + 5} .* may be missing`));
  assert.equal(stderr.match(/may be missing/g).length, 1);
  assert.equal(rows[0].records, 150 + 200 + 3);
});

test("a huge community is pointed to extract", async (box) => {
  using api = await ApiServer.start(box);
  api.records.comments = comments(300, Y2020, 1);
  assert.match((await box.ok("sub test", FAST)).stderr, /arctic extract .* --subreddit test/);
});

test("--no-import leaves whole records in a file, and many names come from a list", async (box) => {
  using api = await ApiServer.start(box);
  api.records.comments = [...comments(3, NOW - DAY), ...comments(2, Y2020, 1, { subreddit: "Other" })];
  box.write("names.txt", "\ufeffr/Test\r\n\r\n/r/other/\r\nTEST\r\nempty\r\n");
  for (const _ of [1, 2]) {
    const { rows } = await box.ok("sub @names.txt --no-import", FAST);
    const { path } = rows.find(({ name }) => name === "test");
    assert.equal(rows.length, 2);
    assert.deepEqual(parseJsonl(Deno.readTextFileSync(path)), api.records.comments.slice(0, 3));
  }
  await box.exits(3, "stats");
  await box.ok("sub test", FAST);
  assert.equal((await box.ok("sub test --no-import --before 2010", FAST)).rows[0].records, 3, "the file never shrinks");
  for (
    const line of [
      "sub ../x",
      "sub u/spez",
      "sub x --after soon",
      "sub x --after 2021 --before 2020",
      "user @missing.txt",
    ]
  ) await box.exits(2, line);
});

test("sub takes a torrent, honours the dates, and completes the time after it from the API", async (box) => {
  using api = await ApiServer.start(box);
  const [dumped, later] = [comments(100, Y2020, DAY), comments(5, Y2020 + 200 * DAY)];
  api.records.comments = [...dumped.map((record) => ({ ...record, score: 7 })), ...later];
  await using swarm = await seed(box, { "Test_comments.zst": zstd(jsonl(dumped)), "Other_comments.zst": "x" });
  await box.ok("catalog add", [swarm.torrent]);

  assert.equal((await box.ok("sub test --after 2020-01-11 --before 2020-01-21", FAST)).rows[0].source, "torrent+api");
  assert.deepEqual(ids(await held(box)), ids(dumped.slice(10, 20)));
  assert.equal(api.requests.length, 0);
  await box.ok("sub test", FAST);
  const rows = await held(box);
  assert.deepEqual(ids(rows), ids([...dumped, ...later]));
  assert.deepEqual(
    ids(rows.filter(({ score }) => score === 7)),
    ids(dumped.slice(-8)),
    "the API's copy of the last week wins",
  );
}, NEEDS_ARIA2);

test("sub falls back to the API when the swarm is dead, and says so", async (box) => {
  using api = await ApiServer.start(box);
  api.records.comments = comments(5, Y2020);
  await using swarm = await seed(box, { "Test_comments.zst": zstd(jsonl(api.records.comments)) }, { seeders: 0 });
  await box.ok("catalog add", [swarm.torrent]);
  const { stderr, rows } = await box.ok("sub test --stall-timeout 1s", FAST);
  assert.match(stderr, /the torrent failed .* using the API/);
  assert.deepEqual([rows[0].source, rows[0].records], ["api", 5]);
});
