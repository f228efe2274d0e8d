import { CommanderError } from "@commander-js/extra-typings";
import { safeText } from "../formats/text/safe-text.ts";
import { messageOf } from "../runtime/errors.ts";
import { Thread } from "../runtime/thread.ts";
import { ThreadHost } from "../runtime/thread-host.ts";
import type * as commandService from "./command-service.ts";
import type { Invocation } from "./commands.ts";
import { permissionsFor, reachOf } from "./confinement.ts";
import { EXIT, exitCodeOf } from "./exit-codes.ts";
import { writeStderr } from "./screen.ts";
import { resolveSettings, type Settings } from "./settings.ts";
import { buildTree } from "./tree.ts";

const SIGNALS: Deno.Signal[] = Deno.build.os === "windows" ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM"];
/** A thread that is busy, or blocked on a full pipe, is not waited for. */
const TIDYING_MS = 1500;

async function run(invocation: Invocation, settings: Settings, entryUrl: string): Promise<number> {
  const reach = await reachOf(invocation, settings);
  if (reach?.net !== true && !reach?.net?.length) Deno.permissions.revokeSync({ name: "net" });
  if (!reach) return (await import("./command-service.ts")).run({ invocation, settings });

  // Free space is asked of the nearest directory that exists, which must be one that the command may see.
  if (reach.net === true) {
    for (const path of Object.values(settings.directories)) await Deno.mkdir(path, { recursive: true });
  }
  const host = new ThreadHost(entryUrl, permissionsFor(reach, settings));
  host.startEarly(["command", ...reach.threads ?? []]);
  const command = new Thread<typeof commandService>("command", host.launch);
  const finished = command.call("run", { invocation, settings });
  const interruption = Promise.withResolvers<number>();
  for (const signal of SIGNALS) Deno.addSignalListener(signal, () => interruption.resolve(EXIT.interrupted));
  const code = await Promise.race([finished, interruption.promise]);
  if (code === EXIT.interrupted) {
    await Promise.race([command.call("stop", undefined), new Promise((resolve) => setTimeout(resolve, TIDYING_MS))]);
    writeStderr("interrupted; run the same command again to resume\n");
  }
  return code;
}

export async function main(args: string[], entryUrl: string): Promise<never> {
  try {
    let parsed: [Invocation, Settings] | undefined;
    buildTree((invocation, flags) => parsed = [invocation, resolveSettings(flags)]).parse(args, { from: "user" });
    Deno.exit(await run(...parsed!, entryUrl));
  } catch (error) {
    if (error instanceof CommanderError) Deno.exit(error.exitCode && EXIT.usage);
    writeStderr(safeText(`arctic: ${messageOf(error)}\n`));
    Deno.exit(exitCodeOf(error));
  }
}
