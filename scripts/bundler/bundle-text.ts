// Makes one module of an entry point and all that it imports. What is behind an `import()` runs only when imported.

import * as esbuild from "esbuild";
import { ROOT } from "../launch.ts";
import { escapeNonAscii } from "./ascii.ts";
import { lazyBuiltIns } from "./built-ins.ts";
import { deferredDuckDb } from "./duckdb-addon.ts";
import { nodeInterop } from "./node-interop.ts";
import { packedLibraries } from "./packed.ts";
import { inlineWasm } from "./wasm.ts";
import { plainXetChunks } from "./xet-chunks.ts";

const PLUGINS = [nodeInterop, lazyBuiltIns, deferredDuckDb, inlineWasm, plainXetChunks];
const OPTIONS: esbuild.BuildOptions = {
  absWorkingDir: ROOT,
  bundle: true,
  format: "esm",
  platform: "node",
  conditions: ["deno"],
  // Otherwise a tsconfig.json in any folder above the checkout would apply.
  tsconfigRaw: {},
  // Not `minifySyntax`, which rewrites statements to save little. In the esbuild of `deno bundle` it inlines a
  // `using` variable that is read once, which is then never disposed.
  minifyWhitespace: true,
  minifyIdentifiers: true,
  // Templates become strings, which `escapeNonAscii` cannot change the meaning of.
  supported: { "template-literal": false },
  logLevel: "error",
  plugins: PLUGINS,
};

export async function bundleText(entry: string): Promise<string> {
  try {
    const plugins = [packedLibraries(OPTIONS), ...PLUGINS];
    const { outputFiles } = await esbuild.build({ ...OPTIONS, entryPoints: [entry], write: false, plugins });
    return escapeNonAscii(outputFiles[0].text);
  } finally {
    await esbuild.stop();
  }
}
