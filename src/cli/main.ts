import { CommanderError } from "@commander-js/extra-typings";
import { safeText } from "../render/safe-text.ts";
import { messageOf } from "../runtime/errors.ts";
import { type Invocation, runCommand } from "./commands.ts";
import { Context } from "./context.ts";
import { EXIT, exitCodeOf } from "./exit-codes.ts";
import { writeStderr } from "./screen.ts";
import { resolveSettings, type Settings } from "./settings.ts";
import { buildTree } from "./tree.ts";

const SIGNALS: Deno.Signal[] = Deno.build.os === "windows" ? ["SIGINT", "SIGBREAK"] : ["SIGINT", "SIGTERM"];

export async function main(args: string[]): Promise<never> {
  let parsed: { invocation: Invocation; settings: Settings } | undefined;
  let context: Context | undefined;
  const fail = (error: unknown): never => {
    if (error instanceof CommanderError) Deno.exit(error.exitCode && EXIT.usage);
    context?.screen.clearBars();
    const detail = parsed?.settings.verbose && error instanceof Error ? error.stack : undefined;
    writeStderr(safeText(`arctic: ${detail ?? messageOf(error)}\n`));
    Deno.exit(exitCodeOf(error));
  };
  addEventListener("error", (event) => fail(event.error));
  addEventListener("unhandledrejection", (event) => fail(event.reason));
  try {
    buildTree((invocation, flags) => parsed = { invocation, settings: resolveSettings(flags) }).parse(args, {
      from: "user",
    });
    context = new Context(parsed!.settings);
    // Every write survives `kill -9`, so stopping needs no more care than that.
    for (const signal of SIGNALS) {
      Deno.addSignalListener(signal, () => {
        context?.screen.say("interrupted; run the same command again to resume");
        Deno.exit(EXIT.interrupted);
      });
    }
    Deno.exit(await runCommand(context, parsed!.invocation));
  } catch (error) {
    return fail(error);
  }
}
