// Runs slurm-publish.sh on a real Slurm, and compares its dataset with that of one plain run.
// As root, with slurm-wlm, munge and iproute2: deno run -P=scripts scripts/cluster/try-slurm.ts

import assert from "node:assert/strict";
import { join } from "node:path";
import { monthsBetween } from "../../src/records/months.ts";
import { RECORD_TYPES } from "../../src/records/schema.ts";
import { HubServer } from "../../tests/support/hub-server.ts";
import { assertSoundHistory, bring, hubRows, ledger } from "../../tests/support/publishing.ts";
import { execute, Sandbox } from "../../tests/support/sandbox.ts";
import { quoted } from "../../src/cli/completions/outline.ts";
import { startSlurm } from "./one-node-slurm.ts";

const TASKS = 3;
const [FIRST, LAST] = ["2031-01", "2031-06"];
const [PLAIN, SLICED] = ["tester/plain", "tester/sliced"];

/** Loopback is the only network in there, and no process outlives the trial. */
async function rerunIsolated(): Promise<number> {
  // Slurm resolves no address, not even 127.0.0.1, on a machine that has no other.
  const loopback = 'ip link set lo up && ip address add 127.0.0.2/8 dev lo && "$@"';
  const trial = [Deno.execPath(), "run", "-q", "--no-prompt", "-P=scripts", import.meta.filename!, "--isolated"];
  const args = ["--net", "--pid", "--kill-child", "--mount-proc", "sh", "-c", loopback, "sh", ...trial];
  return (await new Deno.Command("unshare", { args }).spawn().status).code;
}

async function compare(): Promise<void> {
  assert.deepEqual([...new Set(Deno.networkInterfaces().map(({ name }) => name))], ["lo"]);
  using box = new Sandbox();
  // munged wants everyone to reach its socket.
  await Deno.chmod(box.dir, 0o755);
  await using hub = await HubServer.start(box);
  await using slurm = await startSlurm(box.path("slurm"), TASKS);

  const [[forgotten]] = monthsBetween(FIRST, LAST).flatMap((month) =>
    RECORD_TYPES.map((type) => bring(box, type, month, 300))
  );
  await box.ok(`forget --id t1_${forgotten.id}`);
  const flags = [`${FIRST}..${LAST}`, "--commit", "--force", "--chunk-lines", "100", "--raw-dir", box.path("data/raw")];
  await box.ok("publish", flags, `--repo ${PLAIN}`);

  // One commit hangs, so that a task has to come back from exit 75.
  let stalls = 1;
  Object.assign(hub, {
    fault: ({ step }: { step: string }) => step === "commit" && stalls-- > 0 ? "stall" : undefined,
  });
  await Deno.chmod(
    box.path(box.write("bin/arctic", `#!/bin/sh\nexec ${box.launcher.map(quoted).join(" ")} "$@"\n`)),
    0o755,
  );
  await Deno.mkdir(box.path("scratch"));
  const env = {
    ...box.env,
    ...slurm.env,
    PATH: `${box.path("bin")}:${box.env.PATH}`,
    ARCTIC_SCRATCH: box.path("scratch"),
    ARCTIC_RETRY_SECONDS: "1",
  };
  const script = [join(import.meta.dirname!, "slurm-publish.sh"), ...flags, "--repo", SLICED, "--stall-timeout", "5s"];
  const job = await execute(["sbatch", "--wait", `--array=1-${TASKS}`, "--output=logs-%a", ...script], {
    cwd: box.dir,
    clearEnv: true,
    env,
  });
  console.log(job.stdout + job.stderr);
  const logs = Array.from({ length: TASKS }, (_, task) => box.read(`logs-${task + 1}`));
  console.log(logs.map((log, task) => `task ${task + 1}:\n${log}`).join("\n"));
  assert.equal(job.code, 0);
  assert.match(logs.join(""), /stalled on attempt 1/);
  assert.deepEqual([...Deno.readDirSync(box.path("scratch"))], []);

  const shards = (repo: string): Map<string, Uint8Array> =>
    new Map([...hub.files(repo)].filter(([path]) => path.startsWith("data/")));
  const counts = (repo: string): string[] =>
    ledger(hub, repo).map((row) => [row.year, row.month, row.type, row.shards, row.count, row.size_bytes].join());
  assert.deepEqual(shards(SLICED), shards(PLAIN));
  assert.deepEqual(counts(SLICED), counts(PLAIN));
  assert.equal(counts(SLICED).length, monthsBetween(FIRST, LAST).length * RECORD_TYPES.length);
  const ids = (await hubRows(hub, "comments", FIRST, SLICED)).map(({ id }) => id);
  assert.ok(ids.length > 0 && !ids.includes(forgotten.id));
  assertSoundHistory(hub, SLICED);
  console.log(
    `${TASKS} tasks and one run gave the same ${shards(SLICED).size} shards and ${counts(SLICED).length} ledger rows`,
  );
}

if (Deno.args[0] === "--isolated") await compare();
else Deno.exit(await rerunIsolated());
