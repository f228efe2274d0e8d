// A Slurm of one node, with its key, configuration and state in a folder.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { execute, until } from "../../tests/support/sandbox.ts";

const configuration = (folder: string, cpus: number): string =>
  `ClusterName=trial
SlurmctldHost=${Deno.hostname().split(".")[0]}(127.0.0.1)
SlurmUser=root
AuthInfo=socket=${folder}/munge.socket
StateSaveLocation=${folder}/state
SlurmdSpoolDir=${folder}/spool
SlurmctldPidFile=${folder}/slurmctld.pid
SlurmdPidFile=${folder}/slurmd.pid
SlurmctldLogFile=${folder}/slurmctld.log
SlurmdLogFile=${folder}/slurmd.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName=node NodeAddr=127.0.0.1 CPUs=${cpus}
PartitionName=all Nodes=node Default=YES State=UP
`;

/** Resolves once the node takes jobs. Slurm's commands find it through `env`. */
export async function startSlurm(
  folder: string,
  cpus: number,
): Promise<AsyncDisposable & { env: { SLURM_CONF: string } }> {
  await using daemons = new AsyncDisposableStack();
  const env = { SLURM_CONF: join(folder, "slurm.conf") };
  const start = (program: string, ...args: string[]): void => {
    const daemon = new Deno.Command(program, { args, env, stdin: "null", stdout: "null", stderr: "null" }).spawn();
    daemons.use(daemon);
  };
  for (const name of ["state", "spool"]) await Deno.mkdir(join(folder, name), { recursive: true });
  await Deno.writeTextFile(env.SLURM_CONF, configuration(folder, cpus));
  await Deno.writeFile(join(folder, "munge.key"), crypto.getRandomValues(new Uint8Array(128)), { mode: 0o600 });

  const files = { "socket": "socket", "key-file": "key", "pid-file": "pid", "seed-file": "seed" };
  start("munged", "--foreground", ...Object.entries(files).map(([flag, name]) => `--${flag}=${folder}/munge.${name}`));
  await until(() => existsSync(join(folder, "munge.socket")), "munged");
  start("slurmctld", "-D");
  start("slurmd", "-D", "-N", "node");
  const isIdle = async (): Promise<boolean> =>
    (await execute(["sinfo", "-ho", "%t"], { env })).stdout.trim() === "idle";
  await until(isIdle, "the Slurm node").catch(async (cause) => {
    throw new Error((await execute(["tail", "slurmctld.log", "slurmd.log"], { cwd: folder })).stdout, { cause });
  });
  const running = daemons.move();
  return { env, [Symbol.asyncDispose]: () => running.disposeAsync() };
}
