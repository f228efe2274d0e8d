import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { corpus, SUBREDDITS } from "../scripts/corpus.ts";
import { expectedRows } from "./support/oracle.ts";
import { dumpPath } from "./support/publishing.ts";
import { readFolder } from "./support/readers.ts";
import { jsonl, test, zstd } from "./support/sandbox.ts";
import { NEEDS_ARIA2, seed } from "./support/swarm.ts";

const lines = (month, type = "comments") => [...corpus(type, month, 1000)];
const manifest = (box) => JSON.parse(box.read("study/_extraction.json"));

test("--out writes a dataset with a manifest whose counts add up, and resumes by input", async (box) => {
  const dump = zstd(jsonl([...lines("2020-01"), "junk"]));
  box.write("in/RC_2020-01.zst", dump);
  box.write("in/RC_2020-02.zst", zstd(jsonl(lines("2020-02"))).subarray(0, -9));
  const command = `extract in --subreddit ${SUBREDDITS[0]},${SUBREDDITS[1]} --min-score 2 --after 2020 --out study`;
  await box.exits(4, command);

  const inSubreddits = expectedRows(lines("2020-01"), "comments").filter(({ subreddit }) =>
    SUBREDDITS.slice(0, 2).includes(subreddit)
  );
  const kept = inSubreddits.filter(({ score }) => score >= 2);
  assert.deepEqual(await readFolder(box.path("study/comments/RC_2020-01")), kept);
  const { selection, inputs: { "comments/RC_2020-01": input, ...others } } = manifest(box);
  assert.deepEqual(selection, {
    after: "2020-01-01T00:00:00.000Z",
    subreddits: SUBREDDITS.slice(0, 2).map((name) => name.toLowerCase()),
    minScore: 2,
  });
  assert.deepEqual([input.read, input.skipped, input.kept, others], [1000, 1, kept.length, {}]);
  assert.deepEqual(input.dropped, {
    date: 0,
    subreddit: 1000 - inSubreddits.length,
    "min-score": inSubreddits.length - kept.length,
  });
  assert.equal(input.source.sha256, createHash("sha256").update(dump).digest("hex"));

  const written = () => Deno.statSync(box.path("study/comments/RC_2020-01/000.parquet")).ino;
  const before = written();
  box.write("in/RC_2020-02.zst", zstd(jsonl(lines("2020-02"))));
  const { rows } = await box.ok(command);
  assert.equal(written(), before);
  assert.equal((await box.ok("query study")).rows.length, rows[0].records + rows[1].records);
  await box.exits(3, "stats");

  assert.match((await box.exits(2, "extract in --min-score 3 --out study")).stderr, /--force/);
  await box.exits(3, "extract in/RC_2020-02.zst --min-score 999999 --out study --force -o csv --bom --fields id,body");
  assert.deepEqual(box.files("study"), ["_extraction.json", "comments/RC_2020-02.csv"]);
  assert.equal(box.read("study/comments/RC_2020-02.csv").replace("\ufeff", ""), "id,body\n");
});

test("files of text hold what would have been printed", async (box) => {
  box.write("RS_x.jsonl", jsonl(lines("2020-01", "submissions")));
  for (const format of ["csv", "jsonl"]) {
    const command = `extract RS_x.jsonl --contains the --with permalink,upvote_ratio -o ${format}`;
    await box.ok(command, `--out ${format}`);
    assert.equal(box.read(`${format}/submissions/RS_x.${format}`), (await box.ok(command)).stdout);
  }
  assert.equal((await box.ok("extract - --type posts -n 3", { stdin: box.read("RS_x.jsonl") })).rows.length, 3);
  assert.match((await box.exits(1, "extract 2020-01 --type posts")).stderr, /--pull/);
});

test("--pull downloads, filters and discards, but never a dump that the user pulled", async (box) => {
  const dumps = ["comments", "submissions"].flatMap((type) =>
    ["2031-01", "2031-02"].map((month) => [dumpPath(type, month), zstd(jsonl(lines(month, type)))])
  );
  await using swarm = await seed(box, Object.fromEntries(dumps));
  await box.ok("catalog add", [swarm.torrent]);
  await box.ok("pull 2031-02 --type comments");
  const command = `extract 2031-01..2031-03 --pull --subreddit @${
    box.write("subs.txt", SUBREDDITS[0])
  } --contains people --threads`;
  const { stderr, rows } = await box.ok(command, "--out study");
  assert.match(stderr, /^this reads these 3 dumps twice/);
  assert.deepEqual(box.files("data/raw").filter((name) => name.endsWith(".zst")), ["reddit/comments/RC_2031-02.zst"]);
  assert.equal(manifest(box).inputs["comments/RC_2031-01"].source.infoHash, swarm.infoHash);
  const printed = (await box.ok(command, "--fields type,id")).rows.map(({ type, id }) => type + id);
  assert.deepEqual(
    (await box.ok("query study --fields type,id")).rows.map(({ type, id }) => type + id).sort(),
    printed.sort(),
  );

  await swarm.stopSeeders();
  assert.equal((await box.ok(command, "--out study --stall-timeout 1s")).rows.length, rows.length);
}, NEEDS_ARIA2);
