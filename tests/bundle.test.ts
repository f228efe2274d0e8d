// What bundling must keep, and what it must put off.

import assert from "node:assert/strict";
import { bundleText } from "../scripts/bundler/bundle-text.ts";
import { fromBundle, ROOT } from "../scripts/launch.ts";
import { BUNDLE, execute, test } from "./support/sandbox.ts";

/** Bundles `source` as arctic is bundled, and returns the lines that it prints. */
async function runBundled(box, source) {
  box.write("entry.ts", source);
  box.write("bundled.js", await bundleText(box.path("entry.ts")));
  box.launcher = fromBundle(box.path("bundled.js"));
  const { stdout } = await box.ok([]);
  return stdout.trimEnd().split("\n");
}

test("version, info and plan print their tables", async (box) => {
  assert.match((await box.ok("version -o table")).stdout, /^version +commit +date\n\d+\.\d+\.\d+ /);
  assert.match((await box.ok("info -o table")).stdout, /duckdb_available/);
  assert.match((await box.ok("plan 2020-01 --slices 1 -o table")).stdout, /2020-01/);
});

test("a bundle disposes of a resource that is read once, or never", async (box) => {
  const printed = await runBundled(
    box,
    `const open = (name: string) => ({ use() {}, [Symbol.dispose]: () => console.log(name) });
    function once() { using resource = open("once"); resource.use(); }
    function never() { using resource = open("never"); }
    async function awaited() { await using resource = open("awaited"); await resource.use(); }
    once(); never(); await awaited();`,
  );
  assert.deepEqual(printed, ["once", "never", "awaited"]);
});

test("a CommonJS module's default export is in a bundle what it is in Deno", async (box) => {
  box.write("compiled.cjs", `exports.__esModule = true; exports.name = "all of its exports";`);
  const printed = await runBundled(box, `import compiled from "./compiled.cjs"; console.log(compiled.name);`);
  assert.deepEqual(printed, ["all of its exports"]);
});

test("a bundle loads a built-in module at its first use", async (box) => {
  const printed = await runBundled(
    box,
    `import { createHash } from "node:crypto";
    import zlib from "node:zlib";
    const load = process.getBuiltinModule;
    process.getBuiltinModule = (name) => { console.log(name); return load(name); };
    console.log("started");
    console.log(createHash("md5").digest("hex"));
    console.log(zlib === load("node:zlib"));`,
  );
  assert.deepEqual(printed, ["started", "node:crypto", "d41d8cd98f00b204e9800998ecf8427e", "node:zlib", "true"]);
});

test("a bundle is ASCII, and its text and patterns mean what they did", async (box) => {
  const source = [
    'console.log("é😀", String.raw`é`);',
    String.raw`console.log(/^[é😀]$/u.test("😀"), /^\é$/.test("é"), /^\\é$/.test("\\é"));`,
  ];
  const printed = await runBundled(box, source.join("\n"));
  assert.deepEqual(printed, ["é😀 é", "true true true"]);
  for (const path of [box.path("bundled.js"), BUNDLE]) assert.ok(Deno.readFileSync(path).every((byte) => byte < 128));
});

test("the bundle imports at its start only the built-in modules that are quick to load", () => {
  const imports = Deno.readTextFileSync(BUNDLE).matchAll(/\b(?:from|import)"(node:[^"]+)"/g);
  const names = new Set(Array.from(imports, ([, name]) => name));
  assert.deepEqual([...names].sort(), ["node:buffer", "node:events", "node:path", "node:sqlite", "node:util"]);
});

test("the tests' bundle is built once for callers in parallel, and again when a source changes", async (box) => {
  const copy = "cp -r main*.ts deno.json deno.lock package.json src scripts stubs $0; ln -s $PWD/node_modules $0";
  assert.equal((await execute(["sh", "-ec", copy, box.dir], { cwd: ROOT })).code, 0);
  box.write(
    "ask.ts",
    `import { currentBundle } from "./scripts/current-bundle.ts";
    const path = await currentBundle("arctic");
    console.log(JSON.stringify({ path, inode: Deno.statSync(path).ino }));`,
  );
  box.launcher = [Deno.execPath(), "run", "-q", "-P=scripts"];
  const ask = async () => (await box.ok("ask.ts")).rows[0];

  const [first, second] = await Promise.all([ask(), ask()]);
  assert.deepEqual(second, first);
  box.write("src/start.ts", `${box.read("src/start.ts")}\nconsole.log("a changed source");`);
  const changed = await ask();
  assert.ok(Deno.readTextFileSync(changed.path).includes("a changed source"));
});
