// Deno imports a .wasm file as a module of its exports. This does the same in the bundle, for one that imports nothing.

import type { Plugin } from "esbuild";

function instantiatingModule(bytes: Uint8Array<ArrayBuffer>): string {
  const names = WebAssembly.Module.exports(new WebAssembly.Module(bytes)).map(({ name }) => name);
  return `
    const compiled = new WebAssembly.Module(Uint8Array.fromBase64("${bytes.toBase64()}"));
    export const { ${names.join(", ")} } = new WebAssembly.Instance(compiled).exports;`;
}

export const inlineWasm: Plugin = {
  name: "inline-wasm",
  setup(build): void {
    build.onLoad({ filter: /\.wasm$/ }, async ({ path }) => ({
      contents: instantiatingModule(await Deno.readFile(path)),
    }));
  },
};
