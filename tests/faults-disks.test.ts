// Disks that are full, read-only or several. Each is mounted in a namespace that ends with the command.

import assert from "node:assert/strict";
import { COMMANDS, needsOf, Scenario, shell, snapshot } from "./support/fault-scenarios.ts";
import { CAN_MOUNT, inNamespace } from "./support/mounts.ts";
import { test } from "./support/sandbox.ts";

const needsMounts = (name) => ({ ignore: !CAN_MOUNT || Boolean(needsOf(name).ignore) });

/** Each folder moves to a tmpfs of its own while the command runs, with `spareKib` free where that is given. */
const onOwnDisks = (folders, spareKib) =>
  inNamespace(`
    for folder in ${folders}; do
      disk=$(mktemp -d ./disk.XXXX); mount -t tmpfs none $disk; cp -a $folder/. $disk
      ${
    spareKib === undefined ? "" : `head -c 4096 /dev/zero > $disk/ballast
      mount -t tmpfs -o remount,size=$(($(du -sk $disk | cut -f1) + ${spareKib}))k none $disk`
  }
      mount --bind $disk $folder
    done
    code=0; "$@" || code=$?
    for folder in ${folders}; do
      rm -f $folder/ballast; cp -a $folder copy; umount $folder; rm -r $folder; mv copy $folder
    done
    exit $code`);

const READ_ONLY = inNamespace(`mount --bind run run; mount -o remount,bind,ro run; exec "$@"`);

function assertFailed({ code, stderr }, message) {
  assert.ok(code === 1 || code === 4, `exit ${code}\n${stderr}`);
  assert.match(stderr, message);
  assert.doesNotMatch(stderr, /\n\s+at /);
}

for (const name of COMMANDS) {
  test(`${name} on a disk that is full, read-only, or one of several`, async (box) => {
    await using scenario = await Scenario.start(box, name);
    box.env.ARCTIC_MIN_FREE_GB = "0";

    // `publish` shrinks its batches to fit, so it takes less room to stop it part of the way.
    for (const spareKib of [0, name === "publish" ? 16 : 40]) {
      await scenario.reset();
      const result = await box.run(scenario.command, { wrap: onOwnDisks("run", spareKib) });
      assertFailed(result, /(disk is full|too little disk).*make room/);
      assert.ok(result.stderr.includes(box.path("run")), result.stderr);
      await scenario.assertReadable();
      await scenario.assertRecovers();
    }

    await scenario.reset();
    assertFailed(await box.run(scenario.command, { wrap: READ_ONLY }), /disk is read-only.*choose another/);

    await box.ok(scenario.command, { wrap: onOwnDisks("run/data run/raw run/work run/out") });
    scenario.assertFinished();
  }, needsMounts(name));
}

test("a store with no index is read on a full or read-only disk", async (box) => {
  await using _scenario = await Scenario.start(box, "process");
  const readers = ["query --fields id", "stats"];
  const expected = [];
  for (const line of readers) expected.push((await box.ok(line)).stdout);
  const before = snapshot(box);
  for (const wrap of [READ_ONLY, onOwnDisks("run", 0)]) {
    await shell(box, "rm -f run/data/index.db");
    for (const [index, line] of readers.entries()) {
      assert.equal((await box.ok(line, { wrap })).stdout, expected[index]);
    }
  }
  assert.deepEqual(snapshot(box), before);
}, needsMounts());

test("output to a full disk is a failure", async (box) => {
  await using _scenario = await Scenario.start(box, "process");
  const wrap = inNamespace(`mount -t tmpfs -o size=4k none run/out; exec "$@" > run/out/rows`);
  assertFailed(await box.run("query", { wrap }), /disk is full.*standard output.*make room/);
}, needsMounts());

test("a rename that is blocked for a moment, as on Windows, is tried again", async (box) => {
  box.usePrelude(`{
    const { rename } = Deno;
    const seen = new Set();
    const blocked = new Deno.errors.PermissionDenied("Access is denied. (os error 5)");
    Deno.renameSync = () => { throw blocked; };
    Deno.rename = (from, to) => seen.has(from) ? rename(from, to) : Promise.reject(seen.add(from) && blocked);
  }`);
  await box.ok("process", box.write("RC_x.jsonl", '{"id":"a","body":"kept"}\n'));
  assert.equal((await box.ok("query")).rows[0].body, "kept");
});

test("a path that Deno keeps from us is refused, with the way round", async (box) => {
  const { stderr } = await box.exits(1, "process /dev/stdin --type comments");
  assert.match(stderr, /\/dev\/stdin.* - /);
  assert.doesNotMatch(stderr, /Requires all access/);
});
