// Runs one command, in the thread that confines it.

import { untilAborted } from "../runtime/abort.ts";
import { messageOf } from "../runtime/errors.ts";
import { log } from "../runtime/log.ts";
import { areStrayErrorsTolerated } from "../runtime/stray-errors.ts";
import { type Invocation, runCommand } from "./commands.ts";
import { Context } from "./context.ts";
import { EXIT, exitCodeOf } from "./exit-codes.ts";
import type { Settings } from "./settings.ts";

const stopping = new AbortController();
const INTERRUPTED = new Error("interrupted");

/** An error that nothing awaited ends the command like any other. */
function stopOnStrayErrors(): void {
  const stopFor = (event: Event, error: unknown): void => {
    event.preventDefault();
    if (areStrayErrorsTolerated()) log.info`a peer or a tracker failed (${messageOf(error)}); going on without it`;
    else stopping.abort(error);
  };
  addEventListener("error", (event) => stopFor(event, event.error));
  addEventListener("unhandledrejection", (event) => stopFor(event, event.reason));
}

/** Resolves to the exit code. */
export async function run({ invocation, settings }: { invocation: Invocation; settings: Settings }): Promise<number> {
  const context = new Context(settings, stopping.signal);
  stopOnStrayErrors();
  try {
    return await untilAborted(stopping.signal, runCommand(context, invocation));
  } catch (error) {
    if (error === INTERRUPTED) return EXIT.interrupted;
    const stack = settings.verbose && error instanceof Error ? error.stack : undefined;
    context.screen.say(`arctic: ${stack ?? messageOf(error)}`);
    return exitCodeOf(error);
  } finally {
    context.screen.close();
    // Whatever a failure has left running stops too, and clears what it had half written.
    stopping.abort();
  }
}

/** Every write survives `kill -9`, so stopping needs only tidiness, which each job sees to when its signal aborts. */
export function stop(): void {
  stopping.abort(INTERRUPTED);
}
