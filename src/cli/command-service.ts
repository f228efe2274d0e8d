// Runs one command, in the thread that confines it.

import { messageOf } from "../runtime/errors.ts";
import { type Invocation, runCommand } from "./commands.ts";
import { Context } from "./context.ts";
import { exitCodeOf } from "./exit-codes.ts";
import type { Settings } from "./settings.ts";

let context: Context | undefined;

/** Resolves to the exit code. */
export async function run({ invocation, settings }: { invocation: Invocation; settings: Settings }): Promise<number> {
  context = new Context(settings);
  const stray = Promise.withResolvers<never>();
  const catchStray = (event: Event, error: unknown): void => {
    event.preventDefault();
    stray.reject(error);
  };
  addEventListener("error", (event) => catchStray(event, event.error));
  addEventListener("unhandledrejection", (event) => catchStray(event, event.reason));
  try {
    return await Promise.race([runCommand(context, invocation), stray.promise]);
  } catch (error) {
    context.screen.say(`arctic: ${settings.verbose && error instanceof Error && error.stack || messageOf(error)}`);
    return exitCodeOf(error);
  } finally {
    stop();
  }
}

/** Every write survives `kill -9`, so stopping needs only tidiness: the bars, and shards that were half written. */
export function stop(): void {
  context?.screen.close();
  dispatchEvent(new Event("arctic:stop"));
}
