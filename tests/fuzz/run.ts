// Fuzzes one parser: deno run --no-check -P=scripts tests/fuzz/run.ts TARGET SECONDS [SEED]
// The inputs are tried in a worker, so that this thread can tell a hang and save the input that caused it.

import process from "node:process";
import { Random } from "./random.ts";
import { loadTarget } from "./targets.ts";

const MAX_SECONDS_AN_INPUT = 10;
const MAX_RESIDENT_BYTES = 2 ** 30;

const [name, seconds, seed = 1] = [Deno.args[0], ...Deno.args.slice(1).map(Number)];
if (!(seconds > 0) || !Number.isInteger(seed)) {
  console.error("usage: run.ts TARGET SECONDS [SEED]");
  Deno.exit(2);
}
const target = await loadTarget(name);
const directory = Deno.makeTempDirSync({ prefix: "arctic-fuzz-" });
const current = new Int32Array(new SharedArrayBuffer(4)).fill(-1);
const worker = new Worker(import.meta.resolve("./worker.ts"), { type: "module" });
worker.postMessage({ name, seconds, seed, directory, current });

const result = await new Promise((resolve) => {
  worker.onmessage = ({ data }) => resolve(data);
  let [watched, stuckSeconds] = [-1, 0];
  setInterval(() => {
    const index = Atomics.load(current, 0);
    stuckSeconds = index === watched && index >= 0 ? stuckSeconds + 1 : 0;
    watched = index;
    if (stuckSeconds >= MAX_SECONDS_AN_INPUT) resolve({ failure: `no answer in ${MAX_SECONDS_AN_INPUT} s` });
    if (process.memoryUsage.rss() > MAX_RESIDENT_BYTES) resolve({ failure: "more than 1 GiB is resident" });
  }, 1000);
});

const index = Atomics.load(current, 0);
const { user, system } = process.cpuUsage();
const cpuSeconds = Math.round((user + system) / 1e6);
console.log(JSON.stringify({ target: name, seed, inputs: index + 1, cpuSeconds, ...result, failure: undefined }));
if (result.failure) {
  const { generate } = await target.prepare(directory);
  const path = `${directory}/${name}-${seed}-${index}.json`;
  Deno.writeTextFileSync(path, JSON.stringify(generate(new Random(seed, index))));
  console.error(`${result.failure}\nThe input is in ${path}`);
} else Deno.removeSync(directory, { recursive: true });
Deno.exit(result.failure ? 1 : 0);
