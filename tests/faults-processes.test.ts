// Rival processes, threads that die, and pipes that close.

import assert from "node:assert/strict";
import { corpus } from "../scripts/corpus.ts";
import { COMMANDS, needsOf, Scenario, useBundle } from "./support/fault-scenarios.ts";
import { jsonl, test, until } from "./support/sandbox.ts";

/** The pipe's reader has gone before the command starts. */
const withClosed = (...streams) => [
  "sh",
  "-ec",
  `rm -f pipe; mkfifo pipe; exec 3<>pipe 4>pipe 3<&-; exec "$@" ${streams.map((fd) => `${fd}>&4`).join(" ")}`,
  "sh",
];

const REPLACED = /changed while it was being read; run the command again/;

for (const name of COMMANDS) {
  test(`${name} runs twice at once beside a reader, and finishes with both its pipes closed`, async (box) => {
    await using scenario = await Scenario.start(box, name);
    const ids = async () => (await box.run("query --fields id")).stdout;
    const after = await ids();
    await scenario.reset();
    const known = new Set((after + await ids()).split("\n"));
    let isWriting = true;
    const writers = Promise.allSettled([box.ok(scenario.command), box.ok(scenario.command)])
      .finally(() => isWriting = false);
    const readings = [];
    while (isWriting) readings.push(await box.run("query --fields id"));
    for (const { reason } of await writers) assert.ifError(reason);
    scenario.assertFinished();
    for (const { code, stdout, stderr } of readings) {
      if (code !== 0 && code !== 3) assert.match(stderr, REPLACED);
      const lines = stdout.split("\n");
      assert.equal(new Set(lines).size, lines.length);
      assert.ok(lines.every((line) => known.has(line)));
    }

    await scenario.reset();
    await box.ok(scenario.command, "-v", { wrap: withClosed(1, 2) });
    scenario.assertFinished();
  }, needsOf(name));
}

test("a closed pipe ends a reader quietly, and changes no exit code", async (box) => {
  await using _scenario = await Scenario.start(box, "process");
  const readers = ["query", "query -o table", "extract in/comments", "stats", "catalog", "info", "version", "--help"];
  for (const line of [...readers, "completions bash", "plan 2020-01..2020-06 --slices 2"]) {
    assert.doesNotMatch((await box.ok(line, { wrap: withClosed(1) })).stderr, /pipe|error/i, line);
  }
  assert.equal((await box.ok("query -v --fields id", { wrap: withClosed(2) })).rows.length, 3000);
  for (const [code, line] of [[1, "process RC_missing.zst"], [2, "query --no-such-flag"], [3, "query r/nothing"]]) {
    await box.exits(code, line, { wrap: withClosed(2) });
  }
});

// Small shards are read many at once, larger ones singly. Either way there must be more than the reader looks ahead.
for (const [scope, rows, total] of [["2031-01", 10, 3000], ["data/work/months/comments/2031-01", 4001, 160_000]]) {
  test(`query ${scope} never mixes a unit with the one that replaces it`, async (box) => {
    // The two have as many rows in each shard, so only their contents tell them apart.
    const record = (id, version) => ({ id: id.toString(36), body: `version ${version} `.repeat(30) });
    const write = (version) =>
      box.write("RC_2031-01.jsonl", jsonl(Array.from({ length: total }, (_, id) => record(id, version))));
    await box.ok(`process --chunk-lines ${rows}`, write(1));
    const { stdout: whole } = await box.ok("query", scope);
    // The reader stands at a full pipe from its first byte until `go` exists.
    const pause = `"$@" | { dd bs=1 count=1 status=none; touch begun; until [ -e go ]; do sleep 0.05; done; cat; }`;
    const reading = box.run("query -j 1", scope, { wrap: ["bash", "-o", "pipefail", "-c", pause, "bash"] });
    try {
      await until(() => box.files().includes("begun"));
      await box.ok(`process --chunk-lines ${rows}`, write(2));
    } finally {
      box.write("go", "");
    }
    const { code, stdout, stderr } = await reading;
    assert.ok(whole.startsWith(stdout), "it printed rows of both");
    assert.equal(code, 1);
    assert.match(stderr, REPLACED);
  });
}

// Every thread runs the program's file from its top.
const DEATHS = {
  "as it starts": `Promise.reject(new Error("planted"));`,
  "in the middle of a task":
    `MessagePort.prototype.postMessage = () => setTimeout(() => { throw new Error("planted"); });`,
};

for (const name of COMMANDS) {
  test(`${name} reports a thread that dies, and finishes when run again`, async (box) => {
    await using scenario = await Scenario.start(box, name);
    for (const role of ["forget", "index"].includes(name) ? ["worker"] : ["decoder", "worker"]) {
      for (const [when, death] of Object.entries(DEATHS)) {
        await scenario.reset();
        useBundle(box, `if (self.name === "${role}") ${death}`);
        // `forget` has units that it can clear without a worker.
        const { stderr } = await box.exits(name === "forget" ? 4 : 1, scenario.command);
        assert.match(stderr, /a worker died \(.*planted.*\); run the command again/, `${role} ${when}: ${stderr}`);
        scenario.assertOldOrNew();
      }
    }
    useBundle(box);
    await scenario.assertRecovers();
  }, needsOf(name));
}

test("a thread that dies before it is asked for is reported, with its stack under --verbose", async (box) => {
  box.write("RC_x.jsonl", jsonl([...corpus("comments", "2031-01", 10)]));
  const late = `if (self.name === "command") Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1000);`;
  useBundle(box, `${late} if (self.name === "worker") ${DEATHS["as it starts"]}`);
  assert.match((await box.exits(1, "process RC_x.jsonl")).stderr, /a worker died \(.*planted.*\); run the command/);
  assert.match((await box.run("process RC_x.jsonl -v")).stderr, /Error: planted\n\s+at /);
});

test("a file that a kill left half written goes at the next write, and keeps no forgotten user", async (box) => {
  await using scenario = await Scenario.start(box, "forget");
  await scenario.reset();
  box.write("run/data/forget.json.123.tmp", "{");
  box.write("run/data/users/comments/someone/_manifest.json.123.tmp", "{");
  box.write("run/work/months/comments/2031-01/_skipped.jsonl.123.tmp", "{");
  await scenario.assertRecovers();
});
