// usage: deno task bench [SUITE [FILE...]]. It prints the tables of docs/performance.md.

import { commands } from "./commands.ts";
import { convert, scale, startup } from "./convert.ts";
import { publish } from "./publish.ts";
import { pull } from "./pull.ts";
import { extract, query } from "./query.ts";

const SUITES: Record<string, (files: string[]) => Promise<void>> = {
  convert,
  startup,
  scale,
  pull,
  publish,
  query,
  extract,
  commands,
};

const [name, ...files] = Deno.args;
if (name && !SUITES[name]) throw new Error(`unknown suite "${name}"; the suites are ${Object.keys(SUITES).join(", ")}`);
for (const suite of name ? [SUITES[name]] : Object.values(SUITES)) {
  await suite(files.map((file) => Deno.realPathSync(file)));
}
