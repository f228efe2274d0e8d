// Seeded random stores and command sequences, compared with a model that shares no code with arctic.

import assert from "node:assert/strict";
import { seededRandom } from "../scripts/corpus.ts";
import { ApiServer } from "./support/api-server.ts";
import { jsonl, test } from "./support/sandbox.ts";

const SEEDS = Number(Deno.env.get("ARCTIC_TEST_SEEDS") ?? 2);
const MONTHS = ["2020-01", "2020-02", "2020-03"];
const SUBREDDITS = ["aa", "bb", "cc"];
const AUTHORS = ["ann", "bob", "cy", "di"];
const FAST = "--kind comments -j 50";

function dice(seed) {
  const random = seededRandom(seed);
  const below = (count) => Math.floor(random() * count);
  const pick = (items) => items[below(items.length)];
  return { below, pick, some: (items, share = random()) => items.filter(() => random() < share) };
}

/** What never differs between two copies of a record. */
function universeOf({ below, pick }) {
  return Array.from({ length: 90 }, (_, index) => {
    const month = pick(MONTHS);
    const created_utc = Date.parse(month) / 1000 + below(28 * 86_400);
    return {
      id: `r${index}`,
      month,
      created_utc,
      subreddit: pick(SUBREDDITS),
      author: pick(AUTHORS),
      link_id: `t3_p${below(30)}`,
    };
  }).sort((a, b) => a.created_utc - b.created_utc);
}

const sorted = (values) => values.toSorted().join("\n");

