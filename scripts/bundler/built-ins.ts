// Keeps Node's built-in modules from loading before they are used.
//
// A bundler moves every import of a built-in to the top of the file, so each thread would load all that any part of the
// program needs. Most of them take Deno 10 to 20 ms, in each thread anew. Here, `createHash` from node:crypto becomes a
// getter that loads node:crypto when it is first read.

import { isBuiltin } from "node:module";
import type { OnResolveArgs, OnResolveResult, Plugin } from "esbuild";

/** These stay imports. Nearly every thread uses them, and they load faster than `process`, which fetches the others. */
const IMPORTED_AT_START = ["node:buffer", "node:events", "node:path", "node:sqlite", "node:util"];

// Each namespace of esbuild holds one kind of generated module.
const REQUIRED = "required-built-in";
const IMPORTED = "imported-built-in";
const GETTERS = "built-in-getters";

function resolveBuiltIn({ path: specifier, kind, namespace }: OnResolveArgs): OnResolveResult | undefined {
  if (!isBuiltin(specifier)) return undefined;
  const path = specifier.startsWith("node:") ? specifier : `node:${specifier}`;
  if (kind === "require-call") return { path, namespace: REQUIRED };
  if (IMPORTED_AT_START.includes(path)) return { path, external: true };
  return { path, namespace: namespace === IMPORTED ? GETTERS : IMPORTED };
}

async function exportNames(specifier: string): Promise<string[]> {
  return Object.keys(await import(specifier));
}

/** CommonJS, because esbuild reads the export of such a module anew at each use. */
async function gettersModule(specifier: string): Promise<string> {
  return `
    let builtIn;
    const load = () => builtIn ??= process.getBuiltinModule("${specifier}");
    exports.__esModule = true;
    for (const name of ${JSON.stringify(await exportNames(specifier))}) {
      const get = name === "default" ? load : () => load()[name];
      Object.defineProperty(exports, name, { get, enumerable: true });
    }`;
}

/** Imported directly, the getters' object would be the default export, in place of the built-in itself. */
async function reexportingModule(specifier: string): Promise<string> {
  const names = await exportNames(specifier);
  return `export { ${names.join(", ")} } from "${specifier}";`;
}

export const lazyBuiltIns: Plugin = {
  name: "lazy-built-ins",
  setup(build): void {
    const generate = (namespace: string, source: (specifier: string) => string | Promise<string>): void => {
      build.onLoad({ filter: /^/, namespace }, async ({ path }) => ({ contents: await source(path) }));
    };
    build.onResolve({ filter: /^[a-z]/ }, resolveBuiltIn);
    generate(REQUIRED, (specifier) => `module.exports = process.getBuiltinModule("${specifier}");`);
    generate(IMPORTED, reexportingModule);
    generate(GETTERS, gettersModule);
  },
};
