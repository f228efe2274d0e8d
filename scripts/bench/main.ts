// usage: deno task bench [SUITE | convert FILE... | indexing FILE... | answers FILE... | growth PART_OF_A_LABEL]. It prints the tables of docs/performance.md.

import { answers, spills } from "./answers.ts";
import { commands } from "./commands.ts";
import { convert, duckdbEngine, scale } from "./convert.ts";
import { growth, small } from "./growth.ts";
import { indexing, lookUpGrowth, lookUps, scans } from "./index.ts";
import { overlap } from "./overlap.ts";
import { publish } from "./publish.ts";
import { pull } from "./pull.ts";
import { extract, outputs, query } from "./query.ts";
import { remote } from "./remote.ts";
import { startup } from "./startup.ts";
import { swarm } from "./swarm.ts";

const SUITES: Record<string, (args: string[]) => Promise<void>> = {
  convert,
  duckdbEngine,
  startup,
  scale,
  pull,
  swarm,
  publish,
  remote,
  query,
  outputs,
  indexing,
  lookUps,
  lookUpGrowth,
  scans,
  answers,
  spills,
  extract,
  overlap,
  growth,
  small,
  commands,
};

const [name, ...args] = Deno.args;
if (name && !SUITES[name]) throw new Error(`unknown suite "${name}"; the suites are ${Object.keys(SUITES).join(", ")}`);
for (const suite of name ? [SUITES[name]] : Object.values(SUITES)) {
  await suite(args);
}
