// Compiles kernel/ to src/runtime/kernel.wasm. With --check it only compares the two.

import asc from "assemblyscript/asc";
import { Buffer } from "node:buffer";

const TARGET = "src/runtime/kernel.wasm";
// The kernel has no objects, so it needs no runtime and no imports.
const OPTIONS = ["-O3", "--converge", "--noAssert", "--enable", "simd", "--runtime", "stub", "--use", "abort="];
// These two warn of 64-bit memories and of vectors in exported functions. The kernel has neither.
const UNWARNED = ["--disableWarning", "201", "--disableWarning", "112"];

let built: Uint8Array = new Uint8Array();
const { error, stderr } = await asc.main(["kernel/index.ts", "--outFile", TARGET, ...OPTIONS, ...UNWARNED], {
  writeFile: (_name: string, contents: Uint8Array | string): void => void (built = contents as Uint8Array),
});
if (error) throw new Error(stderr.toString());

if (!Deno.args.includes("--check")) await Deno.writeFile(TARGET, built);
else if (Buffer.compare(built, await Deno.readFile(TARGET)) !== 0) {
  throw new Error(`${TARGET} does not match kernel/: run "deno task kernel"`);
}
