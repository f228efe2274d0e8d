// `query`, `count` and `pull --source` on a dataset of the loopback Hub.

import assert from "node:assert/strict";
import { corpus } from "../scripts/corpus.ts";
import { HubServer, rateLimited } from "./support/hub-server.ts";
import { dumpPath, REPO } from "./support/publishing.ts";
import { execute, jsonl, PYTHON, test, zstd } from "./support/sandbox.ts";

const DATASET = `hf://datasets/${REPO}`;
const MONTHS = ["2031-01", "2031-02"];
const RARE_WORD = "zyzzyva";

function recordsOf(type, month, count) {
  const records = [...corpus(type, month, count)].map((line) => JSON.parse(line));
  if (type === "comments") records[count >> 1].body += ` ${RARE_WORD}`;
  return records;
}

/** The same months go into the store `local`, whose answers are the right ones. */
async function published(box, { flags = [], comments = 3000, months = MONTHS } = {}) {
  const hub = await HubServer.start(box);
  const dumps = months.flatMap((month) =>
    [["comments", comments], ["submissions", 300]].map(([type, count]) =>
      box.write(`lab/raw/reddit/${dumpPath(type, month)}`, zstd(jsonl(recordsOf(type, month, count))))
    )
  );
  await Promise.all([
    box.ok("publish", months, `--commit --force --data-dir lab --chunk-lines ${Math.ceil(comments * 0.4)}`, flags),
    box.ok("process", dumps, "--data-dir local"),
  ]);
  return hub;
}

const sortedLines = ({ stdout }) => stdout.split("\n").sort();

async function assertAsLocal(box, command, rules, dataset = DATASET) {
  const [remote, local] = await Promise.all([
    box.ok(command, dataset, rules),
    box.ok(command, rules, "--data-dir local"),
  ]);
  assert.deepEqual(sortedLines(remote), sortedLines(local), `${command} ${rules}`);
  return remote;
}

/** The share of the dataset's comments that a command fetches, and its requests. */
async function costOf(box, hub, ...command) {
  const before = hub.requests.length;
  await box.ok(...command);
  const requests = hub.requests.slice(before);
  const shards = [...hub.files(REPO)].filter(([path]) => path.startsWith("data/comments/"));
  const bytes = requests.reduce((sum, { sent }) => sum + sent, 0);
  return { requests: requests.length, share: bytes / shards.reduce((sum, [, { length }]) => sum + length, 0) };
}

for (const flags of [[], ["--index"]]) {
  test(`${flags.length ? "an indexed" : "a plain"} dataset answers as the store does`, async (box) => {
    await using hub = await published(box, { flags });
    const [first, ...rest] = recordsOf("comments", "2031-02", 3000);
    const questions = [
      ["query", "--kind all"],
      ["query", `--subreddit ${first.subreddit.toUpperCase()} --fields id,body`],
      ["query", `--author ${rest.at(-1).author} --after 2031-02-03`],
      ["query", `--word ${RARE_WORD}`],
      ["query", `--contains ${RARE_WORD} --threads`],
      ["query", `--id ${rest[700].id}`],
      ["query", "--regex ^The --min-score 3 --sort score,id -n 7"],
      ["query", `--word ${RARE_WORD} --with submission_title,parent_text`],
      ["count", "--by subreddit,month"],
      ["count", "--word the --word people --by term,month"],
    ];
    for (const question of questions) assert.ok((await assertAsLocal(box, ...question)).rows.length, question[1]);
    assert.equal((await box.ok("query", DATASET, "-n 3")).rows.length, 3);
    await assertAsLocal(box, "query", "--kind posts --after 2031-02", `${DATASET}@main/data/submissions/2031/02`);
    for (const [flags, read] of [["--out each", [3000, 3000]], ["--sort id --out whole", [6000]]]) {
      const { rows } = await box.ok("query", DATASET, `--kind comments --word ${RARE_WORD}`, flags);
      assert.deepEqual(rows.map((row) => row.read), read, flags);
    }
    assert.deepEqual(hub.violations, []);
    assert.deepEqual(box.files("data"), []);

    await box.ok("forget --author", [first.author], "--data-dir local");
    await box.ok("forget --author", [first.author]);
    assert.ok(!(await assertAsLocal(box, "query", "--kind all")).stdout.includes(`"${first.author}"`));
  });
}

