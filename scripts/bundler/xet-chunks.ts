// The Hub's client tries LZ4 twice on every chunk that it sends to Xet, which takes half of its time. Shards are
// compressed already, so it ends by sending the chunk as it is. It has no option for that, so the tries are cut out.

import type { Plugin } from "esbuild";

const TRIES = /(const \w+CompressedChunk = )compress\((?:bg4_split_bytes\()?(\w+)\)+;/g;

export const plainXetChunks: Plugin = {
  name: "plain-xet-chunks",
  setup(build): void {
    build.onLoad({ filter: /@huggingface[\\/]hub[\\/]dist[\\/].*\.mjs$/ }, async ({ path }) => {
      const code = await Deno.readTextFile(path);
      if (!code.includes("XET_CHUNK_HEADER_BYTES + chunkToWrite")) return undefined;
      if (code.match(TRIES)?.length !== 2) throw new Error(`${path} no longer compresses chunks in the known way`);
      return { contents: code.replace(TRIES, "$1$2;") };
    });
  },
};
