import assert from "node:assert/strict";
import * as fc from "fast-check";
import { monthsBetween } from "../src/records/months.ts";
import { knownRecords } from "../src/sources/catalog/counts.ts";
import { divideMonths } from "../src/sources/catalog/slices.ts";
import { bring } from "./support/publishing.ts";
import { test } from "./support/sandbox.ts";

Deno.test("slices partition any months, and none is heavier than another by more than its smallest month", () => {
  const types = fc.constantFrom(["comments"], ["submissions"], ["comments", "submissions"]);
  const chosen = fc.subarray(monthsBetween("2004-01", "2028-12"), { minLength: 1 });
  fc.assert(
    fc.property(chosen, types, fc.integer({ min: 1, max: 40 }), (months, types, count) => {
      const shares = divideMonths(months, types, count);
      assert.equal(shares.length, count);
      assert.deepEqual(shares.flatMap((share) => share.months).sort(), months);
      const lightest = Math.min(...shares.map(({ records }) => records));
      for (const share of shares) {
        const weights = share.months.map((month) => divideMonths([month], types, 1)[0].records);
        assert.equal(share.records, weights.reduce((sum, weight) => sum + weight, 0));
        assert.ok(share.records - lightest <= Math.min(...weights));
      }
    }),
    { seed: 6, numRuns: 25 },
  );
});

test("plan prints a matrix on one line, weighed by the built-in counts", async (box) => {
  const [{ stdout }, { rows }] = await Promise.all([
    box.ok("plan 2012-01..2024-12 --slices 5 -o json"),
    box.ok("plan --from 2015-07 --to 2015-08 --type comments --slices 3"),
  ]);
  assert.match(stdout, /^\[.*\]\n$/);
  const matrix = JSON.parse(stdout);
  assert.deepEqual(matrix.map(({ slice }) => slice), ["1/5", "2/5", "3/5", "4/5", "5/5"]);
  assert.deepEqual(matrix.flatMap(({ months }) => months.split(",")).sort(), monthsBetween("2012-01", "2024-12"));
  const sizes = matrix.map((row) => row.estimated_records);
  assert.ok(Math.max(...sizes) < 1.01 * Math.min(...sizes));
  // 2015-08 has no count.
  const july = knownRecords("comments", "2015-07");
  assert.deepEqual(rows.map(Object.values), [["1/3", 1, july, "2015-07"], ["2/3", 1, july, "2015-08"], [
    "3/3",
    0,
    0,
    "",
  ]]);
});

test("pull, extract and publish each run the months that plan shows", async (box) => {
  const range = "2031-01..2031-03 --type comments";
  const held = new Map(monthsBetween("2031-01", "2031-03").map((month) => [month, bring(box, "comments", month, 5)]));
  const months = (await box.ok(`plan ${range} --slices 2`)).rows[0].months.split(",");
  assert.equal(months.length, 2);
  const extracted = await box.ok(`extract ${range} --slice 1/2 --fields id`);
  assert.deepEqual(extracted.rows, months.flatMap((month) => held.get(month).map(({ id }) => ({ id }))));
  const [published, pulled] = await Promise.all([
    box.ok(`publish ${range} --slice 1/2 --force`),
    box.exits(3, `pull ${range} --slice 1/2 --data-dir empty`),
  ]);
  assert.deepEqual(published.rows.map(({ month }) => month).sort(), months);
  assert.deepEqual(pulled.stderr.match(/2031-\d\d(?= comments:)/g).sort(), months);
});

test("a slice with no month succeeds, and says so", async (box) => {
  await Promise.all(["pull", "extract", "publish"].map(async (command) => {
    const { stdout, stderr } = await box.ok(`${command} 2020-01,2020-02 --slice 3/3`);
    assert.equal(stdout, "");
    assert.match(stderr, /slice 3\/3 gets no month/);
  }));
});

test("slices refuse what machines could disagree on", async (box) => {
  box.write("RC_2020-01.jsonl", "");
  await Promise.all([
    ["plan --slices 2", /--slices needs both ends/],
    ["pull --from 2020-01 --slice 1/2", /--slice needs both ends/],
    ["publish 2020-01.. --slice 1/2", /--slice needs both ends/],
    ["pull 2020-01 --slice 0/2", /--slice.*from 1 to N/],
    ["pull 2020-01 --slice 3/2", /--slice.*from 1 to N/],
    ["extract 2020-01 --slice 1/2 --threads", /--slice.*--threads/],
    ["extract RC_2020-01.jsonl --slice 1/2", /--slice divides months/],
  ].map(async ([line, message]) => assert.match((await box.exits(2, line)).stderr, message)));
});
