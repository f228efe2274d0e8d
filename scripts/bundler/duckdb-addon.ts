// DuckDB's package holds a native library, so it stays outside the bundle. As a plain external import it would move to
// the top of the file and load in every thread, also in those that may load no library.

import type { Plugin } from "esbuild";

export const DUCKDB_PACKAGE = "@duckdb/node-api";
const NAMESPACE = "duckdb-addon";

/** A module that has the package's exports, and imports it only when it is itself imported. */
async function deferredModule(specifier: string): Promise<string> {
  const names = Object.keys(await import(specifier)).filter((name) => name !== "default" && /^\w+$/.test(name));
  return `
    const loaded = await import("${specifier}");
    export const { ${names.join(", ")} } = loaded;
    export default loaded.default;`;
}

export const deferredDuckDb: Plugin = {
  name: "deferred-duckdb",
  setup(build): void {
    build.onResolve({ filter: new RegExp(`^${DUCKDB_PACKAGE}`) }, ({ path, namespace }) => {
      return namespace === NAMESPACE ? { path, external: true } : { path, namespace: NAMESPACE };
    });
    build.onLoad({ filter: /^/, namespace: NAMESPACE }, async ({ path }) => ({ contents: await deferredModule(path) }));
  },
};
