import assert from "node:assert/strict";
import * as fc from "fast-check";
import { ArcticShift } from "../src/sources/arctic-shift/client.ts";
import { readStretches } from "../src/sources/arctic-shift/paging.ts";
import { ApiServer, comments, FAULTS } from "./support/api-server.ts";

// This one test is below the command line, where thousands of requests need not keep a polite pace.
Deno.test("the rows fetched are the rows served, for any page edges, ties and faults", async () => {
  const START = 1_600_000_000;
  const scenario = fc.record({
    seed: fc.nat(),
    // Each second's distance from the one before, and its number of records.
    seconds: fc.array(
      fc.tuple(
        fc.constantFrom(1, 1, 2, 900),
        fc.oneof(fc.integer({ min: 1, max: 9 }), fc.constantFrom(49, 99, 100, 101, 150, 260)),
      ),
      { maxLength: 14 },
    ),
    ties: fc.constantFrom("stable", "same", "shuffled"),
    shortPages: fc.constantFrom(0, 0.3),
    faults: fc.constantFrom(0, 0.2),
  });
  let [whole, reported] = [0, 0];
  await fc.assert(
    fc.asyncProperty(scenario, async ({ seed, seconds, ties, shortPages, faults }) => {
      using api = Object.assign(await ApiServer.start(undefined, seed), { ties, shortPages });
      let time = START - 1;
      const served = seconds.flatMap(([gap, count]) => comments(count, time += gap, 0));
      api.records.comments = [...comments(3, START - 1, 0), ...served, ...comments(3, time + 1, 0)];
      const kinds = [FAULTS.errorAt200, FAULTS.timeout, FAULTS.gateway, FAULTS.cut, FAULTS.limited];
      api.fault = () => api.random() < faults ? kinds[Math.floor(api.random() * kinds.length)]() : undefined;

      const client = new ArcticShift({
        url: api.url,
        userAgent: "test",
        timeoutMs: 5000,
        gapMs: 0,
        signal: new AbortController().signal,
      });
      const search = { entity: { kind: "subreddit", name: "test" }, type: "comments", whole: false };
      const stretches = await Array.fromAsync(
        readStretches((...range) => client.page(search, ...range), [START, time + 1]),
      );
      assert.deepEqual([START, ...stretches.map(({ times }) => times[1])], [
        ...stretches.map(({ times }) => times[0]),
        time + 1,
      ]);

      const fetched = stretches.flatMap(({ records }) => records.map(({ id }) => id));
      assert.equal(new Set(fetched).size, fetched.length);
      const doubtful = stretches.filter(({ isDoubtful }) => isDoubtful).map(({ times }) => times[0]);
      const isSure = ({ id, created_utc }) => !doubtful.includes(created_utc) || fetched.includes(id);
      assert.deepEqual(fetched.toSorted(), served.filter(isSure).map(({ id }) => id).sort());
      // Doubt is no way out: it is only for a second that can fill the smallest page.
      assert.ok(doubtful.every((second) => served.filter(({ created_utc }) => created_utc === second).length >= 20));
      if (doubtful.length) reported++;
      else whole++;
    }),
    { seed: 7, numRuns: 150 },
  );
  assert.ok(whole > 40 && reported > 5, `${whole} whole, ${reported} reported`);
});
