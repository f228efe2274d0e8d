// The main thread starts every worker, also for the command's thread: a worker that a worker starts takes Deno a whole
// second. This is also where each gets its permissions.

import type { HostNotice, HostRequest, Launch, Role, UncaughtReport } from "./thread.ts";

/**
 * Narrowing a worker's permissions needs `--unstable-worker-options`. Without it Deno ends the process, and a program
 * cannot ask whether it is set. The flag always comes with arctic's own permissions, so this looks for those: they
 * grant the `ARCTIC_*` variables, but not the whole environment.
 */
function canNarrow(): boolean {
  const isGranted = (variable?: string): boolean =>
    Deno.permissions.querySync({ name: "env", variable }).state === "granted";
  return isGranted("ARCTIC_ANY") && !isGranted();
}

/** Stopping a thread takes milliseconds. Mostly the process is about to end, and then need not wait for that. */
const STOP_DELAY_MS = 20;

interface Started {
  role: Role;
  worker: Worker;
  /** Resolves to the cause. A thread may die before it is asked for. */
  death: Promise<string>;
}

export class ThreadHost {
  readonly #early: Started[] = [];

  /** Workers run the program's own entry point, since a bundle or an executable has no other file. */
  constructor(readonly entryUrl: string, readonly permissions: Record<Role, Deno.PermissionOptionsObject>) {}

  #start(role: Role): Started {
    const deno = canNarrow() ? { permissions: this.permissions[role] } : undefined;
    const worker = new Worker(this.entryUrl, { type: "module", name: role, deno });
    const death = new Promise<string>((resolve) => {
      worker.onmessage = ({ data }: MessageEvent<UncaughtReport>): void => resolve(data.uncaught);
      worker.onerror = (event): void => {
        event.preventDefault();
        resolve(event.message);
      };
    });
    return { role, worker, death };
  }

  /** Starting a thread takes as long as a small job, so those that are sure to be asked for start before all else. */
  startEarly(roles: Role[]): void {
    for (const role of roles) this.#early.push(this.#start(role));
  }

  #takeEarly(role: Role): Started | undefined {
    const index = this.#early.findIndex((started) => started.role === role);
    return index < 0 ? undefined : this.#early.splice(index, 1)[0];
  }

  readonly launch: Launch = (role, port, onDeath) => {
    const { worker, death } = this.#takeEarly(role) ?? this.#start(role);
    death.then(onDeath);
    if (role === "command") this.#serve(worker);
    worker.postMessage({ port } satisfies HostNotice, [port]);
    return () => worker.terminate();
  };

  /** Starts and stops threads at the request of the command's thread. */
  #serve(command: Worker): void {
    const stops = new Map<number, () => void>();
    command.onmessage = ({ data: { id, start } }: MessageEvent<HostRequest>): void => {
      if (!start) {
        setTimeout(() => stops.get(id)?.(), STOP_DELAY_MS);
        return;
      }
      const reportDeath = (message: string): void => {
        command.postMessage({ died: { id, message } } satisfies HostNotice);
      };
      stops.set(id, this.launch(start.role, start.port, reportDeath));
    };
  }
}
