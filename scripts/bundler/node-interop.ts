// In Deno, as in Node, the default export of a CommonJS package is always its `module.exports`. esbuild follows that rule
// only in files that it knows for ES modules, so it is shown each of our .ts files under the name of an .mts file.

import { resolve } from "node:path";
import type { Plugin } from "esbuild";

const SUFFIX = ".mts";

export const nodeInterop: Plugin = {
  name: "node-interop",
  setup(build): void {
    build.onResolve({ filter: /\.ts$/ }, ({ path, resolveDir }) => ({ path: resolve(resolveDir, path) + SUFFIX }));
    build.onLoad({ filter: /\.ts\.mts$/ }, async ({ path }) => ({
      contents: await Deno.readFile(path.slice(0, -SUFFIX.length)),
      loader: "ts",
    }));
  },
};
