// The main thread starts every worker, also for the command's thread: a worker that a worker starts takes Deno a whole
// second. This is also where each gets its permissions.

import type { HostNotice, HostRequest, LastWords, Launch, Role } from "./thread.ts";

/**
 * Narrowing a worker's permissions needs `--unstable-worker-options`. Without it Deno ends the process, and there is no
 * asking beforehand. The flag comes with arctic's own list of permissions, which is known by its named variables.
 */
function canNarrow(): boolean {
  const isGranted = (variable?: string): boolean =>
    Deno.permissions.querySync({ name: "env", variable }).state === "granted";
  return isGranted("ARCTIC_ANY") && !isGranted();
}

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
      worker.onmessage = ({ data }: MessageEvent<LastWords>): void => resolve(data.uncaught);
      worker.onerror = (event): void => {
        event.preventDefault();
        resolve(event.message);
      };
    });
    return { role, worker, death };
  }

  /** A start takes as long as a small job, so those sure to be asked for begin together. */
  startEarly(roles: Role[]): void {
    for (const role of roles) this.#early.push(this.#start(role));
  }

  readonly launch: Launch = (role, port, onDeath) => {
    const early = this.#early.findIndex((started) => started.role === role);
    const { worker, death } = early < 0 ? this.#start(role) : this.#early.splice(early, 1)[0];
    death.then(onDeath);
    if (role === "command") this.#serve(worker);
    worker.postMessage({ port } satisfies HostNotice, [port]);
    return () => worker.terminate();
  };

  #serve(command: Worker): void {
    const stops = new Map<number, () => void>();
    command.onmessage = ({ data: { id, start } }: MessageEvent<HostRequest>): void => {
      if (!start) return stops.get(id)?.();
      stops.set(
        id,
        this.launch(
          start.role,
          start.port,
          (message) => command.postMessage({ died: { id, message } } satisfies HostNotice),
        ),
      );
    };
  }
}
