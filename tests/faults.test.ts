// kill -9 at seeded moments. ARCTIC_TEST_KILLS says how many in all, and ARCTIC_TEST_SEED picks other moments.

import { seededRandom } from "../scripts/corpus.ts";
import { COMMANDS, needsOf, Scenario } from "./support/fault-scenarios.ts";
import { test } from "./support/sandbox.ts";

const KILLS = Number(Deno.env.get("ARCTIC_TEST_KILLS") ?? COMMANDS.length);
const SEED = Number(Deno.env.get("ARCTIC_TEST_SEED") ?? 1);

for (const [index, name] of COMMANDS.entries()) {
  const kills = Math.ceil((KILLS - index) / COMMANDS.length);
  test(`${name}, killed ${kills} times, leaves a readable store and then finishes`, async (box) => {
    await using scenario = await Scenario.start(box, name);
    const random = seededRandom(SEED * COMMANDS.length + index);
    const counts = { untouched: 0, midway: 0, done: 0 };
    for (let kill = 0; kill < kills; kill++) {
      // One in each stretch of the run. The root favours its later part, since the earlier is mostly starting up.
      const share = Math.sqrt((kill + random()) / kills);
      try {
        counts[await scenario.killAt(share)]++;
        await scenario.assertReadable();
        await scenario.assertRecovers();
      } catch (error) {
        error.message = `kill ${kill + 1}, at ${share.toFixed(3)} of the run: ${error.message}`;
        throw error;
      }
    }
    await box.ok("check --deep");
    if (kills > 1) console.log(name, counts);
  }, needsOf(name));
}
