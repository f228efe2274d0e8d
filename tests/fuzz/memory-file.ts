import assert from "node:assert/strict";

/** What the parsers use of a Deno.FsFile. No length in a damaged file may be trusted with more memory than the file. */
export function memoryFile(bytes) {
  let position = 0;
  return {
    seekSync: (offset, from) => position = offset + [0, position, bytes.length][from],
    readSync(target) {
      assert.ok(target.length <= Math.max(bytes.length, 12), `a read of ${target.length} bytes`);
      const part = bytes.subarray(position, position + target.length);
      target.set(part);
      position += part.length;
      return part.length || null;
    },
  };
}
