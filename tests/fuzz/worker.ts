import { Random } from "./random.ts";
import { loadTarget } from "./targets.ts";

self.onmessage = async ({ data: { name, seconds, seed, directory, current } }) => {
  const { generate, check } = await (await loadTarget(name)).prepare(directory);
  const outcomes = {};
  const start = performance.now();
  let [slowest, failure] = [0, undefined];
  try {
    for (let index = 0, now = start; now - start < seconds * 1000; index++) {
      Atomics.store(current, 0, index);
      const outcome = check(generate(new Random(seed, index)));
      outcomes[outcome] = (outcomes[outcome] ?? 0) + 1;
      const before = now;
      now = performance.now();
      slowest = Math.max(slowest, now - before);
    }
  } catch (error) {
    failure = error.stack;
  }
  const wallSeconds = Math.round((performance.now() - start) / 1000);
  self.postMessage({ wallSeconds, slowestMilliseconds: Math.round(slowest), outcomes, failure });
};
