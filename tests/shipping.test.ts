import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { corpus } from "../scripts/corpus.ts";
import { fromBundle, ROOT } from "../scripts/launch.ts";
import { ApiServer, comments } from "./support/api-server.ts";
import { HubServer } from "./support/hub-server.ts";
import { expectedRows } from "./support/oracle.ts";
import { dumpPath, hubRows } from "./support/publishing.ts";
import { BUNDLE, execute, hasProgram, jsonl, test, zstd } from "./support/sandbox.ts";
import { NEEDS_ARIA2, seed, serveFiles } from "./support/swarm.ts";

const program = Deno.readTextFileSync(BUNDLE);
const lines = [...corpus("comments", "2031-01", 300)];

test(
  "the bundle, from a URL and under the shipped permissions, pulls, converts, fetches and publishes",
  async (box) => {
    await using site = serveFiles({ "/arctic.js": program });
    await using swarm = await seed(box, { [dumpPath("comments", "2031-01")]: zstd(jsonl(lines)) });
    await using hub = Object.assign(await HubServer.start(box), { transfer: "xet" });
    using api = await ApiServer.start(box);
    api.records.comments = comments(3, 1_600_000_000);
    box.env.DENO_DIR = box.path("empty-cache");
    box.launcher = fromBundle(`${site.url}/arctic.js`);

    await box.ok("catalog add", [swarm.magnet]);
    await box.ok("pull 2031-01 --type comments --process");
    await box.ok("user someone -j 50");
    await box.ok("publish 2031-01 --type comments --commit");
    assert.deepEqual(await hubRows(hub, "comments", "2031-01"), expectedRows(lines, "comments"));
    assert.equal((await box.ok("query")).rows.length, 303);
    assert.match((await box.ok("version")).rows[0].commit, /^([0-9a-f]{7,}|unknown)$/);
    assert.equal((await box.ok("info")).rows[0].duckdb_available, false);

    // Someone who grants everything need not know the other flags.
    box.launcher = [Deno.execPath(), "run", "-q", "--allow-all", `${site.url}/arctic.js`];
    assert.equal((await box.ok("query -n 2")).rows.length, 2);
  },
  NEEDS_ARIA2,
);

test("each thread is denied all but what its command needs", async (box) => {
  await using stranger = serveFiles({ "*": "hello" });
  using api = await ApiServer.start(box);
  api.records.comments = comments(3, 1_600_000_000);
  box.write("secret.txt", "secret");
  box.write("RC_x.jsonl", jsonl(lines));
  Deno.mkdirSync(box.path("data"));
  // Every thread runs the program's file from its top, so this tries each thing in each of them.
  const probe = `if (self.name) {
    const tries = {
      input: () => Deno.stat("RC_x.jsonl"), secret: () => Deno.readFile("secret.txt"),
      store: () => Deno.writeTextFile("data/probe", ""), outside: () => Deno.writeTextFile("probe", ""),
      api: () => fetch("${api.url}"), stranger: () => fetch("${stranger.url}"),
      run: () => new Deno.Command("/bin/true").output(), ffi: () => Deno.dlopen("libc.so.6", {}), env: () => Deno.env.get("PATH") ?? Promise.reject({ name: "NotCapable" }),
    };
    const outcomes = Object.entries(tries).map(([name, attempt]) => Promise.try(attempt).then(() => name, (error) => error.name === "NotCapable" ? [] : name));
    Promise.all(outcomes).then((allowed) => console.error("probe", self.name, "may", allowed.flat().join()));
  }`;
  box.usePrelude(probe);
  const allowed = async (line) => [...new Set((await box.ok(line)).stderr.match(/^probe .*/gm))].sort();
  assert.deepEqual(await allowed("process RC_x.jsonl"), [
    "probe command may input,store",
    "probe decoder may input",
    "probe worker may input",
  ]);
  assert.deepEqual(await allowed("sub test --kind comments -j 50"), [
    "probe command may store,api",
    "probe decoder may ",
    "probe worker may ",
  ]);
  assert.deepEqual(stranger.requests, []);
});

test("a dump that a link in a named folder leads to is read", async (box) => {
  box.write("elsewhere/RC_2031-01.zst", zstd(jsonl(lines)));
  Deno.mkdirSync(box.path("in"));
  Deno.symlinkSync(box.path("elsewhere/RC_2031-01.zst"), box.path("in/RC_2031-01.zst"));
  assert.equal((await box.ok("process in")).rows[0].records, 300);
});

test("an installed arctic outlives its checkout", async (box) => {
  const copy = `mkdir clone; cd ${ROOT}; tar c --exclude=.git --exclude=dist --exclude=node_modules . | tar x -C ${
    box.path("clone")
  }`;
  const env = { DENO_INSTALL_ROOT: box.path("root") };
  const { code, stderr } = await execute([
    "bash",
    "-ec",
    `${copy}; cd ${box.path("clone")}; ${Deno.execPath()} task install`,
  ], { cwd: box.dir, env });
  assert.equal(code, 0, stderr);
  Deno.removeSync(box.path("clone"), { recursive: true });
  const trial = await execute([
    Deno.execPath(),
    "run",
    "-q",
    "-P=scripts",
    join(ROOT, "scripts/try-executable.ts"),
    box.path("root/bin/arctic"),
  ], { cwd: ROOT });
  assert.match(trial.stdout, /converted 20000 records exactly/, trial.stderr);
});

test("the action's script sets up a release, and refuses one whose checksum differs", async (box) => {
  const executable = `#!/bin/sh\nset -f\nexec ${box.launcher.join(" ")} "$@"\n`;
  const SHA256SUMS = `${createHash("sha256").update(executable).digest("hex")}  arctic-linux-x64\n`;
  await using site = serveFiles({
    "/latest/download/arctic-linux-x64": executable,
    "/latest/download/SHA256SUMS": SHA256SUMS,
    "/download/v0.1.0/arctic-linux-x64": executable + "#",
    "/download/v0.1.0/SHA256SUMS": SHA256SUMS,
  });
  const runner = {
    RUNNER_OS: "Linux",
    RUNNER_ARCH: "X64",
    RUNNER_TEMP: box.dir,
    GITHUB_PATH: box.path("path.txt"),
    RELEASES: site.url,
    DUCKDB: "false",
  };
  const setUp = (VERSION, ACTION_REF = "main") =>
    execute(["bash", join(ROOT, "scripts/set-up-release.sh")], {
      clearEnv: true,
      env: { ...box.env, ...runner, VERSION, ACTION_REF },
    });
  assert.match((await setUp("v0.1.0")).stderr, /does not match/);
  assert.match((await setUp("", "v0.1.0")).stderr, /does not match/);
  assert.equal((await setUp("")).code, 0);
  box.launcher = [join(box.read("path.txt").trim(), "arctic")];
  assert.equal((await box.ok("process", box.write("RC_x.jsonl", jsonl(lines)))).rows[0].records, 300);
}, { ignore: !hasProgram("curl") });