test("only the columns and pages that can matter are fetched", async (box) => {
  await using hub = await published(box, { flags: ["--index"], comments: 60_000, months: ["2031-01"] });
  const { rows: subreddits } = await box.ok("count --by subreddit --kind comments --data-dir local");
  const scope = [DATASET, "--kind comments --after 2031-01 --before 2031-02"];
  const small = await costOf(box, hub, "query", ...scope, "--subreddit", subreddits.at(-1).subreddit);
  assert.ok(small.requests <= 10 && small.share < 0.25, JSON.stringify(small));
  assert.ok((await costOf(box, hub, "query", ...scope, "--word", RARE_WORD)).share < 0.4);
  assert.ok((await costOf(box, hub, "count", ...scope, "--by subreddit")).share < 0.1);
  assert.doesNotMatch(hub.text(REPO, "README.md").split("---")[1], /index\//);
});

test("expired addresses, rate limits, cut replies and a commit in mid-query change no row", async (box) => {
  await using hub = await published(box, { flags: ["--index"] });
  const first = hub.requests.length;
  const faults = {
    3: () => rateLimited(1),
    6: () => void hub.commitFiles(REPO, { "data/comments/2031/02/000.parquet": "rubbish", "stats.csv": "" }),
    12: () => "cut",
    16: () => void hub.storage.epoch++,
    19: () => "drop",
    22: () => ({ status: 503 }),
  };
  hub.fault = () => faults[hub.requests.length - first]?.();
  await assertAsLocal(box, "query", "--kind all");
  assert.ok(hub.requests.length - first > 22);
  assert.deepEqual(hub.violations, []);
});

test("months that a dataset lacks or has not finished are named", async (box) => {
  await using hub = await published(box, { months: ["2031-01", "2031-03"], comments: 300 });
  box.write(`lab/raw/reddit/${dumpPath("comments", "2031-04")}`, zstd(jsonl(recordsOf("comments", "2031-04", 300))));
  const commits = hub.repo(REPO).commits.length;
  hub.fault = ({ step }) => step === "commit" && hub.repo(REPO).commits.length > commits ? { status: 403 } : undefined;
  await box.run("publish 2031-04 --type comments --commit --force --data-dir lab --chunk-lines 100 --commit-every 1");
  const { stderr } = await assertAsLocal(box, "count", "--kind comments --by month --after 2030-12 --before 2031-06");
  assert.match(stderr, /lacks .*2030-12, 2031-02/);
  assert.match(stderr, /has not finished .*2031-04/);
  assert.match((await box.exits(3, "query", DATASET, "--after 2020 --before 2021")).stderr, /lacks/);
});

test("--out resumes, and pull --source fills the store", async (box) => {
  await using hub = await published(box);
  const { oid } = hub.repo(REPO).head.files.get("data/comments/2031/02/001.parquet").lfs;
  hub.fault = ({ url }) => url.includes(oid) ? { status: 404, body: { error: "gone" } } : undefined;
  const copy = `query ${DATASET} --kind comments --min-score 2 --out study`;
  assert.match((await box.exits(4, copy)).stderr, /2031-02 comments: .*404/);
  await box.exits(4, `pull 2031-01..2031-02 --source ${DATASET}`);
  assert.equal((await box.ok("query --kind comments")).rows.length, 3000);

  hub.fault = ({ url }) => url.includes("2031/01") ? { status: 404, body: { error: "done already" } } : undefined;
  await box.ok(copy);
  assert.deepEqual(
    sortedLines(await box.ok("query study")),
    sortedLines(await box.ok("query --kind comments --min-score 2 --data-dir local")),
  );
  await box.ok(`pull 2031-01..2031-02 --source ${DATASET}`);
  assert.equal((await box.ok("query --kind all")).stdout, (await box.ok("query --kind all --data-dir local")).stdout);
  const manifest = box.files("data").find((path) => path.endsWith("_manifest.json"));
  assert.equal(JSON.parse(box.read(`data/${manifest}`)).source.dataset, `${DATASET}@${hub.repo(REPO).head.sha}`);
  await box.ok("check");
});

test("a private dataset needs the token, and no other is touched unless it is named", async (box) => {
  await using hub = await published(box, { flags: ["--private"], comments: 100, months: ["2031-01"] });
  await assertAsLocal(box, "count", "--by type");
  const { code, stderr } = await box.run("query", DATASET, { env: { HF_TOKEN: "" } });
  assert.notEqual(code, 0);
  assert.match(stderr, /tester\/arctic.*token/s);
  assert.match((await box.exits(2, "query hf://tester/arctic")).stderr, /hf:\/\/datasets\/OWNER\/NAME/);
  const before = hub.requests.length;
  await box.ok("query --data-dir local");
  assert.equal(hub.requests.length, before);
  assert.deepEqual(hub.violations, []);
});

const AS_THE_GO_TOOL_WRITES = `
import json, sys, pyarrow as pa, pyarrow.parquet as pq
records = [json.loads(line) for line in open(sys.argv[1])]
texts = ["id", "author", "subreddit", "body", "link_id", "parent_id", "distinguished", "author_flair_text"]
columns = {name: [record.get(name) or "" for record in records] for name in texts}
columns["score"] = [record["score"] for record in records]
columns["created_utc"] = [int(record["created_utc"]) for record in records]
columns["created_at"] = pa.array([time * 1000 for time in columns["created_utc"]], pa.timestamp("ms"))
columns["body_length"] = [len(body.encode()) for body in columns["body"]]
pq.write_table(pa.table(columns), sys.argv[2], compression="zstd", use_dictionary=False, write_page_index=True,
  row_group_size=131072, data_page_size=32768, write_batch_size=128,
  column_encoding={name: "DELTA_LENGTH_BYTE_ARRAY" for name in texts})`;

test("the Go tool's dataset is read, by its page index", async (box) => {
  await using hub = await HubServer.start(box);
  const records = recordsOf("comments", "2031-01", 30_000);
  box.write("RC_2031-01.zst", zstd(jsonl(records)));
  const written = await execute([PYTHON, "-c", AS_THE_GO_TOOL_WRITES, box.write("in", jsonl(records)), "000.parquet"], {
    cwd: box.dir,
  });
  assert.equal(written.code, 0, written.stderr);
  const shard = Deno.readFileSync(box.path("000.parquet"));
  const header =
    "year,month,type,shards,count,size_bytes,zst_bytes,dur_download_s,dur_process_s,dur_commit_s,committed_at";
  const ledger = `${header}\n2031,1,comments,1,30000,${shard.length},0,1,1,1,2031-02-10T00:00:00Z\n`;
  hub.createRepo(REPO, { files: { "data/comments/2031/01/000.parquet": shard, "stats.csv": ledger } });
  await box.ok("process RC_2031-01.zst --data-dir local");

  const byId = `--id ${records[20_000].id} --fields id,author,body,score,created_at`;
  for (const rules of [byId, `--subreddit ${records[0].subreddit} --fields id,body`]) {
    assert.ok((await assertAsLocal(box, "query", rules)).rows.length);
  }
  await assertAsLocal(box, "count", "--by subreddit,day");
  await assertAsLocal(box, "query", byId, `${DATASET}/data/comments/2031/01/000.parquet`);
  assert.ok((await costOf(box, hub, "query", DATASET, byId)).share < 0.25);
  await box.ok(`pull 2031-01 --type comments --source ${DATASET}`);
  assert.equal((await box.ok("query", byId)).stdout, (await box.ok("query", byId, "--data-dir local")).stdout);
}, { ignore: !PYTHON });
