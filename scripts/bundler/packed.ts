// Every thread pays about 4 ms for each MB of the bundle, used or not. So the large libraries that few runs need are
// bundled on their own and compressed, and become code only when they are imported.

import { brotliCompressSync, constants } from "node:zlib";
import type { BuildOptions, Plugin } from "esbuild";

const NAMESPACE = "packed";
/** None of them shares any state with the rest of the program. */
const PACKED = /^(webtorrent|@huggingface\/hub)$|\/echarts\.ts$/;
const QUALITY = { params: { [constants.BROTLI_PARAM_QUALITY]: 9 } };

function unpackingModule(commonJs: string, names: string[]): string {
  const packed = brotliCompressSync(`"use strict";${commonJs}`, QUALITY).toString("base64");
  return `
    const packed = Uint8Array.fromBase64("${packed}");
    const code = process.getBuiltinModule("node:zlib").brotliDecompressSync(packed).toString();
    const unpacked = {};
    new Function("module", "require", code)(unpacked, process.getBuiltinModule);
    export const { ${names.filter((name) => name !== "default").join(", ")} } = unpacked.exports;
    export default unpacked.exports.default;`;
}

/** `options` are those of the bundle, without this plugin. */
export function packedLibraries(options: BuildOptions): Plugin {
  return {
    name: "packed-libraries",
    setup(build): void {
      build.onResolve(
        { filter: PACKED },
        ({ path, resolveDir }) => ({ path, namespace: NAMESPACE, pluginData: resolveDir }),
      );
      build.onLoad({ filter: /^/, namespace: NAMESPACE }, async ({ path, pluginData: absWorkingDir }) => {
        const library = { ...options, absWorkingDir, entryPoints: [path] };
        const asModule = await build.esbuild.build({ ...library, write: false, metafile: true });
        const asCommonJs = await build.esbuild.build({ ...library, write: false, format: "cjs" });
        const [{ exports: names }] = Object.values(asModule.metafile.outputs);
        return { contents: unpackingModule(asCommonJs.outputFiles[0].text, names) };
      });
    },
  };
}