for (let seed = 1; seed <= SEEDS; seed++) {
  test(`no record disappears unless it is forgotten or its own source is replaced (seed ${seed})`, async (box) => {
    using api = await ApiServer.start(box);
    const roll = dice(seed);
    const universe = universeOf(roll);
    /** For each source, the records that it last gave. */
    const given = new Map();
    const onDisk = new Map();
    const forgotten = new Set();
    const paths = [
      "a/comments.jsonl",
      "b/comments.jsonl",
      "c/comments.jsonl",
      "a/ann_comments.jsonl",
      "a/RC_2020-01.jsonl",
      "b/RC_2020-01.jsonl",
    ];
    const write = (path, records) => onDisk.set(box.write(path, jsonl(records)), records);
    const process = async (path) => {
      const flags = roll.some(["--force", "--with=edited", "--chunk-lines=7", "--index"], 0.3);
      const { code, stderr } = await box.run("process", [path, ...flags]);
      if (code === 0) given.set(path.includes("RC_") ? "the month" : path, onDisk.get(path));
      else assert.match(stderr, /pass --force/);
    };
    const steps = [
      ...Array(4).fill(async (path = roll.pick(paths)) => {
        write(path, [universe[0], ...roll.some(universe.slice(1), 0.15)]);
        await process(path);
      }),
      async (path = roll.pick(paths)) => {
        write(path, roll.pick([...onDisk.values()]));
        await process(path);
      },
      () => process(roll.pick([...onDisk.keys()])),
      async (name = roll.pick(SUBREDDITS)) => {
        api.records.comments = roll.some(universe, 0.3);
        await box.run("sub", name, FAST, "--force");
        given.set(name, [
          ...given.get(name) ?? [],
          ...api.records.comments.filter(({ subreddit }) => subreddit === name),
        ]);
      },
      async (listed = roll.below(3) ? roll.pick(universe).id : roll.pick(AUTHORS.slice(0, 2))) => {
        await box.ok("forget", AUTHORS.includes(listed) ? `--author ${listed}` : `--id t1_${listed}`);
        forgotten.add(listed);
      },
      () => box.run("extract a b --min-score 1 --force --out data/files"),
      () => box.ok("check --repair"),
      () => box.run("index"),
    ];
    for (let turn = 0; turn < 24; turn++) {
      await (turn === 0 ? steps[0] : roll.pick(steps))();
      const isForgotten = ({ id, author }) => forgotten.has(id) || forgotten.has(author);
      const { rows, code, stderr } = await box.run("query --fields id,author");
      assert.ok(code === 0 || code === 3, stderr);
      const held = new Set(rows.map(({ id }) => id));
      const lost = [...given.values()].flat().filter((record) => !isForgotten(record) && !held.has(record.id));
      assert.deepEqual([lost, rows.filter(isForgotten), rows.length], [[], [], held.size], `after turn ${turn}`);
    }
  });

  test(`query, extract, stats and sql agree with a model of overlapping units (seed ${seed})`, async (box) => {
    using api = await ApiServer.start(box);
    await box.useDuckdb();
    const roll = dice(100 + seed);
    const universe = universeOf(roll);
    const copiesOf = (records, unit) =>
      records.map((record) => ({
        ...record,
        score: roll.below(9),
        body: roll.pick(["[deleted]", `${unit} needle`, unit, unit]),
      }));
    const withRepeats = (records) => [...records, ...copiesOf(roll.some(records, 0.1), "repeat")];
    const ofOneSubreddit = (name = roll.pick(SUBREDDITS)) => universe.filter(({ subreddit }) => subreddit === name);

    // Newest first.
    const fetched = { "sub aa": "aa", "sub bb": "bb", "user ann": "ann" };
    const units = Object.entries(fetched).map(([command, name]) => ({
      command,
      records: copiesOf(
        roll.some(universe.filter(({ subreddit, author }) => [subreddit, author].includes(name)), 0.4),
        name,
      ),
    }));
    for (const name of ["f1", "f2", "f3", "f4"]) {
      const from = roll.pick([universe, universe.slice(roll.below(60)).slice(0, 30), ofOneSubreddit()]);
      const records = [from[0], ...roll.some(from.slice(1), 0.4)];
      units.push({
        path: `in/${name}_comments.jsonl`,
        records: withRepeats(copiesOf(roll.below(2) ? records : records.reverse(), name)),
      });
    }
    for (const month of MONTHS) {
      const records = roll.some(universe.filter((record) => record.month === month), 0.8);
      units.push({ path: `in/RC_${month}.jsonl`, records: withRepeats(copiesOf(records, month)) });
    }
    const newestCopies = (units) =>
      Array.from(Map.groupBy(units.flatMap(({ records }) => records), ({ id }) => id).values(), ([first]) => first);
    const spelled = (rows) => sorted(rows.map(({ id, score, body }) => `${id} ${score} ${body}`));
    const assertRows = async (expected, ...command) =>
      assert.equal(
        spelled((await box.exits(expected.length ? 0 : 3, ...command)).rows),
        spelled(expected),
        command.join(" "),
      );
    const assertTotals = async (records) => {
      for (const by of ["month", "subreddit"]) {
        const { rows } = await box.ok("stats --by", by);
        const counts = Array.from(
          Map.groupBy(records, (record) => record[by]),
          ([key, { length }]) => `${key} ${length}`,
        );
        assert.equal(sorted(rows.map((row) => `${row[by]} ${row.records}`)), sorted(counts));
      }
    };

    // They arrive in any order, and what was worked out before an arrival must not outlast it.
    const arrived = new Set();
    for (
      const unit of units.map((unit) => [roll.below(1000), unit]).sort(([a], [b]) => a - b).map(([, unit]) => unit)
    ) {
      api.records.comments = unit.records;
      const command = unit.path ? `process ${box.write(unit.path, jsonl(unit.records))}` : `${unit.command} ${FAST}`;
      await box.ok(command, `--chunk-lines ${3 + roll.below(20)}`);
      arrived.add(unit);
      if (roll.below(3) === 0) {
        await box.run("index", roll.pick([...MONTHS, "f1_comments", "f3_comments", "r/aa", "u/ann"]));
      }
      await assertRows(newestCopies(units.filter((each) => arrived.has(each))), "query");
    }
    await box.ok("process in --out folder --chunk-lines 9");
    await assertTotals(newestCopies(units));
    const gone = roll.pick(universe).id;
    await box.ok(`forget --id t1_${gone}`);
    const [ofStore, ofFiles] = [units, units.filter(({ path }) => path)].map((some) =>
      newestCopies(some).filter(({ id }) => id !== gone)
    );
    await assertTotals(ofStore);
    await assertRows(ofStore, "sql", ["SELECT id, score, body FROM comments"]);
    await assertRows(ofStore.filter(({ month }) => month === MONTHS[1]), "query", MONTHS[1]);
    assert.equal(
      (await box.ok("sub info cc")).rows[0].records,
      ofStore.filter(({ subreddit }) => subreddit === "cc").length,
    );

    const rules = [
      ["--drop-deleted", ({ body }) => body !== "[deleted]"],
      ["--min-score 5", ({ score }) => score >= 5],
      ["--contains needle", ({ body }) => body.includes("needle")],
      ["--subreddit aa,cc", ({ subreddit }) => subreddit !== "bb"],
      ["--author ann,cy", ({ author }) => author === "ann" || author === "cy"],
      ["--after 2020-02-10", ({ created_utc }) => created_utc >= Date.parse("2020-02-10") / 1000],
    ];
    for (let round = 0; round < 4; round++) {
      const chosen = [...new Set([roll.pick(rules), roll.pick(rules)])];
      const flags = chosen.map(([flag]) => flag).join(" ");
      const passing = (records) => records.filter((record) => chosen.every(([, passes]) => passes(record)));
      await Promise.all([
        assertRows(passing(ofStore), "query", flags),
        assertRows(passing(ofFiles), "query folder", flags),
      ]);
      await assertRows(passing(ofFiles), "extract in", flags);
      await box.run("extract in --force --out study", flags);
      await assertRows(passing(ofFiles), "query study");
    }
    const inThreads = (records) => {
      const threads = new Set(records.filter(({ score }) => score === 8).map(({ link_id }) => link_id));
      return records.filter(({ link_id }) => threads.has(link_id));
    };
    await assertRows(inThreads(ofStore), "query --min-score 8 --threads");
    await assertRows(inThreads(ofFiles), "extract in --min-score 8 --threads");
  });
}
